// RUN: %canary > %t.log
// RUN: grep "a parallel region ran on two threads" %t.log
#include <omp.h>
#include <stdio.h>

int main(void) {
  int threads = 0;
  omp_set_dynamic(0);
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads += 1;
  if (threads != 2) {
    fputs("canary: a parallel region did not get its two threads\n", stderr);
    return 1;
  }
  puts("a parallel region ran on two threads");
  return 0;
}
