/* What the runtime asks of a plugin. Functions that return int give 0 or the driver's error code. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stddef.h>

enum { MOST_DEVICES = 64 };

struct offload_plugin {
  /* A glob for the kernel files that this plugin may be able to load. */
  const char *images;
  /* Starts the driver. The rest is called only for a device below this count. */
  int (*count)(void);
  const char *(*name)(int device);
  /* Fails if the file was built for another architecture. */
  int (*load)(int device, const char *path);
  void *(*alloc)(int device, size_t size);
  void (*free)(int device, void *memory);
  int (*copy_to)(int device, void *to, const void *from, size_t size);
  int (*copy_from)(int device, void *to, const void *from, size_t size);
  int (*launch)(int device, const char *kernel, unsigned threads, void *argument);
};

extern __attribute__((visibility("default"))) const struct offload_plugin offload_plugin;

/* Returns a driver call's error code from the enclosing function. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    int status = (call);                                                                           \
    if (status != 0)                                                                               \
      return status;                                                                               \
  } while (0)

#endif
