// One instance has a single body, but the attribute gives total<int> a useful variant.
// flags: -O3
// never: single-body
template <class T> __attribute__((target_clones("default", "avx2")))
T total(const T *p, long n) { T s = 0; for (long i = 0; i < n; i++) s += p[i]; return s; }
template int total(const int *, long);
template long double total(const long double *, long);
