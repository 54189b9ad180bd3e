// Constant-pool loads in otherwise equal variants.
// flags: -O2
// expect: poly.popcnt identical
// expect: poly.sse3 identical
// expect: wide.sse3 identical
__attribute__((target_clones("default", "sse3", "popcnt"))) double poly(double x) { return (x * 1.25 + 3.75) * x - 0.1; }
__attribute__((target_clones("default", "sse3"))) long double wide(long double x) { return x * 1.1L; }
