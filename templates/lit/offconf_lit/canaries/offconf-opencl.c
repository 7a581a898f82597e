// RUN: %canary > %t.log
// RUN: FileCheck %s < %t.log
// CHECK: the kernel gave 42
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

static cl_device_id find_device(const char *wanted) {
  cl_device_type type = strstr(wanted, "GPU")   ? CL_DEVICE_TYPE_GPU
                        : strstr(wanted, "CPU") ? CL_DEVICE_TYPE_CPU
                                                : CL_DEVICE_TYPE_ACCELERATOR;
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_device_id device;
  cl_uint count = 0;
  clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
  for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
    if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
      return device;
  return NULL;
}

int main(void) {
  const char *wanted = getenv("CL_DEVICE_TYPE");
  cl_device_id device = wanted ? find_device(wanted) : NULL;
  if (!device) {
    fprintf(stderr, "canary: no device: no OpenCL platform has a %s\n", wanted ? wanted : "device");
    return 1;
  }
  // Each call fails cleanly on the null handle that an earlier failure leaves.
  const char *source = "kernel void answer(global int *out) { *out = 42; }";
  int value = 0;
  size_t one = 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  cl_int status = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "answer", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof value, NULL, NULL);
  if (status || (status = clSetKernelArg(kernel, 0, sizeof buffer, &buffer)) ||
      (status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL)) ||
      (status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL))) {
    fprintf(stderr, "canary: OpenCL error %d\n", status);
    return 1;
  }
  printf("the kernel gave %d\n", value);
  return 0;
}
