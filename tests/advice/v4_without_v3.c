// AVX2 CPUs run the default variant.
// flags: -O3
// expect: missing-target
__attribute__((target_clones("default", "avx512f")))
void scale_values(int *values, int count) { for (int i = 0; i < count; i++) values[i] = values[i] * values[i] + 3; }
