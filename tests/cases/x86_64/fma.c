// FMA contraction shows in GIMPLE and in the code.
// flags: -O2
// expect: madd.fma useful
__attribute__((target_clones("default", "fma"))) double madd(double a, double b, double c) { return a * b + c; }
