.data
.globl tiny_marker
tiny_marker: .byte __STDC_HOSTED__
.section .note.GNU-stack,"",%progbits
