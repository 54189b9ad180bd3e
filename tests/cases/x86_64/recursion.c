// A variant calls itself by its own name.
// flags: -O1
// expect: count.sse4_2 identical
// expect: count.avx2 identical
struct node { struct node *left, *right; };
__attribute__((target_clones("default", "sse4.2", "avx2"))) int count(const struct node *n) { return n ? 1 + count(n->left) + count(n->right) : 0; }
