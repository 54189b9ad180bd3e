// An alias of a cloned function.
// flags: -O2
// expect: next.avx2 identical
__attribute__((target_clones("default", "avx2"))) int next(int x) { return x + 1; }
int next_alias(int) __attribute__((alias("next")));
