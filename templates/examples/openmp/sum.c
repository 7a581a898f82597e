// Adds up a million numbers in an OpenMP target region, and says where that ran.

#include <stdio.h>
#include <string.h>

#pragma omp begin declare target
static int is_gpu(void) {
#if defined(__NVPTX__) || defined(__AMDGPU__)
  return 1;
#else
  return 0;
#endif
}
#pragma omp end declare target

int main(int argc, char **argv) {
  const long count = 1000000;
  long sum = 0;
  int on_gpu = 0;

#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : on_gpu)
  for (long number = 1; number <= count; number++) {
    sum += number;
    on_gpu = is_gpu();
  }

  printf("the sum is %ld, computed on the %s\n", sum, on_gpu ? "GPU" : "host");
  int requires_gpu = argc > 1 && strcmp(argv[1], "--require-gpu") == 0;
  return sum != count * (count + 1) / 2 || (requires_gpu && !on_gpu);
}
