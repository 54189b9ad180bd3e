// sum can be named in several forms, and all vector statements of lanes() are located in GCC's header.
// flags: -O3
#include <immintrin.h>
template <unsigned long N> struct Vec {
  __attribute__((target_clones("default", "avx2"))) int sum(const int *p, int n) const {
    int s = 0;
    for (int i = 0; i < n; i++) s += p[i];
    return s;
  }
};
template struct Vec<3>;
__attribute__((target("default"))) void lanes(char *, int) {}
__attribute__((target("avx2"))) void lanes(char *p, int n) {
  for (int i = 0; i < n; i += 32)
    _mm256_storeu_si256((__m256i *)(p + i), _mm256_abs_epi8(_mm256_loadu_si256((__m256i *)(p + i))));
}
