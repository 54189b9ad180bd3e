// Equal instruction bytes; only a table, string, type or callee differs.
// flags: -O2
// expect: _Z4textv.sse3 useful
// expect: _Z6calleei.sse3 useful
// expect: _Z6caughti.sse3 useful
// expect: _Z5tablei.sse3 useful
#define FOR(t) __attribute__((target(t)))
extern int external(int), other(int), print(const char *);
FOR("default") int text() { return print("one"); }
FOR("sse3") int text() { return print("two"); }
FOR("default") int callee(int x) { return external(x); }
FOR("sse3") int callee(int x) { return other(x); }
FOR("default") int caught(int x) { try { return external(x); } catch (int) { return 0; } }
FOR("sse3") int caught(int x) { try { return external(x); } catch (long) { return 0; } }
#define BODY(A, B) switch (k) { case 0: case A: return external(1) + 1; case 1: case B: return external(2) * 3; \
  case 2: return external(3) ^ 9; case 4: return external(4) - 7; case 6: return external(5) & 6; case 7: return external(6) | 8; } return 0;
FOR("default") int table(int k) { BODY(9, 11) }
FOR("sse3") int table(int k) { BODY(3, 11) }
int entry(int x) { return text() + callee(x) + caught(x) + table(x); }
