// Non-default variants match each other and not default.
// flags: -O2
// expect: bits.popcnt useful
// expect: bits.sse4_2 identical
// expect: bits.avx2 identical
__attribute__((target_clones("default", "popcnt", "sse4.2", "avx2"))) int bits(unsigned x) { return __builtin_popcount(x); }
