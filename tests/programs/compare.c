/* Each comparison operator combined with each test of its operand, over all pairs of 8-bit values. */
#include <stdio.h>

#define EACH_ORDER(do, type, name, op) \
  do(type, name##_and, (x op y) && y == 0) \
  do(type, name##_swapped, y == 100 && (y op x)) \
  do(type, name##_or, (x op y) || y != 7) \
  do(type, name##_wrong_test, (x op y) && y != 7) \
  do(type, name##_shared, (last_result = x op y) & (y == 3))
#define EACH_TEST(do, type) \
  EACH_ORDER(do, type, lt, <) EACH_ORDER(do, type, le, <=) EACH_ORDER(do, type, gt, >) \
  EACH_ORDER(do, type, ge, >=) EACH_ORDER(do, type, eq, ==) EACH_ORDER(do, type, ne, !=)
#define EACH(do) EACH_TEST(do, s8) EACH_TEST(do, u8)

typedef signed char s8;
typedef unsigned char u8;
int last_result;

#define DEFINE(type, name, test) __attribute__((noipa)) int type##_##name(type x, type y) { return test; }
EACH(DEFINE)

#define PRINT(type, name, test) \
  digest = 0; \
  for (int pair = 0; pair < 65536; pair++) digest = digest * 33 + type##_##name(pair, pair >> 8), digest = digest * 33 + last_result; \
  printf(#type " " #name " %lx\n", digest);

int main(void) {
  unsigned long digest;
  EACH(PRINT)
  return 0;
}
