// Each variant calls its own SIMD clone of the callee's variant.
// flags: -O3 -fopenmp-simd
// expect: half.sse3 identical
// expect: half.popcnt identical
// expect: halve.sse3 equivalent
// expect: halve.popcnt equivalent
#define CLONED __attribute__((target_clones("default", "sse3", "popcnt")))
#pragma omp declare simd notinbranch
CLONED static int half(int x) { return x >> 1; }
CLONED void halve(int *values) {
#pragma omp simd
  for (int i = 0; i < 1024; i++) values[i] = half(values[i]);
}
