// Overloads, namespaces and members share a source name.
// flags: -O2
// expect: _Z1fi.popcnt identical
// expect: _Z1fj.popcnt useful
// expect: _ZN1n1fEi.popcnt identical
// expect: _ZN12_GLOBAL__N_16hiddenEl.popcnt identical|absent
// expect: _ZNK1S1fEv.popcnt identical|equivalent
// expect: _ZN1SclEi.popcnt identical
// expect: _ZN12_GLOBAL__N_1L6hiddenEl.popcnt absent|identical
__attribute__((target_clones("default", "popcnt"))) int f(int x) { return x + 1; }
__attribute__((target_clones("default", "popcnt"))) int f(unsigned x) { return __builtin_popcount(x); }
namespace n { __attribute__((target_clones("default", "popcnt"))) int f(int x) { return x + 2; } }
namespace { __attribute__((target_clones("default", "popcnt"))) int hidden(long x) { return x + 3; } }
struct S { int v; __attribute__((target_clones("default", "popcnt"))) int f() const; __attribute__((target_clones("default", "popcnt"))) int operator()(int); };
int S::f() const { return v + hidden(v); }
int S::operator()(int x) { return v + x; }
