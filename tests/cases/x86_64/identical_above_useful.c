// The highest-priority variant is identical to the default, and the variants between them differ.
// flags: -O2
// expect: bits.bmi useful
// expect: bits.popcnt useful
// expect: bits.avx2 identical
__attribute__((target_clones("default", "popcnt", "bmi", "avx2"))) int bits(unsigned x, unsigned y) { return __builtin_popcount(~x & y); }
