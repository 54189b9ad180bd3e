// Vector loop: sve and sve2 match, dotprod equals default.
// flags: -O3
// expect: add._Mdotprod identical
// expect: add._Msve useful
// expect: add._Msve2 identical
__attribute__((target_clones("default", "dotprod", "sve", "sve2"))) void add(float *restrict d, const float *restrict s, int n) {
  for (int i = 0; i < n; i++) d[i] += s[i];
}
