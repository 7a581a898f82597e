#define NAME tiny_marker_as_c
.data
.globl NAME
NAME: .byte 1
.section .note.GNU-stack,"",%progbits
