// target_version in C++, called and uncalled.
// flags: -O2
// expect: _Z4samei._Mlse useful
// expect: _Z4samei._Msve identical
// expect: _Z8uncalledv._Msve identical
#define FOR(t) __attribute__((target_version(t)))
FOR("default") int same(int x) { return x + 1; }
FOR("sve") int same(int x) { return x + 1; }
FOR("lse") int same(int x) { return x + 2; }
FOR("default") int uncalled() { return 1; }
FOR("sve") int uncalled() { return 1; }
int entry(int x) { return same(x); }
