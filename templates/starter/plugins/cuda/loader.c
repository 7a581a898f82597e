/* The dlopen form: the driver API, forwarded to libcuda at run time. */
#define LIBRARY "libcuda.so.1"
#include "loader.h"

#include "api.h"

CUDA_FUNCTIONS(FORWARD)
