// Callers are redirected to the callee variant with the same target.
// flags: -O2
// expect: bits.popcnt useful
// expect: plain.popcnt identical
// expect: via_bits.popcnt useful
// expect: via_plain.popcnt identical
__attribute__((noinline)) __attribute__((target_clones("default", "popcnt"))) int bits(unsigned x) { return __builtin_popcount(x); }
__attribute__((noinline)) __attribute__((target_clones("default", "popcnt"))) int plain(unsigned x) { return x + 4; }
__attribute__((target_clones("default", "popcnt"))) int via_bits(unsigned x) { return bits(x) + 1; }
__attribute__((target_clones("default", "popcnt"))) int via_plain(unsigned x) { return plain(x) + 1; }
