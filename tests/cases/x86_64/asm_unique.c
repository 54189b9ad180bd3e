// %= gives different assembly text and the same bytes.
// flags: -O2
// expect: spin.avx2 identical
__attribute__((target_clones("default", "avx2"))) int spin(int n) {
  __asm__ volatile(".Lagain%=: dec %0; jnz .Lagain%=" : "+r"(n) : : "cc");
  return n;
}
