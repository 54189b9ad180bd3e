// avx512f has no 512-bit operations on bytes.
// flags: -O3
// expect: weak-target
__attribute__((target_clones("default", "avx512f")))
void brighten(unsigned char *p, long n) { for (long i = 0; i < n; i++) p[i] = p[i] < 200 ? p[i] + 9 : p[i]; }
