#include "audio.h"

/* `gain` is a fraction of 32768. */
CLONED void scale_samples(int16_t *samples, size_t count, int16_t gain) {
  for (size_t i = 0; i < count; i++)
    samples[i] = (int16_t)(samples[i] * gain >> 15);
}

CLONED void process_buffer(float *restrict out, const int16_t *restrict in, size_t count) {
  for (size_t i = 0; i < count; i++)
    out[i] = in[i] / 32768.0f;
}

/* A step of white noise, which no target speeds up. */
CLONED uint32_t noisy_function(uint32_t seed) {
  return seed * 1664525u + 1013904223u;
}
