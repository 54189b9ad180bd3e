// GCC 12 inlines the helper into default but calls it from the arch= variant, which runs slower than default.
// flags: -O3
// expect: map.arch_icelake_server marginal|useful
static inline float poly(float x) {
  float p = .1f;
  p = p * x + .2f, p = p * x + .3f, p = p * x + .4f, p = p * x + .5f;
  p = p * x + .6f, p = p * x + .7f, p = p * x + .8f, p = p * x + .9f;
  p = p * x + 1.1f, p = p * x + 1.2f, p = p * x + 1.3f, p = p * x + 1.4f;
  return p;
}
__attribute__((target_clones("default", "arch=icelake-server"))) void map(float *restrict out, const float *restrict in, int n) {
  for (int i = 0; i < n; i++) out[i] = poly(in[i]);
}
float one(float x) { return poly(x); }
