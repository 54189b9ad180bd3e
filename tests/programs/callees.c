/* Cloned functions that a cloned caller reaches directly, and through their SIMD clones. */
#include <stdio.h>

#include "targets.h"

enum { COUNT = 1024 };
static int values[COUNT];

#if defined(__x86_64__)
#pragma omp declare simd
#endif
CLONED NOINLINE static int half(int x) { return x >> 1; }

CLONED NOINLINE static int third(int x) { return x / 3; }

CLONED long halve(int k) {
#pragma omp simd
  for (int i = 0; i < COUNT; i++) values[i] = half(values[i] + i);
  long total = 0;
  for (int i = 0; i < COUNT; i++) total += third(values[i] * k) + __builtin_popcount(i);
  return total;
}

int main(void) {
  for (int k = 1; k < 4; k++) printf("%ld\n", halve(k));
  return 0;
}
