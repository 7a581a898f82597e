// RUN: %compile -O2 && %run | FileCheck %s
//
// Teams of threads add up an array that is mapped to the device.

#include <stdio.h>

enum { COUNT = 1000 };

int main(void) {
  int values[COUNT], total = 0;
  for (int i = 0; i < COUNT; i++)
    values[i] = i + 1;
#pragma omp target teams distribute parallel for map(to : values) reduction(+ : total)
  for (int i = 0; i < COUNT; i++)
    total += values[i];
  // CHECK: total: 500500
  printf("total: %d\n", total);
  return 0;
}
