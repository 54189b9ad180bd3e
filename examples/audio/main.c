#include <stdio.h>

#include "audio.h"

enum { COUNT = 4096 };

int main(void) {
  static int16_t samples[COUNT];
  static float levels[COUNT];
  uint32_t seed = 1;
  for (size_t i = 0; i < COUNT; i++) {
    seed = noisy_function(seed);
    samples[i] = (int16_t)(seed >> 16);
  }
  scale_samples(samples, COUNT, 16384);
  process_buffer(levels, samples, COUNT);

  float peak = 0;
  for (size_t i = 0; i < COUNT; i++)
    peak = levels[i] > peak ? levels[i] : peak;
  printf("peak %.4f\n", peak);
  return 0;
}
