// RUN: %canary > %t.log
// RUN: FileCheck %s < %t.log
// CHECK: a target region ran on the device
#include <omp.h>
#include <stdio.h>

int main(void) {
  int on_host = 1;
#pragma omp target map(tofrom : on_host)
  on_host = omp_is_initial_device();
  if (on_host) {
    fputs("canary: a target region fell back to the host\n", stderr);
    return 1;
  }
  puts("a target region ran on the device");
  return 0;
}
