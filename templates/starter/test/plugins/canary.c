// RUN: %compile && %run %plugin
//
// The other tests run only where this one has: on a device that the plugin can launch a kernel on.

#include "kernels.h"
#include "offload.h"

int main(int argc, char **argv) {
  offload_device *device = argc == 2 ? offload_open(argv[1], 0) : NULL;
  if (!device)
    return 1;
  int value = 42;
  int *there = offload_alloc(device, sizeof value);
  struct sum_arguments arguments = {there, 1, 1, 0};
  void *arguments_there = offload_alloc(device, sizeof arguments);
  return !there || !arguments_there || offload_copy_to(device, there, &value, sizeof value) ||
         offload_copy_to(device, arguments_there, &arguments, sizeof arguments) ||
         offload_launch(device, "sum", 1, arguments_there) ||
         offload_copy_from(device, &arguments, arguments_there, sizeof arguments) ||
         arguments.total != value;
}
