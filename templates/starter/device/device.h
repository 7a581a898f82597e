/* Device code. offconf defines the OFFCONF_ macros for each GPU architecture. */
#ifndef DEVICE_H
#define DEVICE_H

#include "kernels.h"

#ifdef OFFCONF_WAVEFRONT_SIZE
#define WARP_SIZE OFFCONF_WAVEFRONT_SIZE
/* All lanes of a warp must reach such a call together, so the optimiser may not move it. */
#define CONVERGENT __attribute__((convergent))
#else
/* The host runs its threads one after another, as warps of one lane. */
#define WARP_SIZE 1
#define CONVERGENT
#endif

#ifdef __cplusplus
#define DEVICE extern "C" __attribute__((device)) CONVERGENT
#else
#define DEVICE CONVERGENT
#endif

#if OFFCONF_LANE_MASK_BITS == 64
typedef unsigned long long lane_mask;
#else
typedef unsigned lane_mask;
#endif

/* Lane 0 gets the sum of `value` over the lanes in `active`, which are the lowest ones. */
DEVICE int warp_sum(lane_mask active, unsigned lane, int value);

/* One thread's part of kernel "sum". */
DEVICE void sum_thread(struct sum_arguments *arguments, unsigned thread);

#endif
