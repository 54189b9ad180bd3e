// Identical code folding turns variants of functions with equal bodies into jumps.
// flags: -O2
// expect: first.mmx identical|equivalent
// expect: first.avx2 identical|equivalent
// expect: second.mmx identical|equivalent
// expect: second.avx2 identical|equivalent
// expect: third.mmx identical|equivalent
// expect: third.avx2 identical|equivalent
#define CLONED __attribute__((target_clones("default", "mmx", "avx2")))
extern int external(int);
CLONED int first(int x) { return external(x) * external(x + 1) + external(x + 2); }
CLONED int second(int x) { return external(x) * external(x + 1) + external(x + 2); }
int plain(int x) { return external(x) * external(x + 5) - external(x + 7); }
CLONED int third(int x) { return external(x) * external(x + 5) - external(x + 7); }
