// Control: every variant is the same.
// flags: -O2
// expect: next.sse4_2 identical
// expect: next.avx2 identical
// expect: next.avx512f identical
__attribute__((target_clones("default", "sse4.2", "avx2", "avx512f"))) int next(int x) { return x + 1; }
