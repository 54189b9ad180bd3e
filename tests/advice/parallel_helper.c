// scale() is a few instructions, but its attribute is what clones the loop in its OpenMP region.
// flags: -O3 -fopenmp
// never: lost-inlining
// never: single-body
#define CLONES __attribute__((target_clones("default", "avx2")))
CLONES static void scale(int *p, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) p[i] *= p[i];
}
CLONES void rows(int *p, int w, int h) {
  for (int i = 0; i < w * h; i++) p[i] += i;
  for (int y = 0; y < h; y++) scale(p + y * w, w);
}
