// RUN: %compile-and-run | grep CPU
#include <mini.h>

int main(void) { mini_report(); }
