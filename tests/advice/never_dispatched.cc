// Build once with -DLIB and once without, and link both. The caller sees a plain prototype, so the program
// has no resolver and always runs the default.
// flags: -O3 -DLIB
#ifdef LIB
__attribute__((target("default"))) const char *get_target() { return "default"; }
__attribute__((target("avx2"))) const char *get_target() { return "avx2"; }
#else
#include <cstdio>
const char *get_target();
int main() { puts(get_target()); }
#endif
