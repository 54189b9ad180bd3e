// Every CPU with AVX2 runs the variant without FMA. -DNO_AVX2 applies the remedy.
// flags: -O3
// expect: shadowing
#include <stdio.h>
#include <time.h>
#ifdef NO_AVX2
__attribute__((target_clones("default", "fma")))
#else
__attribute__((target_clones("default", "avx2", "fma")))
#endif
void poly(const float *restrict a, float *restrict o, long n) {
  for (long i = 0; i < n; i++) {
    float x = a[i];
    o[i] = ((((((x * .1f + .2f) * x + .3f) * x + .4f) * x + .5f) * x + .6f) * x + .7f) * x + .8f;
  }
}
float a[2048] __attribute__((aligned(64))), o[2048] __attribute__((aligned(64)));
int main(void) {
  void (*volatile f)(const float *, float *, long) = poly;
  clock_t t = clock();
  for (int r = 0; r < 500000; r++) f(a, o, 2048);
  printf("%ld ms\n", (long)(clock() - t) / 1000);
}
