// SIMD clones beside target clones.
// flags: -O2 -fopenmp-simd -fopenmp
// expect: next.avx2 identical
#pragma omp declare simd notinbranch
__attribute__((target_clones("default", "avx2"))) int next(int x) { return x + 1; }
