// An inline function in a comdat group, with a static local.
// flags: -O2
// expect: _Z6sharedi.avx2 identical
__attribute__((target_clones("default", "avx2"))) inline int shared(int x) { static int calls; return x + ++calls; }
int entry(int x) { return shared(x); }
