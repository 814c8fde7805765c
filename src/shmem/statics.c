#include "shmem/statics.h"

#include "shmem/shortcuts.h"

#include <link.h>

/* The executable as it was loaded. Each PE has it at another address, with the same layout. */
static struct {
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t count;
} program;

/* The executable is the first object to be listed. */
static int note_program(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    program.base = object->dlpi_addr;
    program.segments = object->dlpi_phdr;
    program.count = object->dlpi_phnum;
    return 1;
}

static bool contains(const ElfW(Phdr) * segment, uintptr_t place) {
    return place - segment->p_vaddr < segment->p_memsz;
}

/* The loader takes the right to write from the start of a segment, once it has relocated that. */
static uintptr_t first_writable(const ElfW(Phdr) * segment) {
    for (size_t i = 0; i < program.count; i++) {
        const ElfW(Phdr) *const sealed = &program.segments[i];
        if (sealed->p_type == PT_GNU_RELRO && contains(segment, sealed->p_vaddr)) {
            return sealed->p_vaddr + sealed->p_memsz;
        }
    }
    return segment->p_vaddr;
}

void cm_shmem_statics_open(const char *call) {
    dl_iterate_phdr(note_program, NULL);
    for (size_t i = 0; i < program.count; i++) {
        const ElfW(Phdr) *const segment = &program.segments[i];
        const uintptr_t start = first_writable(segment);
        const uintptr_t end = segment->p_vaddr + segment->p_memsz;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) != 0 && start < end) {
            void *const variables = (void *)(program.base + start);
            if (communication_expose_symmetric(variables, end - start, call, 0) == NULL) {
                cm_shmem_fail(call, "cannot make the program's variables symmetric");
            }
            cm_shmem_shortcut_take(variables);
        }
    }
}

bool cm_shmem_is_constant(const void *address) {
    for (size_t i = 0; i < program.count; i++) {
        const ElfW(Phdr) *const segment = &program.segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) == 0 &&
            contains(segment, (uintptr_t)address - program.base)) {
            return true;
        }
    }
    return false;
}
