#include <cuda.h>

#include "plugin.h"

ENTRY(TARGET_NAME) { return common_init(cuInit(0)); }
