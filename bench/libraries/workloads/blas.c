/* Matrix products, a triangular solve and vector iterations, in three precisions. */
#include <complex.h>

#include "workload.h"

/* Fortran takes every argument by reference, followed by the length of each string. */
typedef const char *CharRef;
typedef const int *IntRef;
void sgemm_(CharRef, CharRef, IntRef, IntRef, IntRef, const float *, const float *, IntRef, const float *, IntRef,
            const float *, float *, IntRef, size_t, size_t);
void dgemm_(CharRef, CharRef, IntRef, IntRef, IntRef, const double *, const double *, IntRef, const double *, IntRef,
            const double *, double *, IntRef, size_t, size_t);
void zgemm_(CharRef, CharRef, IntRef, IntRef, IntRef, const double complex *, const double complex *, IntRef,
            const double complex *, IntRef, const double complex *, double complex *, IntRef, size_t, size_t);
void dsyrk_(CharRef, CharRef, IntRef, IntRef, const double *, const double *, IntRef, const double *, double *, IntRef,
            size_t, size_t);
void dtrsm_(CharRef, CharRef, CharRef, CharRef, IntRef, IntRef, const double *, const double *, IntRef, double *,
            IntRef, size_t, size_t, size_t, size_t);
void dgemv_(CharRef, IntRef, IntRef, const double *, const double *, IntRef, const double *, IntRef, const double *,
            double *, IntRef, size_t);
void dger_(IntRef, IntRef, const double *, const double *, IntRef, const double *, IntRef, double *, IntRef);
void daxpy_(IntRef, const double *, const double *, IntRef, double *, IntRef);
void dscal_(IntRef, const double *, double *, IntRef);
double ddot_(IntRef, const double *, IntRef, const double *, IntRef);
double dnrm2_(IntRef, const double *, IntRef);

static const int stride = 1;
static const double one = 1, zero = 0;

static double *generate_random_reals(int count) {
  double *values = allocate_array(count, sizeof *values);
  for (int i = 0; i < count; i++) values[i] = generate_random_real();
  return values;
}

static void multiply_double_matrices(int n) {
  double *a = generate_random_reals(n * n), *b = generate_random_reals(n * n), *c = allocate_array(n * n, sizeof *c);
  dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n, 1, 1);
  dgemm_("N", "T", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n, 1, 1);
  dgemm_("T", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n, 1, 1);
  dsyrk_("L", "N", &n, &n, &one, a, &n, &one, c, &n, 1, 1);
  update_digest(c, n * n * sizeof *c);
  /* A dominant diagonal keeps the solution from overflowing. */
  for (int i = 0; i < n; i++) a[i * n + i] += n;
  dtrsm_("L", "L", "N", "N", &n, &n, &one, a, &n, c, &n, 1, 1, 1, 1);
  update_digest(c, n * n * sizeof *c);
  free(a), free(b), free(c);
}

static void multiply_float_matrices(int n) {
  float *a = allocate_array(3 * n * n, sizeof *a), *b = a + n * n, *c = b + n * n, alpha = 1, beta = 0;
  for (int i = 0; i < 2 * n * n; i++) a[i] = generate_random_real();
  sgemm_("N", "N", &n, &n, &n, &alpha, a, &n, b, &n, &beta, c, &n, 1, 1);
  update_digest(c, n * n * sizeof *c);
  free(a);
}

static void multiply_complex_matrices(int n) {
  double complex *a = allocate_array(3 * n * n, sizeof *a), *b = a + n * n, *c = b + n * n, alpha = 1, beta = 0;
  for (int i = 0; i < 2 * n * n; i++) {
    double real = generate_random_real();
    a[i] = CMPLX(real, generate_random_real());
  }
  zgemm_("N", "N", &n, &n, &n, &alpha, a, &n, b, &n, &beta, c, &n, 1, 1);
  update_digest(c, n * n * sizeof *c);
  free(a);
}

/* Finds the largest singular vectors by power iteration, and deflates the matrix by each. */
static void find_singular_vectors(int n) {
  double *a = generate_random_reals(n * n), *u = generate_random_reals(n), *v = generate_random_reals(n),
         *next = generate_random_reals(n);
  for (int vector_index = 0; vector_index < 8; vector_index++) {
    for (int iteration = 0; iteration < 20; iteration++) {
      dgemv_("N", &n, &n, &one, a, &n, v, &stride, &zero, u, &stride, 1);
      dgemv_("T", &n, &n, &one, a, &n, u, &stride, &zero, next, &stride, 1);
      double quotient = ddot_(&n, v, &stride, next, &stride);
      update_digest(&quotient, sizeof quotient);
      daxpy_(&n, &one, next, &stride, v, &stride);
      double scale = 1 / dnrm2_(&n, v, &stride);
      dscal_(&n, &scale, v, &stride);
    }
    dger_(&n, &n, &(double){-1}, u, &stride, v, &stride, a, &n);
  }
  update_digest(a, n * n * sizeof *a);
  free(a), free(u), free(v), free(next);
}

int main(int argc, char **argv) {
  static const int sizes[2][4] = {{50, 150, 301, 420}, {70, 125, 270, 443}};
  int is_training = select_input(argc, argv);
  for (size_t i = 0; i < ARRAY_LENGTH(*sizes); i++) {
    int n = sizes[is_training][i];
    multiply_double_matrices(n);
    multiply_float_matrices(n);
    multiply_complex_matrices(n / 2);
    find_singular_vectors(n);
  }
  return print_digest();
}
