// The inner loop is in row(), which the caller calls from its own loop. -DFIX applies the remedy.
// flags: -O3
// expect: uncloned-loop
// never: single-body
#include <stdio.h>
#include <time.h>
#define CLONES __attribute__((target_clones("default", "avx2")))
#ifdef FIX
CLONES
#endif
__attribute__((noinline)) static void row(float *restrict o, const float *restrict a, int n) {
  for (int i = 0; i < n; i++) o[i] = a[i] * a[i] + 1;
}
CLONES void image(float *o, const float *a, int w, int h) {
#ifdef FLAT
  row(o, a, w * h);
#else
  for (int y = 0; y < h; y++) row(o + y * w, a + y * w, w);
#endif
}
float a[4096] __attribute__((aligned(64))), o[4096] __attribute__((aligned(64)));
int main(void) {
  void (*volatile f)(float *, const float *, int, int) = image;
  clock_t t = clock();
  for (int r = 0; r < 500000; r++) f(o, a, 1024, 4);
  printf("%ld ms\n", (long)(clock() - t) / 1000);
}
