// A section attribute on a cloned function.
// flags: -O2
// expect: next.sse4_2 identical
// expect: next.avx2 identical
__attribute__((section(".text.custom"))) __attribute__((target_clones("default", "sse4.2", "avx2"))) int next(int x) { return x + 1; }
