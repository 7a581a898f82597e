#pragma once
#include <mini_config.h>

/* Prints what each part of the build contributed. */
void mini_report(void);
