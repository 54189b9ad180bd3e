#ifndef AUDIO_H
#define AUDIO_H

#include <stddef.h>
#include <stdint.h>

/* One target list for the whole project. Override it with -DTARGETS. */
#ifndef TARGETS
#ifdef __aarch64__
#define TARGETS "default", "rng", "sve2"
#else
#define TARGETS "default", "popcnt", "arch=x86-64-v3"
#endif
#endif

#define CLONED __attribute__((target_clones(TARGETS)))

void scale_samples(int16_t *samples, size_t count, int16_t gain);
void process_buffer(float *restrict out, const int16_t *restrict in, size_t count);
uint32_t noisy_function(uint32_t seed);

#endif
