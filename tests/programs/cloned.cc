// Exceptions, templates and comdat groups. It is compiled twice, once with -DMAIN.
#include <cstdio>

#include "targets.h"

struct DestructorLogger {
  int id;
  ~DestructorLogger() { std::printf("~%d ", id); }
};

NOINLINE static int checked(int x) {
  if (x < 0) throw x;
  return x;
}

CLONED inline int counted(int x) {
  static int calls;
  return x + ++calls;
}

template <class T> T twice(T x) { return x + x; }

#ifdef MAIN
int from_other_unit(int x);

CLONED int guarded(int x) {
  DestructorLogger logger{x};
  try {
    return [&] { return twice(checked(x)) + counted(1); }();
  } catch (int thrown) {
    return thrown * 2;
  }
}

int main() {
  std::printf("%d\n", guarded(4));
  std::printf("%d\n", guarded(-4));
  std::printf("%d\n", from_other_unit(3));
  return counted(0) != 3;
}
#else
int from_other_unit(int x) { return counted(checked(x)); }
#endif
