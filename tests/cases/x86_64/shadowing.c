// The highest-priority variant is identical to the default, and a lower-priority variant is better.
// flags: -O2
// expect: bits.bmi2 identical
// expect: bits.popcnt useful
__attribute__((target_clones("default", "popcnt", "bmi2"))) int bits(unsigned x) { return __builtin_popcount(x); }
