// Finding the sections of a 64-bit ELF file in memory, for code that may link only the C library.
#pragma once

#include <elf.h>
#include <stddef.h>

typedef struct {
    const char *bytes;
    size_t size;
} Span;

// The result is empty unless all of it lies inside `whole`.
Span span_within(Span whole, uint64_t offset, uint64_t size);
// The result is empty if there is no such section, or if the file is not ELF.
Span elf_section(Span file, const char *wanted);
