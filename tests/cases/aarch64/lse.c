// Same GIMPLE, different code: outline atomics against LSE.
// flags: -O2
// expect: bump._Mlse useful
__attribute__((target_clones("default", "lse"))) int bump(int *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); }
