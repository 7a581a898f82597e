// RUN: %libomptarget-compile-run-and-check-generic
//
// A target region runs on the device, and not by falling back to the host.

#include <omp.h>
#include <stdio.h>

int main(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  // CHECK: ran on the device
  printf("ran on the %s\n", on_host ? "host" : "device");
  return 0;
}
