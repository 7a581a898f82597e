/* The dlopen form: HSA, forwarded to its library at run time. */
#define LIBRARY "libhsa-runtime64.so.1"
#include "loader.h"

#include "api.h"

HSA_FUNCTIONS(FORWARD)

/* The one function without a result. A signal exists only once the library has loaded. */
void hsa_signal_store_screlease(hsa_signal_t signal, int64_t value) {
  void (*real)(hsa_signal_t, int64_t);
  *(void **)&real = vendor_symbol("hsa_signal_store_screlease");
  real(signal, value);
}
