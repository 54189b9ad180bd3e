/* On each architecture: a target that changes almost no code, and one that changes most loops. */
#if defined(__aarch64__)
#define TARGETS "default", "rng", "sve2"
#elif defined(__powerpc64__)
#define TARGETS "default", "cpu=power9", "cpu=power10"
#else
#define TARGETS "default", "sse3", "popcnt", "avx", "avx2"
#endif

#define CLONED __attribute__((target_clones(TARGETS)))
#define NOINLINE __attribute__((noinline))
