/* A compilation unit that only says where jit_announce.c puts its code, to link into that program. */
    .section .debug_abbrev,"",%progbits
.Labbreviations:
    .byte 1, 0x11, 1, 0x03, 0x08, 0, 0                        /* compile_unit: name */
    .byte 2, 0x2e, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x01, 0, 0 /* subprogram: name, low_pc, high_pc */
    .byte 0

    .section .debug_info,"",%progbits
    .4byte .Lend - .Lstart
.Lstart:
    .2byte 2
    .4byte .Labbreviations
    .byte 8
    .byte 1
    .asciz "generated"
    .byte 2
    .asciz "described_kernel"
    .8byte 0x70000000, 0x70000010
    .byte 0
.Lend:

    .section .note.GNU-stack,"",%progbits
