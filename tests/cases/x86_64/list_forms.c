// A comma list in one string, and default in the middle.
// flags: -O2
// expect: next.sse4_2 identical
// expect: next.avx2 identical
__attribute__((target_clones("avx2,default,sse4.2"))) int next(int x) { return x + 1; }
