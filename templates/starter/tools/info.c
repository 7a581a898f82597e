/* Lists the devices of each plugin. */
#include "offload.h"

#include <stdio.h>

int main(void) {
  const char *plugins[] = {"host", "cuda", "amdgpu"};
  for (size_t i = 0; i < sizeof plugins / sizeof *plugins; i++) {
    int count = offload_device_count(plugins[i]);
    if (count == 0)
      printf("%s: no devices\n", plugins[i]);
    for (int device = 0; device < count; device++)
      printf("%s %d: %s\n", plugins[i], device, offload_device_name(plugins[i], device));
  }
  return 0;
}
