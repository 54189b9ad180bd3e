// Same GIMPLE, different code: popcount is a libgcc call or one instruction.
// flags: -O2
// expect: bits.popcnt useful
// expect: bits_in.popcnt useful
// expect: odd.popcnt useful
__attribute__((target_clones("default", "popcnt"))) int bits(unsigned long x) { return __builtin_popcountl(x); }
__attribute__((target_clones("default", "popcnt"))) long bits_in(const unsigned long *p, long n) {
  long total = 0;
  for (long i = 0; i < n; i++) total += __builtin_popcountl(p[i]);
  return total;
}
__attribute__((target_clones("default", "popcnt"))) int odd(unsigned x) { return __builtin_parity(x); }
