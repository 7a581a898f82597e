#define MAGIC 42
  .section .rodata
  .globl magic
  .balign 4
magic:
  .long MAGIC
  .section .note.GNU-stack, "", %progbits
