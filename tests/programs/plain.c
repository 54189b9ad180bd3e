/* Functions that benefit from a newer ISA. Each has a linkage, signature or control flow that complicates a copy. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "targets.h"

enum { COUNT = 1003 };
int numbers[COUNT];
float reals[COUNT];
int count = COUNT;

#define UPDATE_LOOP(factor) for (int i = 0; i < trip_count; i++) numbers[i] = numbers[i] * (factor) % 1009 + i
#define UPDATE(factor) do { int trip_count = count; UPDATE_LOOP(factor); } while (0)

NOINLINE void simple(int factor) { UPDATE(factor); }
NOINLINE __attribute__((weak)) void weak(int factor) { UPDATE(factor + 1); }
NOINLINE __attribute__((visibility("hidden"))) void hidden(int factor) { UPDATE(factor + 2); }
__attribute__((cold)) NOINLINE void cold_function(int factor) { UPDATE(factor + 3); }
CLONED void versioned(int factor) { UPDATE(factor + 4); }
__attribute__((constructor(101))) static void initialize(void) { simple(3); }

struct big { long a[5]; double d; };
NOINLINE struct big by_value(struct big in, long double extra) {
  UPDATE((int)in.a[4]);
  in.d += extra;
  return in;
}

typedef int wide __attribute__((vector_size(32)));
NOINLINE wide wide_vector(wide v) {
  UPDATE(v[7]);
  return v + v;
}

NOINLINE double variadic(int factor, ...) {
  va_list list;
  va_start(list, factor);
  factor += va_arg(list, int);
  UPDATE(factor);
  double last = va_arg(list, double);
  va_end(list);
  return last;
}

static jmp_buf jump_buffer;
NOINLINE void jump_back(int factor) {
  UPDATE(factor + 5);
  longjmp(jump_buffer, 1);
}
NOINLINE void returns_twice(int factor) {
  if (!setjmp(jump_buffer)) jump_back(factor);
  UPDATE(factor + 6);
}

NOINLINE void parallel(int trip_count) {
#pragma omp parallel for
  UPDATE_LOOP(7);
}

NOINLINE void multiply_add(float a, float b) {
  for (int i = 0; i < COUNT; i++) reals[i] = (reals[i] + i) * a + b;
}

NOINLINE int list_length(void **p) {
  int steps = 0;
  for (; p; p = *p) steps++;
  return steps;
}

int main(void) {
  void (*volatile pointer)(int) = simple;
  pointer(5), weak(5), hidden(5), cold_function(5), versioned(5), returns_twice(5), parallel(count);
  for (int i = 0; i < 9; i++) multiply_add(0.7f + i, 1.0f / 3);
  printf("%d %g ", pointer == simple, by_value((struct big){{1, 2, 3, 4, 5}, 6}, 0.5).d);
  printf("%d %g %d ", wide_vector((wide){1, 2, 3, 4, 5, 6, 7, 8})[6], variadic(1, 2, 3.5), list_length(0));
  unsigned digest = 0;
  double total = 0;
  for (int i = 0; i < COUNT; i++) digest = digest * 31 + numbers[i], total += reals[i];
  printf("%u %a\n", digest, total);
  return 0;
}
