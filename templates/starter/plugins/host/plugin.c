/* The CPU as a device. Its kernels are a shared library. */
#include "plugin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void *kernels;

static int count(void) { return 1; }

static const char *name(int device) {
  (void)device;
  return "CPU";
}

static int load(int device, const char *path) {
  (void)device;
  kernels = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return kernels ? 0 : -1;
}

static void *alloc(int device, size_t size) {
  (void)device;
  return malloc(size);
}

static void release(int device, void *memory) {
  (void)device;
  free(memory);
}

static int copy(int device, void *to, const void *from, size_t size) {
  (void)device;
  memcpy(to, from, size);
  return 0;
}

static int launch(int device, const char *kernel, unsigned threads, void *argument) {
  (void)device;
  void (*entry)(void *, unsigned);
  *(void **)&entry = dlsym(kernels, kernel);
  for (unsigned thread = 0; entry && thread < threads; thread++)
    entry(argument, thread);
  return entry ? 0 : -1;
}

const struct offload_plugin offload_plugin = {
    "libkernels-host.so", count, name, load, alloc, release, copy, copy, launch};
