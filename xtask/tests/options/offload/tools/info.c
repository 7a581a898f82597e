#include <stdio.h>

#include "tiny.h"

int main(void) { return puts(tiny_describe()) < USES_TINY; }
