#include <stamp.h>
#include <stdio.h>

int main(void) {
#ifdef EARLY
  printf("early");
#endif
  printf(" fast=%d", FAST);
#ifdef EXTRA
  printf(" extra");
#endif
#ifdef LAUNCHED
  printf(" launched");
#endif
#ifdef __OPTIMIZE__
  printf(" optimized");
#endif
#ifndef NDEBUG
  printf(" asserts");
#endif
}
