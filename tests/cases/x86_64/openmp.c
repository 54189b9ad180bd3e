// The parallel region is outlined before target cloning.
// flags: -O3 -fopenmp
// expect: twice.avx2 identical
// expect: twice._omp_fn.0.avx2 useful
__attribute__((target_clones("default", "avx2"))) void twice(float *d, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) d[i] *= 2.0f;
}
