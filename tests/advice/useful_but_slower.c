// avx has wider vectors, but on some CPUs the default (-DPLAIN) is faster. Only a measurement shows this.
// flags: -O3
#include <stdio.h>
#include <time.h>
#ifndef PLAIN
__attribute__((target_clones("default", "avx")))
#endif
void alpha(const unsigned char *restrict p, float *restrict q, long n) {
  for (long x = 0; x < n; x++, p += 4, q += 4) {
    float a = p[3] / 255.0;
    q[0] = p[0] * a; q[1] = p[1] * a; q[2] = p[2] * a; q[3] = p[3];
  }
}
unsigned char in[8192] __attribute__((aligned(64))) = {1}; float out[8192] __attribute__((aligned(64)));
int main(void) {
  void (*volatile f)(const unsigned char *, float *, long) = alpha;
  clock_t t = clock();
  for (int r = 0; r < 100000; r++) f(in, out, 2048);
  printf("%ld ms\n", (long)(clock() - t) / 1000);
}
