/* Lists the devices of each plugin that was built. */
#include "offload.h"

#include <stdio.h>

static const char *const plugins[] = {
#ifdef HAVE_PLUGIN_host
    "host",
#endif
#ifdef HAVE_PLUGIN_cuda
    "cuda",
#endif
#ifdef HAVE_PLUGIN_amdgpu
    "amdgpu",
#endif
    NULL};

int main(void) {
  for (size_t i = 0; plugins[i]; i++) {
    int count = offload_device_count(plugins[i]);
    if (count == 0)
      printf("%s: no devices\n", plugins[i]);
    for (int device = 0; device < count; device++)
      printf("%s %d: %s\n", plugins[i], device, offload_device_name(plugins[i], device));
  }
  return 0;
}
