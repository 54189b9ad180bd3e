// Rounding with and without SSE4.1 under default floating-point flags.
// flags: -O2
// expect: round_down.sse4_1 useful
// expect: nearest.sse4_1 useful
__attribute__((target_clones("default", "sse4.1"))) double round_down(double x) { return __builtin_floor(x); }
__attribute__((target_clones("default", "sse4.1"))) double nearest(double x) { return __builtin_rint(x); }
