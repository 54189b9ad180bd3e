// Hand-written versions; one pair differs only in a pool constant.
// flags: -O2
// expect: _Z4samei.popcnt_sse4_2 identical
// expect: _Z4samei.avx2 identical
// expect: _Z8constantd.sse3 useful
// expect: _Z6triplej.sse3 identical
// expect: _Z8uncalledv.avx2 identical
#define FOR(t) __attribute__((target(t)))
FOR("default") int same(int x) { return x + 1; }
FOR("avx2") int same(int x) { return x + 1; }
FOR("sse4.2,popcnt") int same(int x) { return 1 + x; }
FOR("default") double constant(double x) { return x * 1.5; }
FOR("sse3") double constant(double x) { return x * 2.5; }
FOR("default") int triple(unsigned x) { return x * 2 + x; }
FOR("sse3") int triple(int unsigned y) { return (int)(y + y + y); }
FOR("default") int uncalled() { return 1; }
FOR("avx2") int uncalled() { return 1; }
double entry(int x) { return same(x) + constant(x) + triple(x); }
