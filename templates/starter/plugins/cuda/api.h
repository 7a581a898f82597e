/* The part of the CUDA driver API that the plugin uses, for builds without cuda.h. */
#include <stddef.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct context *CUcontext;
typedef struct module *CUmodule;
typedef struct function *CUfunction;

/* The names without a suffix are the driver's old forms, with 32-bit sizes. */
#define cuMemAlloc cuMemAlloc_v2
#define cuMemFree cuMemFree_v2
#define cuMemcpyHtoD cuMemcpyHtoD_v2
#define cuMemcpyDtoH cuMemcpyDtoH_v2

#define CUDA_FUNCTIONS(X)                                                                          \
  X(CUresult, cuInit, (unsigned a), (a))                                                           \
  X(CUresult, cuDeviceGetCount, (int *a), (a))                                                     \
  X(CUresult, cuDeviceGet, (CUdevice *a, int b), (a, b))                                           \
  X(CUresult, cuDeviceGetName, (char *a, int b, CUdevice c), (a, b, c))                            \
  X(CUresult, cuDevicePrimaryCtxRetain, (CUcontext *a, CUdevice b), (a, b))                        \
  X(CUresult, cuCtxSetCurrent, (CUcontext a), (a))                                                 \
  X(CUresult, cuCtxSynchronize, (void), ())                                                        \
  X(CUresult, cuModuleLoad, (CUmodule *a, const char *b), (a, b))                                  \
  X(CUresult, cuModuleGetFunction, (CUfunction *a, CUmodule b, const char *c), (a, b, c))          \
  X(CUresult, cuMemAlloc, (CUdeviceptr *a, size_t b), (a, b))                                      \
  X(CUresult, cuMemFree, (CUdeviceptr a), (a))                                                     \
  X(CUresult, cuMemcpyHtoD, (CUdeviceptr a, const void *b, size_t c), (a, b, c))                   \
  X(CUresult, cuMemcpyDtoH, (void *a, CUdeviceptr b, size_t c), (a, b, c))                         \
  X(CUresult, cuLaunchKernel,                                                                      \
    (CUfunction a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f, unsigned g,         \
     unsigned h, void *i, void **j, void **k),                                                     \
    (a, b, c, d, e, f, g, h, i, j, k))

#define DECLARE(result, name, parameters, arguments) result name parameters;
CUDA_FUNCTIONS(DECLARE)
