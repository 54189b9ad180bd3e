/* A workload with an unprofitable variant, a loop without target_clones, and functions that a trial cannot speed up. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "targets.h"

enum { COUNT = 2048 };

NOINLINE static void unannotated(unsigned *restrict a, const unsigned *restrict b, int n) {
  for (int i = 0; i < n; i++) a[i] = (a[i] * b[i] + 3) * (b[i] | 5) * (a[i] >> 3);
}

CLONED unsigned annotated(const unsigned *a, int n) {
  unsigned bits = 0;
  for (int i = 0; i < n; i++) bits += __builtin_popcount(a[i] ^ bits);
  return bits;
}

NOINLINE unsigned with_assembly(const unsigned *a, int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; i++) {
    __asm__ volatile("nop");
    sum = sum * 31 + a[i];
  }
  return sum;
}

CLONED int never_called(int x) { return x + 1; }

static int iteration_count;

static void *run_workload(void *result) {
  unsigned a[COUNT], b[COUNT], digest = 0;
  for (int i = 0; i < COUNT; i++) a[i] = i, b[i] = i * 2654435761u;
  for (int iteration = 0; iteration < iteration_count; iteration++) {
    unannotated(a, b, COUNT - iteration % 2);
    digest += annotated(b, COUNT / 2 - iteration % 2) + with_assembly(a, COUNT / 2 - iteration % 2);
  }
  *(unsigned *)result = digest;
  return NULL;
}

/* The workload runs in a thread of a child process, which exits without running destructors. */
int main(int argc, char **argv) {
  iteration_count = argc > 1 ? atoi(argv[1]) : 10;
  if (fork() == 0) {
    unsigned digest;
    pthread_t thread;
    pthread_create(&thread, NULL, run_workload, &digest);
    pthread_join(thread, NULL);
    printf("%u\n", digest);
    fflush(stdout);
    _exit(0);
  }
  int status;
  return wait(&status) < 0 || status != 0;
}
