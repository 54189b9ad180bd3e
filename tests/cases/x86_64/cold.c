// Cold parts: equal in one function, the only difference in the other.
// flags: -O2
// expect: same.bmi identical
// expect: differs.bmi useful
extern void report_error(unsigned) __attribute__((cold, noreturn));
__attribute__((target_clones("default", "bmi"))) unsigned same(unsigned x) { if (x > 99) report_error(x); return x + 1; }
__attribute__((target_clones("default", "bmi"))) unsigned differs(unsigned x) { if (x > 99) report_error(x & (x - 1)); return x + 1; }
