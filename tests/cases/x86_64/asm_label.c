// The assembler name differs from the source name and contains dots.
// flags: -O2
// expect: renamed.v2.avx2 identical
int inner(int) __asm__("renamed.v2");
__attribute__((target_clones("default", "avx2"))) int inner(int x) { return x + 1; }
int false_avx2_variant(int) __asm__("other.avx2");
int false_avx2_variant(int x) { return x + 2; }
int false_default_variant(int) __asm__("other.default");
int false_default_variant(int x) { return x + 3; }
