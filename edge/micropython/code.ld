/* Code and constants in one run of bytes, which works wherever MicroPython's heap puts it. */
SECTIONS {
    .text BASE : {
        KEEP(*(.text.mp_*))
        *(.text*)
        KEEP(*(.rodata.mp_*))
        *(.rodata*)
        . = ALIGN(8);
    }
    .writable : { *(.data* .bss* .got* COMMON) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
ASSERT(SIZEOF(.writable) == 0, "MicroPython's machine code cannot have variables or tables of pointers")
