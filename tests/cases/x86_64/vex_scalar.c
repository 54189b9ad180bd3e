// Scalar float differs only in VEX encoding; avx and avx2 match each other.
// flags: -O2
// expect: mix.avx marginal
// expect: mix.avx2 identical
__attribute__((target_clones("default", "avx", "avx2"))) double mix(double a, double b) { return a * b / (a - b); }
