// Static cloned functions, one used and one not.
// flags: -O2
// expect: used.avx2 identical
__attribute__((target_clones("default", "avx2"))) static int used(int x) { return x + 1; }
__attribute__((unused)) __attribute__((target_clones("default", "avx2"))) static int unreferenced(int x) { return x + 2; }
int entry(int x) { return used(x); }
