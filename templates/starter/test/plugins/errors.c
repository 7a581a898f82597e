// RUN: %compile && %run %plugin 2>&1 | FileCheck %s
//
// A device or a kernel that does not exist is reported, and is no crash.

#include "offload.h"

int main(int argc, char **argv) {
  if (argc != 2)
    return 1;
  // CHECK: there is no {{.*}} device {{[0-9]+}}
  if (offload_open(argv[1], offload_device_count(argv[1])))
    return 1;

  offload_device *device = offload_open(argv[1], 0);
  // CHECK: no_such_kernel failed
  if (!device || offload_launch(device, "no_such_kernel", 1, NULL) == 0)
    return 1;
  offload_close(device);
  return 0;
}
