#include <mini.h>
#include <stdio.h>

int main(void) {
  puts(MINI_GREETING " " MINI_VERSION);
  mini_report();
}
