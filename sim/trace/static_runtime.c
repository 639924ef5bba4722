#include "sim/trace/static_runtime.h"

#include <elf.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t size;
} Span;

// The result is empty unless all of it lies inside `whole`.
static Span part_of(Span whole, uint64_t offset, uint64_t size) {
    bool fits = offset <= whole.size && size <= whole.size - offset;
    return fits ? (Span){whole.bytes + offset, size} : (Span){whole.bytes, 0};
}

static Elf64_Shdr section_at(Span table, size_t index) {
    Elf64_Shdr section = {0};
    Span entry = part_of(table, index * sizeof section, sizeof section);
    memcpy(&section, entry.bytes, entry.size);
    return section;
}

static Span find_section(Span file, const Elf64_Ehdr *header, const char *wanted) {
    Span table = part_of(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    Elf64_Shdr section = section_at(table, header->e_shstrndx);
    Span names = part_of(file, section.sh_offset, section.sh_size);
    for (size_t i = 0; i < header->e_shnum; i++) {
        section = section_at(table, i);
        Span name = part_of(names, section.sh_name, strlen(wanted) + 1);
        if (name.size && memcmp(name.bytes, wanted, name.size) == 0)
            return part_of(file, section.sh_offset, section.sh_size);
    }
    return (Span){file.bytes, 0};
}

static bool contains(Span span, const char *text) {
    return memmem(span.bytes, span.size, text, strlen(text)) != NULL;
}

// Symbols may be stripped and device code may be absent, but the runtime's strings are always
// there. It imports dlvsym, which little else does, so most files' constants need not be searched.
bool has_static_runtime(const void *file, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(file, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, file, sizeof header);
    Span symbols = find_section((Span){file, size}, &header, ".dynstr");
    if (header.e_type == ET_REL || (symbols.size && !contains(symbols, "dlvsym")))
        return false;
    Span constants = find_section((Span){file, size}, &header, ".rodata");
    return contains(constants, "cuGetExportTable") && contains(constants, "libcuda.so.1") &&
           contains(constants, "CUDA driver version is insufficient");
}
