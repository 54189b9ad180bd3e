// Same code, but temporaries are numbered per variant.
// flags: -O3
// expect: scale.popcnt identical
// expect: scale.sse3 identical
// expect: hash.popcnt identical
// expect: hash.sse4_2 identical
__attribute__((target_clones("default", "sse3", "popcnt"))) void scale(float *restrict d, int n) {
  for (int i = 0; i < n; i++) d[i] *= 3.0f;
}
__attribute__((target_clones("default", "sse4.2", "popcnt"))) unsigned hash(const unsigned char *p, int n) {
  unsigned h = 17;
  for (int i = 0; i < n; i++) h = h * 131 + p[i];
  return h;
}
