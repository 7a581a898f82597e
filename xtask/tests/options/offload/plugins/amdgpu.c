#include <hsa/hsa.h>

#include "plugin.h"

ENTRY(TARGET_NAME) { return common_init(hsa_init()); }
