// POWER variants: modulo instruction, TOC against pc-relative, equal leaf.
// flags: -O2
// expect: next.cpu_power9 identical
// expect: next.cpu_power10 identical
// expect: rem.cpu_power9 useful
// expect: rem.cpu_power10 identical
// expect: load.cpu_power9 identical
// expect: load.cpu_power10 useful
// expect: scale.cpu_power9 identical
// expect: scale.cpu_power10 useful
extern int total;
__attribute__((target_clones("default", "cpu=power9", "cpu=power10"))) int next(int x) { return x + 1; }
__attribute__((target_clones("default", "cpu=power9", "cpu=power10"))) long rem(long a, long b) { return a % b; }
__attribute__((target_clones("default", "cpu=power9", "cpu=power10"))) int load(void) { return total; }
__attribute__((target_clones("default", "cpu=power9", "cpu=power10"))) double scale(double x) { return x * 1.1; }
