#include "messages.inc"
#include "table.h"

int tiny_devices[MAX_DEVICES];
int tiny_first(void) { return tiny_table[0]; }
#ifdef FAST
#error FAST is for one file
#endif
