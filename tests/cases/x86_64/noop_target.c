// sse2 adds nothing on x86-64, yet cloning swaps commutative operands.
// flags: -O2
// expect: mask.sse2 identical
// expect: blend.sse2 identical
__attribute__((target_clones("default", "sse2"))) unsigned mask(unsigned x, unsigned y, unsigned z) { return ((x + y) & z) * (z - 1) ^ x; }
__attribute__((target_clones("default", "sse2"))) double blend(double x, double y, double z) { return (x + y) * z + (x - z) * y; }
