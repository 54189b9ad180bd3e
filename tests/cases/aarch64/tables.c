// Jump table, pool constant and static local on AArch64.
// flags: -O2
// expect: dispatch._Mlse equivalent
// expect: dispatch._MdotprodMcrc equivalent
extern int external(int);
__attribute__((target_clones("default", "lse", "dotprod+crc"))) double dispatch(int k, double x) {
  static int calls;
  switch (k) {
#define CASE(n) case n: return external(n * ++calls) * x + 0.1 * n;
  CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11) CASE(12) CASE(13)
  }
  return x * 1.2345678;
}
