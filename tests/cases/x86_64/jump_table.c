// Each variant has its own jump table.
// flags: -O2
// expect: dispatch.sse4_2 identical
// expect: dispatch.avx2 identical
// expect: lookup.avx2 identical
extern int external(int);
__attribute__((target_clones("default", "sse4.2", "avx2"))) int dispatch(int k, int x) {
  switch (k) {
  case 0: return external(x) + 1;
  case 1: return x * 7;
  case 2: return external(x + 2) ^ 5;
  case 3: return x - 11;
  case 4: return external(-x) * 3;
  case 5: return x >> 2;
  case 6: return external(x) & x;
  }
  return 0;
}
__attribute__((target_clones("default", "avx2"))) int lookup(int k) {
  switch (k) { case 0: return 9; case 1: return 4; case 2: return 77; case 3: return 5; case 4: return 31; }
  return 0;
}
