/* A sum across the lanes of a warp. */
#include "device.h"

/* The value that lane `lane + offset` passed. */
static CONVERGENT int shuffle_down(lane_mask active, unsigned lane, int value, unsigned offset) {
  (void)active, (void)lane, (void)offset;
#if defined(__AMDGCN__)
  return __builtin_amdgcn_ds_bpermute((lane + offset) * 4, value);
#elif OFFCONF_PTX_VERSION >= 60
  return __nvvm_shfl_sync_down_i32(active, value, offset, WARP_SIZE - 1);
#elif defined(__NVPTX__)
  return __nvvm_shfl_down_i32(value, offset, WARP_SIZE - 1);
#else
  return value;
#endif
}

int warp_sum(lane_mask active, unsigned lane, int value) {
  for (unsigned offset = WARP_SIZE / 2; offset > 0; offset /= 2) {
    int other = shuffle_down(active, lane, value, offset);
    if (lane + offset < WARP_SIZE && (active >> (lane + offset) & 1))
      value += other;
  }
  return value;
}
