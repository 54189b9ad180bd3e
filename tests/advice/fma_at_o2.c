// A scalar FMA is the only gain, because -O2 does not vectorize the loop.
// flags: -O2
// expect: unoptimised
__attribute__((target_clones("default", "fma")))
void add_scaled(float *sums, const float *terms, float factor, int count) { for (int i = 0; i < count; i++) sums[i] += factor * terms[i]; }
