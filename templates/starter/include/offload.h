/* A small offload runtime. Functions that return int give 0 on success, or say why not on stderr. */
#ifndef OFFLOAD_H
#define OFFLOAD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct offload_device offload_device;

/* `plugin` is "host", "cuda" or "amdgpu". One that is missing or has no driver has no devices. */
int offload_device_count(const char *plugin);
const char *offload_device_name(const char *plugin, int index);

/* Opens a device and loads the kernels that were built for it. NULL on failure. */
offload_device *offload_open(const char *plugin, int index);
void offload_close(offload_device *device);

void *offload_alloc(offload_device *device, size_t size);
void offload_free(offload_device *device, void *memory);
int offload_copy_to(offload_device *device, void *to, const void *from, size_t size);
int offload_copy_from(offload_device *device, void *to, const void *from, size_t size);

/* Runs one block of `threads` threads and waits. A kernel takes one pointer to device memory. */
int offload_launch(offload_device *device, const char *kernel, unsigned threads, void *argument);

#ifdef __cplusplus
}
#endif

#endif
