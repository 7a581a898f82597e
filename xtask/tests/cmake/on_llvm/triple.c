#include <llvm-c/TargetMachine.h>
#include <stdio.h>

int main(int count, char **words) {
  return count < 2 || puts(LLVMNormalizeTargetTriple(words[1])) < 0;
}
