#include "sim/trace/static_runtime.h"

#include "sim/base/elf_sections.h"

#include <string.h>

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
    Span symbols = elf_section((Span){file, size}, ".dynstr");
    if (header.e_type == ET_REL || (symbols.size && !contains(symbols, "dlvsym")))
        return false;
    Span constants = elf_section((Span){file, size}, ".rodata");
    return contains(constants, "cuGetExportTable") && contains(constants, "libcuda.so.1") &&
           contains(constants, "CUDA driver version is insufficient");
}
