// Control: a loop that benefits from wider vectors.
// flags: -O3
// expect: add.sse4_2 identical|equivalent
// expect: add.avx2 useful
// expect: add.avx512f useful
__attribute__((target_clones("default", "sse4.2", "avx2", "avx512f"))) void add(float *restrict d, const float *restrict s, int n) {
  for (int i = 0; i < n; i++) d[i] += s[i];
}
