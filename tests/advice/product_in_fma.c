// The only product is a factor of fma(), so GCC has nothing to fuse.
// flags: -O2
// never: fma-results
#include <math.h>
__attribute__((target_clones("default", "fma")))
double scaled(double x, double y, double z) { return fma(x * y, z, x - z); }
