// At -O3 avx2 is useful, which this build cannot show.
// flags: -O0
// expect: unoptimised
// never: single-body
__attribute__((target_clones("default", "avx2")))
void add(int *a, const int *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
