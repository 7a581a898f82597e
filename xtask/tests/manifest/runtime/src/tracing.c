#include <stdio.h>

void trace(void) { puts("tracing"); }
