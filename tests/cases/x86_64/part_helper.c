// A .part clone of a plain function, called from variants.
// flags: -O2
// expect: two.avx2 identical
extern int external(int);
int guarded(int x) {
  if (x < 5) return 0;
  for (int i = 0; i < x; i++) { external(i); external(i * 3); external(i + x); external(i ^ x); external(i - 9); external(7); }
  return external(x);
}
int one(int x) { return guarded(x) + 1; }
__attribute__((target_clones("default", "avx2"))) int two(int x) { return guarded(x + 2) * 3; }
