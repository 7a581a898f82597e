#include <stdio.h>

int main(int count, char **args) {
  FILE *source = count == 2 ? fopen(args[1], "w") : NULL;
  if (!source) return 1;
  fputs("const int tiny_table[] = {1, 2, 3};\n", source);
  puts("extern const int tiny_table[];");
  return fclose(source);
}
