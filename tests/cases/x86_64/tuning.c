// arch= changes the tuning, so integer code differs without any new instruction.
// flags: -O2
// expect: times45.arch_core2 identical
// expect: times45.arch_atom identical|marginal
// expect: times45.arch_znver2 identical|marginal
// expect: bump.arch_haswell identical|marginal
// expect: bump.arch_skylake identical
// expect: list_length.arch_haswell identical
// expect: list_length.arch_znver2 identical
__attribute__((target_clones("default", "arch=core2", "arch=atom", "arch=znver2"))) int times45(int x) { return x * 45 + 1; }
__attribute__((target_clones("default", "arch=haswell", "arch=skylake"))) void bump(int *p) { ++*p; }
__attribute__((target_clones("default", "arch=haswell", "arch=znver2"))) int list_length(void **p) {
  int n = 0;
  while (p) { p = *p; n += 3; }
  return n;
}
