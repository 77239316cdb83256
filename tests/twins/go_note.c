/* The note by which Go's linker marks a program. */
__asm__(".pushsection .note.go.buildid,\"a\",%note\n.balign 4\n.long 4, 4, 4\n.ascii "
        "\"Go\\0\\0test\"\n.popsection");
