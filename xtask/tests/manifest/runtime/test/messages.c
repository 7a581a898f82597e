// RUN: %compile-and-run | grep 'out of memory'
#include <mini.h>

int main(void) { mini_report(); }
