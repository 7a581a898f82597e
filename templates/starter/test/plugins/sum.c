// RUN: %compile && %run %plugin | FileCheck %s
//
// The warp reduction gives the right sum with one thread, whole warps and a partly empty one.

#include "kernels.h"
#include "offload.h"

#include <stdio.h>

enum { COUNT = 1000 };

int main(int argc, char **argv) {
  offload_device *device = argc == 2 ? offload_open(argv[1], 0) : NULL;
  if (!device)
    return 1;
  int values[COUNT];
  for (int i = 0; i < COUNT; i++)
    values[i] = i + 1;
  int *there = offload_alloc(device, sizeof values);
  void *arguments_there = offload_alloc(device, sizeof(struct sum_arguments));
  if (!there || !arguments_there || offload_copy_to(device, there, values, sizeof values))
    return 1;

  const unsigned launches[] = {1, 128, 77};
  for (int i = 0; i < 3; i++) {
    struct sum_arguments arguments = {there, COUNT, launches[i], 0};
    if (offload_copy_to(device, arguments_there, &arguments, sizeof arguments) ||
        offload_launch(device, "sum", arguments.threads, arguments_there) ||
        offload_copy_from(device, &arguments, arguments_there, sizeof arguments))
      return 1;
    printf("%u threads: %d\n", arguments.threads, arguments.total);
  }
  // CHECK: 1 threads: 500500
  // CHECK: 128 threads: 500500
  // CHECK: 77 threads: 500500

  offload_free(device, there);
  offload_free(device, arguments_there);
  offload_close(device);
  return 0;
}
