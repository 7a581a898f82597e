#include <cstdio>
#include <llvm-c/ErrorHandling.h>

int main(int, char **outputs) {
  LLVMResetFatalErrorHandler();
  std::fputs("extern const int jit;\n", std::fopen(outputs[1], "w"));
  std::fprintf(std::fopen(outputs[2], "w"), "const int jit = %d;\n", JIT);
}
