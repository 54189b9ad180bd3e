// Two cloned functions call each other.
// flags: -O1
// expect: ping.avx2 identical|equivalent
// expect: pong.avx2 identical|equivalent
int pong(int);
__attribute__((target_clones("default", "avx2"))) int ping(int n) { return n ? 2 * pong(n - 1) : 1; }
__attribute__((target_clones("default", "avx2"))) int pong(int n) { return n ? 3 + ping(n - 1) : 2; }
