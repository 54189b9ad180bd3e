// String literals and function names are shared by all variants.
// flags: -O2
// expect: greet.avx2 identical
extern void print(const char *, const char *, const int *);
__attribute__((target_clones("default", "avx2"))) void greet(int k) { print(k ? "left" : "right", __func__, (const int *)L"wide"); }
