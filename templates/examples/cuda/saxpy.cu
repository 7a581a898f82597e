// Computes y = a * x + y on the GPU, and checks the result.

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void saxpy(int count, float a, const float *x, float *y) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count)
    y[at] = a * x[at] + y[at];
}

static void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

int main() {
  const int count = 1 << 20, block = 256;
  const size_t bytes = count * sizeof(float);
  std::vector<float> x(count, 1), y(count, 2);

  float *device_x, *device_y;
  check(cudaMalloc(&device_x, bytes));
  check(cudaMalloc(&device_y, bytes));
  check(cudaMemcpy(device_x, x.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(device_y, y.data(), bytes, cudaMemcpyHostToDevice));
  saxpy<<<count / block, block>>>(count, 3, device_x, device_y);
  check(cudaGetLastError());
  check(cudaMemcpy(y.data(), device_y, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(device_x));
  check(cudaFree(device_y));

  int wrong = 0;
  for (float value : y)
    wrong += value != 5;
  std::printf("%d of %d values are wrong\n", wrong, count);
  return wrong != 0;
}
