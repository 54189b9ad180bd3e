// avx2 has no FMA, so it calls fma() for each element.
// flags: -O3
// expect: weak-target
#include <math.h>
__attribute__((target_clones("default", "avx2", "avx512f")))
void step(double *restrict o, const double *restrict u, double k, long n) {
  for (long i = 0; i < n; i++) o[i] = fma(u[i], k, u[i + 1]);
}
