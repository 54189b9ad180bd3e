// The loop is two calls away.
// flags: -O3
// expect: uncloned-loop
// never: single-body
__attribute__((noinline)) static void add(int *p, int n) { for (int i = 0; i < n; i++) p[i] += i; }
__attribute__((noinline)) static void halves(int *p, int n) { add(p, n / 2), add(p + n / 2, n / 2); }
__attribute__((target_clones("default", "avx2"))) void top(int *p, int n) { halves(p, n + 1); }
