/* Kernel entry points for the host plugin, which passes the thread's number. */
#include "device.h"

void sum(void *arguments, unsigned thread) { sum_thread(arguments, thread); }
