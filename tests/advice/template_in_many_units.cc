// Compile with several values of N, and link. GCC keeps each unit's variants local, so they all stay.
// flags: -O3 -fPIC -DN=1
template <class T> __attribute__((target_clones("default", "avx2", "avx512f")))
void axpy(T *y, const T *x, T a, long n) { for (long i = 0; i < n; i++) y[i] += a * x[i]; }
#define CAT_(a, b) a##b
#define CAT(a, b) CAT_(a, b)
void CAT(user, N)(float *y, const float *x, long n) { axpy(y, x, float(N), n); }
