// constprop and isra clones, of plain functions and of variants.
// flags: -O3
// expect: kernel.avx2 identical
// expect: top.avx2 identical|equivalent
extern int external(int);
struct pair { int a, b; };
__attribute__((noinline)) static int helper(const struct pair *p, int k) { return external(p->a * k); }
__attribute__((noinline)) __attribute__((target_clones("default", "avx2"))) static int kernel(int x, int k) {
  int s = 0;
  for (int i = 0; i < k; i++) s += external(x / k + i);
  return s;
}
__attribute__((target_clones("default", "avx2"))) int top(const struct pair *p) { return kernel(p->b, 4) + helper(p, 3); }
