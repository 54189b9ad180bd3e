/* Modular exponentiation at RSA sizes, and multiplication, division, square root and decimal conversion. */
#include <tommath.h>

#include "workload.h"

#define CHECK_OKAY(call) CHECK((call) == MP_OKAY)

static uint8_t buffer[1 << 17];

/* Sets `number` to a random value of exactly `bit_count` bits. It is odd, so that it can be a modulus. */
static void randomize_number(mp_int *number, int bit_count) {
  int size = bit_count / 8;
  for (int i = 0; i < size; i++) buffer[i] = generate_random_bits() >> 24;
  buffer[0] |= 0x80;
  buffer[size - 1] |= 1;
  CHECK_OKAY(mp_unpack(number, size, MP_MSB_FIRST, 1, MP_NATIVE_ENDIAN, 0, buffer));
}

static void digest_number(const mp_int *number) { update_digest(number->dp, number->used * sizeof *number->dp); }

static void compute_modular_power(int bit_count) {
  mp_int base, exponent, modulus, power;
  CHECK_OKAY(mp_init_multi(&base, &exponent, &modulus, &power, NULL));
  randomize_number(&base, bit_count - 8);
  randomize_number(&exponent, bit_count);
  randomize_number(&modulus, bit_count);
  CHECK_OKAY(mp_exptmod(&base, &exponent, &modulus, &power));
  digest_number(&power);
  CHECK_OKAY(mp_gcd(&power, &modulus, &base));
  digest_number(&base);
  mp_clear_multi(&base, &exponent, &modulus, &power, NULL);
}

static void run_arithmetic(int bit_count) {
  mp_int a, b, product, quotient, remainder;
  CHECK_OKAY(mp_init_multi(&a, &b, &product, &quotient, &remainder, NULL));
  randomize_number(&a, bit_count);
  randomize_number(&b, bit_count);
  CHECK_OKAY(mp_mul(&a, &b, &product));
  digest_number(&product);
  CHECK_OKAY(mp_sqrt(&product, &b));
  digest_number(&b);
  CHECK_OKAY(mp_div(&product, &b, &quotient, &remainder));
  digest_number(&quotient);
  digest_number(&remainder);
  size_t size;
  CHECK_OKAY(mp_to_radix(&a, (char *)buffer, sizeof buffer, &size, 10));
  update_digest(buffer, size);
  mp_clear_multi(&a, &b, &product, &quotient, &remainder, NULL);
}

int main(int argc, char **argv) {
  int is_training = select_input(argc, argv);
  for (int iteration = 0; iteration < 7; iteration++) {
    for (int bit_count = 1024; bit_count <= 3072; bit_count += 1024) compute_modular_power(bit_count);
    run_arithmetic((is_training ? 6400 : 8000) + 4000 * iteration);
  }
  return print_digest();
}
