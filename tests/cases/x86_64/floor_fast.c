// Rounding with and without SSE4.1 under fast math.
// flags: -O2 -ffast-math
// expect: round_down.sse4_1 useful
__attribute__((target_clones("default", "sse4.1"))) double round_down(double x) { return __builtin_floor(x); }
