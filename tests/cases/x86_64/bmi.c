// Same GIMPLE, different code: andn, blsr and shlx are chosen on RTL.
// flags: -O2
// expect: clear_lowest_bit.bmi useful
// expect: without.bmi useful
// expect: shift.bmi2 useful
// expect: rotate.bmi2 useful
__attribute__((target_clones("default", "bmi"))) unsigned clear_lowest_bit(unsigned x) { return x & (x - 1); }
__attribute__((target_clones("default", "bmi"))) unsigned without(unsigned x, unsigned y) { return ~x & y; }
__attribute__((target_clones("default", "bmi2"))) unsigned long shift(unsigned long x, int n) { return x << n; }
__attribute__((target_clones("default", "bmi2"))) unsigned rotate(unsigned x) { return x << 7 | x >> 25; }
