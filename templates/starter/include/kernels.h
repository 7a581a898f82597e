/* The arguments of each kernel, shared by host and device code. */
#ifndef KERNELS_H
#define KERNELS_H

/* Kernel "sum" adds `count` values to `total`. `threads` is the size of the launch. */
struct sum_arguments {
  const int *values;
  unsigned count;
  unsigned threads;
  int total;
};

#endif
