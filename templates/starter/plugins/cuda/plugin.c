/* NVIDIA GPUs through the CUDA driver API. The driver compiles the kernels from PTX. */
#include "plugin.h"

#include <stdint.h>

/* A node can have the driver's library without the toolkit's header. */
#if !defined(OFFCONF_DLOPEN) && __has_include(<cuda.h>)
#include <cuda.h>
#else
#include "api.h"
#endif

static struct {
  CUcontext context;
  CUmodule kernels;
  char name[128];
} devices[MOST_DEVICES];

static int enter(int device) {
  if (!devices[device].context) {
    CUdevice handle;
    TRY(cuDeviceGet(&handle, device));
    TRY(cuDevicePrimaryCtxRetain(&devices[device].context, handle));
  }
  return cuCtxSetCurrent(devices[device].context);
}

static int count(void) {
  int found = 0;
  if (cuInit(0) != 0 || cuDeviceGetCount(&found) != 0)
    return 0;
  return found < MOST_DEVICES ? found : MOST_DEVICES;
}

static const char *name(int device) {
  CUdevice handle;
  if (cuDeviceGet(&handle, device) == 0)
    cuDeviceGetName(devices[device].name, sizeof devices[device].name, handle);
  return devices[device].name;
}

static int load(int device, const char *path) {
  TRY(enter(device));
  return cuModuleLoad(&devices[device].kernels, path);
}

static void *alloc(int device, size_t size) {
  CUdeviceptr memory;
  return enter(device) == 0 && cuMemAlloc(&memory, size) == 0 ? (void *)(uintptr_t)memory : NULL;
}

static void release(int device, void *memory) {
  if (enter(device) == 0)
    cuMemFree((uintptr_t)memory);
}

static int copy_to(int device, void *to, const void *from, size_t size) {
  TRY(enter(device));
  return cuMemcpyHtoD((uintptr_t)to, from, size);
}

static int copy_from(int device, void *to, const void *from, size_t size) {
  TRY(enter(device));
  return cuMemcpyDtoH(to, (uintptr_t)from, size);
}

static int launch(int device, const char *kernel, unsigned threads, void *argument) {
  CUfunction function;
  void *arguments[] = {&argument};
  TRY(enter(device));
  TRY(cuModuleGetFunction(&function, devices[device].kernels, kernel));
  TRY(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL));
  return cuCtxSynchronize();
}

const struct offload_plugin offload_plugin = {
    "libkernels-sm_*.ptx", count, name, load, alloc, release, copy_to, copy_from, launch};
