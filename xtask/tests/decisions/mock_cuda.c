/* A libcuda.so.1 whose answers come from the environment. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int setting(const char *name, int fallback) {
  const char *value = getenv(name);
  return value ? atoi(value) : fallback;
}

int cuInit(unsigned flags) {
  const char *fault = getenv("MOCK_FAULT");
  printf("a driver may print too");
  fflush(stdout);
  if (fault && !strcmp(fault, "hang")) sleep(600);
  if (fault && !strcmp(fault, "crash")) abort();
  if (fault && !strcmp(fault, "silent")) _exit(0);
  return setting("MOCK_STATUS", flags);
}

int cuDriverGetVersion(int *version) { return *version = setting("MOCK_CUDA", 12040), 0; }
int cuDeviceGetCount(int *count) { return *count = setting("MOCK_COUNT", 1), 0; }
int cuDeviceGet(int *device, int index) { return *device = index, 0; }

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Mock GPU");
  return device < 0;
}

int cuDeviceGetAttribute(int *value, int key, int device) {
  int number = setting("MOCK_SM", 90);
  return *value = key == 75 ? number / 10 : number % 10, device < 0;
}
