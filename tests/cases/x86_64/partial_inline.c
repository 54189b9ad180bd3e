// Function splitting runs before target cloning.
// flags: -O2
// expect: guarded.avx2 identical|equivalent
extern int external(int);
__attribute__((target_clones("default", "avx2"))) int guarded(int x) {
  if (__builtin_expect(x < 5, 1)) return 0;
  for (int i = 0; i < x; i++) { external(i); external(i * 3); external(i + x); external(i ^ x); external(i - 9); external(7); }
  return external(x);
}
int one(int x) { return guarded(x) + 1; }
int two(int x) { return guarded(x + 2) * 3; }
