// Kernel entry points. This file is CUDA on NVIDIA and HIP on AMD, and needs no vendor header.
#include "device.h"

#ifdef __AMDGCN__
#define THREAD __builtin_amdgcn_workitem_id_x()
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#endif

extern "C" __attribute__((global)) void sum(sum_arguments *arguments) {
  sum_thread(arguments, THREAD);
}
