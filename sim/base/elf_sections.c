#include "sim/base/elf_sections.h"

#include <stdbool.h>
#include <string.h>

Span span_within(Span whole, uint64_t offset, uint64_t size) {
    bool fits = offset <= whole.size && size <= whole.size - offset;
    return fits ? (Span){whole.bytes + offset, size} : (Span){whole.bytes, 0};
}

static Elf64_Shdr section_at(Span table, size_t index) {
    Elf64_Shdr section = {0};
    Span entry = span_within(table, index * sizeof section, sizeof section);
    memcpy(&section, entry.bytes, entry.size);
    return section;
}

Span elf_section(Span file, const char *wanted) {
    Elf64_Ehdr header;
    if (file.size < sizeof header || memcmp(file.bytes, ELFMAG, SELFMAG) != 0)
        return (Span){file.bytes, 0};
    memcpy(&header, file.bytes, sizeof header);
    Span table = span_within(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    Elf64_Shdr section = section_at(table, header.e_shstrndx);
    Span names = span_within(file, section.sh_offset, section.sh_size);
    for (size_t i = 0; i < header.e_shnum; i++) {
        section = section_at(table, i);
        Span name = span_within(names, section.sh_name, strlen(wanted) + 1);
        if (name.size && memcmp(name.bytes, wanted, name.size) == 0)
            return span_within(file, section.sh_offset, section.sh_size);
    }
    return (Span){file.bytes, 0};
}
