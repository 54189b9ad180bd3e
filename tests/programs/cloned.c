/* target_clones functions of each kind that prune must remove or keep. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "targets.h"

enum { COUNT = 1000 };
static unsigned numbers[COUNT];

CLONED int next(int x) { return x + 1; }

CLONED NOINLINE static int only_called_by_clones(int x) { return x * 3 + 1; }

CLONED NOINLINE static int one_body(int x) { return x ^ 85; }

CLONED NOINLINE static int address_taken(int x) { return x ^ 86; }

CLONED long count_bits(const unsigned *p, int n) {
  long total = 0;
  for (int i = 0; i < n; i++) total += __builtin_popcount(p[i]) + only_called_by_clones(i);
  return total;
}

CLONED void scale(unsigned *p, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) p[i] = p[i] * 7 + 3;
}

CLONED double blend(double a, double b) { return a * 1.25 / (b - 0.1); }

CLONED int choose(int k, int x) {
  static int calls;
  switch (k) {
  case 0: return next(x) + ++calls;
  case 1: return x * 7;
  case 2: return next(x + 2) ^ 5;
  case 3: return x - 11;
  case 4: return next(-x) * 3;
  case 5: return x >> 2;
  case 6: abort();
  }
  return 0;
}

CLONED int depth(int n) { return n < 2 ? 1 : depth(n - 1) + depth(n - 2) * 2; }

CLONED int sum(int count, ...) {
  va_list list;
  va_start(list, count);
  int total = 0;
  while (count--) total += va_arg(list, int);
  va_end(list);
  return total;
}

int main(void) {
  int (*volatile first)(int) = next, (*volatile second)(int) = address_taken;
  for (int i = 0; i < COUNT; i++) numbers[i] = i * 2654435761u;
  scale(numbers, COUNT);
  for (int k = 0; k < 6; k++) printf("%d ", choose(k, k + 40));
  printf("%ld %a %d %d\n", count_bits(numbers, COUNT), blend(3, 4), depth(12), sum(3, 1, 2, 3));
  printf("%d %d %d %d\n", first == next, second == address_taken, second(1), one_body(1));
  return 0;
}
