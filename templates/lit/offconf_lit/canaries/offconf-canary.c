// RUN: %canary > %t.log
// RUN: FileCheck %s < %t.log
// CHECK: a target region ran on the device
#include <omp.h>
#include <stdio.h>

int main(void) {
  int on_host = 1, shared = 0;
#pragma omp target map(tofrom : on_host) map(to : shared)
  {
    on_host = omp_is_initial_device();
    shared = 1;
  }
  // An older host plugin calls itself the initial device, but has memory of its own.
  if (on_host && shared) {
    fputs("canary: a target region fell back to the host\n", stderr);
    return 1;
  }
  puts("a target region ran on the device");
  return 0;
}
