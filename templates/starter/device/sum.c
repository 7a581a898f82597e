/* Kernel "sum": each thread adds its share, each warp reduces, and one lane a warp publishes. */
#include "device.h"

void sum_thread(struct sum_arguments *arguments, unsigned thread) {
  int share = 0;
  for (unsigned i = thread; i < arguments->count; i += arguments->threads)
    share += arguments->values[i];

  /* The last warp of a launch may be partly empty. */
  unsigned lane = thread % WARP_SIZE;
  unsigned remaining = arguments->threads - (thread - lane);
  unsigned lanes = remaining < WARP_SIZE ? remaining : WARP_SIZE;
  lane_mask active = ~(lane_mask)0 >> (sizeof(lane_mask) * 8 - lanes);

  int total = warp_sum(active, lane, share);
  if (lane == 0)
    __atomic_fetch_add(&arguments->total, total, __ATOMIC_RELAXED);
}
