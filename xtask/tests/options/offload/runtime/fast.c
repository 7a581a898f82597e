#if defined(FAST) && defined(__FAST_MATH__)
int tiny_fast(void) { return 1; }
#endif
