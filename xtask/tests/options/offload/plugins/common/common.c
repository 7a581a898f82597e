#include <math.h>

#include "plugin.h"

int common_init(double x) { return (int)cos(x); }
