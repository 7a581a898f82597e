// Computes y = a * x + y on the GPU, and checks the result.

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void saxpy(int count, float a, const float *x, float *y) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count)
    y[at] = a * x[at] + y[at];
}

static void check(hipError_t status) {
  if (status != hipSuccess) {
    std::fprintf(stderr, "error: %s\n", hipGetErrorString(status));
    std::exit(1);
  }
}

int main() {
  const int count = 1 << 20, block = 256;
  const size_t bytes = count * sizeof(float);
  std::vector<float> x(count, 1), y(count, 2);

  float *device_x, *device_y;
  check(hipMalloc(&device_x, bytes));
  check(hipMalloc(&device_y, bytes));
  check(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
  check(hipMemcpy(device_y, y.data(), bytes, hipMemcpyHostToDevice));
  saxpy<<<count / block, block>>>(count, 3, device_x, device_y);
  check(hipGetLastError());
  check(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
  check(hipFree(device_x));
  check(hipFree(device_y));

  int wrong = 0;
  for (float value : y)
    wrong += value != 5;
  std::printf("%d of %d values are wrong\n", wrong, count);
  return wrong != 0;
}
