// The #ifdef is around an inlined helper, and tests a macro that is derived from __BMI2__.
// flags: -O3
// expect: dead-ifdef
// never: single-body
#if defined(__BMI2__)
#define HAVE_PEXT
#endif
#ifdef HAVE_PEXT
static inline unsigned even_bits(unsigned x) { return __builtin_ia32_pext_si(x, 5); }
#else
static inline unsigned even_bits(unsigned x) { return (x & 1) | (x >> 1 & 2); }
#endif
__attribute__((target_clones("default", "bmi2"))) unsigned next(unsigned x) { return even_bits(x + 1); }
