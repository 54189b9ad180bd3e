// Templates, virtuals and exceptions for `auto`. It is compiled twice, once with -DMAIN.
#include <cstdio>

#include "targets.h"

struct Shape {
  virtual long compute(int *p, int n) = 0;
};

template <class T> NOINLINE T update(T *p, int n) {
  T total = 0;
  for (int i = 0; i < n; i++) total += p[i] = p[i] * p[i] % 1009 + i;
  if (n == 99) throw total;
  return total;
}

struct Square : Shape {
  long compute(int *p, int n) override {
    for (int i = 0; i < n; i++) p[i] = p[i] * 5 % 77;
    return update(p, n);
  }
};

#ifdef MAIN
Shape *make();

int main() {
  static int numbers[500];
  Square square;
  std::printf("%d ", update(numbers, 500));
  std::printf("%ld ", square.compute(numbers, 499));
  try {
    make()->compute(numbers, 99);
  } catch (int thrown) {
    std::printf("caught %d\n", thrown);
  }
}
#else
Shape *make() { return new Square; }
#endif
