#include <zlib.h>

#include "built.h"
#include "config.h"
#include "tiny.h"

#if __cplusplus != 201703L || !defined(__STRICT_ANSI__) || defined(__GXX_RTTI) || defined(USES_TINY)
#error the flags are wrong
#endif

const char *tiny_describe() { return zlibVersion() ? PREFIX " " TINY_VERSION " " BUILT_BY : ""; }

#ifdef TINY_DEBUG
extern "C" void tiny_debug() {}
#endif
