// The loop is in a callee that has no variants.
// flags: -O3
// expect: top.avx2 identical
__attribute__((noinline)) void add(int *p, int n) { for (int i = 0; i < n; i++) p[i] += i; }
__attribute__((target_clones("default", "avx2"))) void top(int *p, int n) { add(p, n + 1); }
