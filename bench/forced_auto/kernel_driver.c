/* Runs generated kernels from a shared library on fixed inputs, and prints one line for each run.
 *
 * usage: kernel_driver LIBRARY SEED OPTIONS TYPE:SYMBOL...
 *
 * OPTIONS holds any of these letters, or "-" for none:
 *   t  also run with FE_INVALID, FE_DIVBYZERO and FE_OVERFLOW trapping
 *   r  also run with FE_UPWARD and with FE_DOWNWARD rounding
 *   v  print the bits of each output element instead of their hash
 * TYPE is the element type: f (float), d (double), i (int32_t) or l (int64_t). A complex value is two elements. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

/* An iteration accesses at most MAX_STRIDE elements of each array. */
enum { MAX_TRIP_COUNT = 67, MAX_STRIDE = 8, ELEMENT_COUNT = MAX_TRIP_COUNT * MAX_STRIDE };

typedef void Kernel(void *output, const void *a, const void *b, const void *c, int trip_count);

typedef union {
  float f[ELEMENT_COUNT];
  double d[ELEMENT_COUNT];
  int32_t i[ELEMENT_COUNT];
  int64_t l[ELEMENT_COUNT];
} Array;

/* Each class but MIXED has one kind of special value, so that the stock build completes on some with traps enabled. */
typedef enum { ORDINARY, INTEGERS, ZEROS, DENORMALS, NANS, INFINITIES, HUGE_VALUES, MIXED, CLASS_COUNT } InputClass;
static const char *const class_names[] = {"ordinary", "integers",   "zeros", "denormals",
                                          "nans",     "infinities", "huge",  "mixed"};

typedef struct {
  const char *name;
  /* The letter in OPTIONS that enables the mode, or 0 if it is always enabled. */
  char option;
  int trapped_exceptions, rounding;
} FloatMode;
static const FloatMode modes[] = {
    {"default", 0, 0, FE_TONEAREST},
    {"trapping", 't', FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, FE_TONEAREST},
    {"upward", 'r', 0, FE_UPWARD},
    {"downward", 'r', 0, FE_DOWNWARD},
};

static const int trip_counts[] = {1, 2, 7, 32, MAX_TRIP_COUNT};
static uint64_t random_state;
static sigjmp_buf trap_context;

static uint32_t generate_random(uint32_t limit) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (random_state >> 32) % limit;
}

static double generate_real(InputClass input_class, int is_float) {
  if (input_class == MIXED) input_class = generate_random(MIXED);
  double sign = generate_random(2) ? 1 : -1, magnitude = (1 + generate_random(1000003)) / 250007.0;
  /* Small integers make sums cancel exactly, which exposes the sign of zero. */
  if (input_class == INTEGERS) return sign * generate_random(3);
  if (input_class == ZEROS) return generate_random(2) ? sign * 0.0 : sign * magnitude;
  if (generate_random(5)) return sign * magnitude;
  switch (input_class) {
    case DENORMALS: return sign * magnitude / 8 * (is_float ? FLT_MIN : DBL_MIN);
    case NANS: return NAN;
    case INFINITIES: return sign * INFINITY;
    case HUGE_VALUES: return sign * magnitude / 4 * (is_float ? FLT_MAX : DBL_MAX);
    default: return sign * magnitude;
  }
}

static int64_t generate_integer(InputClass input_class, int64_t max_value) {
  if (input_class < HUGE_VALUES || generate_random(16)) return (int64_t)generate_random(201) - 100;
  return generate_random(2) ? max_value - generate_random(3) : -max_value - 1 + generate_random(3);
}

static void fill_array(Array *array, char type, InputClass input_class) {
  for (int index = 0; index < ELEMENT_COUNT; index++) switch (type) {
      case 'f': array->f[index] = generate_real(input_class, 1); break;
      case 'd': array->d[index] = generate_real(input_class, 0); break;
      case 'i': array->i[index] = generate_integer(input_class, INT32_MAX); break;
      default: array->l[index] = generate_integer(input_class, INT64_MAX);
    }
}

/* Maps every NaN to one bit pattern, because a copy may produce another sign or payload. */
static uint64_t get_canonical_bits(const Array *array, char type, int index) {
  if ((type == 'f' && isnan(array->f[index])) || (type == 'd' && isnan(array->d[index]))) return UINT64_MAX;
  return type == 'f' || type == 'i' ? (uint32_t)array->i[index] : (uint64_t)array->l[index];
}

static void handle_trap(int signal_number) { siglongjmp(trap_context, signal_number); }

/* Returns the signal that interrupted the kernel, or 0. */
static int run_kernel(Kernel *kernel, Array *output, const Array *inputs, int trip_count, const FloatMode *mode) {
  int signal_number = sigsetjmp(trap_context, 1);
  if (!signal_number) {
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(mode->rounding);
    feenableexcept(mode->trapped_exceptions);
    kernel(output, inputs, inputs + 1, inputs + 2, trip_count);
  }
  fesetenv(FE_DFL_ENV);
  return signal_number;
}

static void print_output(const Array *output, char type, int trip_count, int is_verbose) {
  uint64_t hash = 0;
  for (int index = 0; index < ELEMENT_COUNT; index++) {
    uint64_t bits = get_canonical_bits(output, type, index);
    if (is_verbose && index < trip_count * MAX_STRIDE) printf("\n  [%d] %" PRIx64, index, bits);
    hash = (hash ^ bits) * 0x9e3779b97f4a7c15u + 1;
    hash ^= hash >> 32;
  }
  if (!is_verbose) printf(" hash %016" PRIx64, hash);
}

static void run_all_inputs(Kernel *kernel, const char *symbol, char type, const char *options) {
  static Array inputs[3], output;
  for (InputClass input_class = 0; input_class < CLASS_COUNT; input_class++)
    for (size_t count_index = 0; count_index < ARRAY_LENGTH(trip_counts); count_index++) {
      int trip_count = trip_counts[count_index];
      for (size_t index = 0; index < ARRAY_LENGTH(inputs); index++) fill_array(inputs + index, type, input_class);
      for (const FloatMode *mode = modes; mode < modes + ARRAY_LENGTH(modes); mode++) {
        if (mode->option && !strchr(options, mode->option)) continue;
        memset(&output, 0, sizeof output);
        int signal_number = run_kernel(kernel, &output, inputs, trip_count, mode);
        printf("%s input=%s n=%d mode=%s:", symbol, class_names[input_class], trip_count, mode->name);
        if (signal_number)
          printf(" signal %d", signal_number);
        else
          print_output(&output, type, trip_count, strchr(options, 'v') != NULL);
        putchar('\n');
      }
    }
}

int main(int argc, char **argv) {
  if (argc < 5) {
    fprintf(stderr, "usage: %s LIBRARY SEED OPTIONS TYPE:SYMBOL...\n", argv[0]);
    return 2;
  }
  static const int trap_signals[] = {SIGFPE, SIGABRT, SIGILL, SIGSEGV, SIGBUS};
  for (size_t index = 0; index < ARRAY_LENGTH(trap_signals); index++) signal(trap_signals[index], handle_trap);
  void *library = dlopen(argv[1], RTLD_NOW);
  for (int index = 4; index < argc; index++) {
    const char *symbol = argv[index] + 2;
    Kernel *kernel = library ? (Kernel *)dlsym(library, symbol) : NULL;
    if (!kernel) {
      fprintf(stderr, "cannot load %s from %s: %s\n", symbol, argv[1], dlerror());
      return 2;
    }
    /* A kernel's inputs do not depend on the other kernels, so a reproducer can run it alone. */
    random_state = strtoull(argv[2], NULL, 10);
    run_all_inputs(kernel, symbol, argv[index][0], argv[3]);
  }
  return 0;
}
