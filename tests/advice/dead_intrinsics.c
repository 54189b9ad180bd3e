// __AVX2__ is never defined for a clone.
// flags: -O2
// expect: dead-ifdef
// never: single-body
#include <immintrin.h>
__attribute__((target_clones("default", "avx2"))) int count(const char *p, int n, char c) {
  int r = 0, i = 0;
#ifdef __AVX2__
  for (; i + 32 <= n; i += 32)
    r += __builtin_popcount(_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((void *)(p + i)), _mm256_set1_epi8(c))));
#endif
  for (; i < n; i++) r += p[i] == c;
  return r;
}
