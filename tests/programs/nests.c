/* Loop nests with a short inner loop, run with every trip count below MAX_COUNT. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
enum { MAX_COUNT = 100, CAPACITY = 4 * MAX_COUNT + 16 };

NOINLINE void filter(int *out, const short *in, const short *taps, int count) {
  for (int i = 0; i < count; i++) {
    int sum = 0;
    for (int j = 0; j < 5; j++) sum += in[i + j] * taps[j];
    out[i] = sum;
  }
}

NOINLINE void blend(unsigned char *restrict out, const unsigned char *in, int count) {
  for (int i = 0; i < count; i++)
    for (int j = 0; j < 3; j++) out[3 * i + j] = (in[3 * i + j] * 77 + out[3 * i + j] * 179) >> 8;
}

NOINLINE void convolve(float *restrict out, const float *in, const float weights[3][3], int width) {
  for (int x = 0; x < width - 2; x++) {
    float largest = 0;
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 3; j++) {
        float weighted = in[i * width + x + j] * weights[i][j];
        largest = weighted > largest ? weighted : largest;
      }
    out[x] = largest;
  }
}

NOINLINE void scale_channels(short *out, const short *in, int count) {
  while (count--)
    for (int channel = 0; channel < 4; channel++) *out++ = *in++ * (channel + 3) >> 2;
}

NOINLINE unsigned checksum(const unsigned char *in, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; i++) {
    sum ^= in[i];
    for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (0xedb88320 & -(sum & 1));
  }
  return sum;
}

NOINLINE void not_unrolled(unsigned char *out, const unsigned char *in, int count) {
  for (int i = 0; i < count; i++)
#pragma GCC unroll 1
    for (int j = 0; j < 3; j++) out[3 * i + j] += in[3 * i + j] / 3;
}

static struct {
  int sums[CAPACITY];
  float pixels[CAPACITY], blurred[CAPACITY];
  short samples[CAPACITY];
  unsigned char bytes[2][CAPACITY];
} buffers;

int main(void) {
  static const float weights[3][3] = {{0.1f, 0.2f, 0.3f}, {0.7f, 1.1f, 0.9f}, {0.4f, 0.6f, 0.5f}};
  for (int count = 0; count < MAX_COUNT; count++) {
    for (int i = 0; i < CAPACITY; i++) buffers.pixels[i] = buffers.samples[i] = buffers.bytes[0][i] = i * 37 + count;
    filter(buffers.sums, buffers.samples + 1, buffers.samples, count);
    blend(buffers.bytes[1], buffers.bytes[0], count);
    not_unrolled(buffers.bytes[1], buffers.bytes[0], count);
    convolve(buffers.blurred, buffers.pixels, weights, count);
    scale_channels(buffers.samples + count % 8, buffers.samples + 4, count);
    printf("%x\n", checksum((const unsigned char *)&buffers, sizeof buffers));
  }
  return 0;
}
