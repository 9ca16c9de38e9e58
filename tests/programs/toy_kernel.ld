/* As on arm64, a head lies between _text and _stext. */
SECTIONS
{
    . = 0xffffffff81000000;
    .head : { _text = .; LONG(0); . = 0x10000; }
    .text : { _stext = .; *(.text) *(.text.*) _etext = .; }
    .notes : { *(.note.gnu.build-id) }
    .bss : { *(.bss) }
}
