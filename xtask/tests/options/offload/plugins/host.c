#include <ffi.h>

#include "plugin.h"

ENTRY(TARGET_NAME) { return common_init(ffi_type_void.size); }
