// The helper's own attribute stops it being inlined into the loop. -DFIX applies the remedy.
// flags: -O3
// expect: lost-inlining
#include <stdio.h>
#include <time.h>
#define CLONES __attribute__((target_clones("default", "popcnt")))
#ifndef FIX
CLONES
#endif
static inline int bits(unsigned long x) { return __builtin_popcountl(x); }
CLONES long all(const unsigned long *p, int n) { long s = 0; for (int i = 0; i < n; i++) s += bits(p[i]); return s; }
unsigned long a[2048];
int main(void) {
  long (*volatile f)(const unsigned long *, int) = all;
  clock_t t = clock();
  for (int r = 0; r < 100000; r++) f(a, 2048);
  printf("%ld ms\n", (long)(clock() - t) / 1000);
}
