// A program may be linked with a vendor's library that it never calls. To let it start without
// running any of that library, it is given one that has only the same names.
#include "sim/preload/audit.h"

#include <stdlib.h>

enum { PAGE_BYTES = 1 << 16, VARIABLE_BYTES = 4096 };

// The fixed part of the file. The tables that write_file lists follow it.
typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[12];
} Preamble;

typedef struct {
    Elf64_Sym *symbols;
    Elf64_Word *hash;     // the two counts, a bucket for each symbol, and a link for each
    Elf64_Half *versions; // of the symbols
    size_t count;
    const VendorLibrary *library;
    const char *prefix;
} Exports;

static Elf64_Word sysv_hash(const char *name) {
    Elf64_Word hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

// A library may also export parts of the C++ library, which the rest of the program must go on
// using.
static bool is_own(const Exports *exports, const Elf64_Sym *symbol, Span names) {
    if (symbol->st_shndx == SHN_ABS || symbol->st_name >= names.size ||
        ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
        return false;
    const char *name = names.bytes + symbol->st_name;
    if (symbol->st_shndx == SHN_UNDEF || exports->prefix)
        return symbol->st_shndx == SHN_UNDEF && exports->prefix &&
               strstr(name, exports->prefix) == name;
    return *name != '_' || strcasestr(name, exports->library->name);
}

// A symbol that has no version of its own answers to all of the library's.
static void export(Exports *exports, Span table, Span names) {
    static char variable[VARIABLE_BYTES];
    Elf64_Word *buckets = exports->hash + 2;
    exports->hash[0] = exports->hash[1] = (Elf64_Word)exports->count;
    for (Elf64_Word i = 1; i < exports->count; i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, table.bytes + i * sizeof symbol, sizeof symbol);
        if (!is_own(exports, &symbol, names))
            continue;
        const char *name = names.bytes + symbol.st_name;
        bool is_data = ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT;
        exports->symbols[i] =
            (Elf64_Sym){symbol.st_name,
                        (unsigned char)ELF64_ST_INFO(STB_GLOBAL, is_data ? STT_OBJECT : STT_FUNC),
                        STV_DEFAULT,
                        SHN_ABS,
                        is_data ? (uintptr_t)variable : refusal_for(exports->library, name),
                        symbol.st_size};
        exports->versions[i] = VER_NDX_GLOBAL;
        Elf64_Word *bucket = &buckets[sysv_hash(name) % exports->count];
        buckets[exports->count + i] = *bucket;
        *bucket = i;
    }
}

// Those that say what the library is called and how many versions it has.
static Elf64_Dyn *copy_entries(Elf64_Dyn *next, Span dynamic) {
    static const Elf64_Sxword tags[] = {DT_SONAME, DT_VERDEFNUM};
    for (size_t i = 0; i < sizeof tags / sizeof tags[0]; i++) {
        for (size_t at = 0; at + sizeof *next <= dynamic.size; at += sizeof *next) {
            if (memcmp(dynamic.bytes + at, &tags[i], sizeof tags[i]) == 0) {
                memcpy(next++, dynamic.bytes + at, sizeof *next);
                break;
            }
        }
    }
    return next;
}

static bool write_file(FILE *out, Span original, const Exports *exports, Span names) {
    Span described = exports->prefix ? span_within(original, 0, 0) : original;
    Span definitions = elf_section(described, ".gnu.version_d");
    const struct {
        Elf64_Sxword tag;
        const void *bytes;
        size_t size;
    } tables[] = {
        {DT_SYMTAB, exports->symbols, exports->count * sizeof(Elf64_Sym)},
        {DT_HASH, exports->hash, (2 + 2 * exports->count) * sizeof(Elf64_Word)},
        {DT_VERDEF, definitions.bytes, definitions.size},
        {DT_VERSYM, exports->versions, definitions.size ? exports->count * sizeof(Elf64_Half) : 0},
        {DT_STRTAB, names.bytes, names.size}};
    Preamble start = {.dynamic = {{DT_SYMENT, {sizeof(Elf64_Sym)}},
                                  {DT_STRSZ, {names.size}},
                                  {DT_FLAGS_1, {DF_1_NODELETE}}}};
    Elf64_Dyn *next = copy_entries(start.dynamic + 3, elf_section(described, ".dynamic"));
    size_t size = sizeof start;
    for (size_t i = 0; i < sizeof tables / sizeof tables[0]; size += tables[i++].size) {
        if (tables[i].size)
            *next++ = (Elf64_Dyn){tables[i].tag, {size}};
    }
    memcpy(&start.header, original.bytes, sizeof start.header);
    start.header.e_entry = start.header.e_shoff = start.header.e_shnum = start.header.e_shstrndx =
        0;
    start.header.e_type = ET_DYN;
    start.header.e_phoff = offsetof(Preamble, segments);
    start.header.e_phnum = sizeof start.segments / sizeof start.segments[0];
    size_t at = offsetof(Preamble, dynamic);
    start.segments[0] = (Elf64_Phdr){PT_LOAD, PF_R | PF_W, 0, 0, 0, size, size, PAGE_BYTES};
    start.segments[1] =
        (Elf64_Phdr){PT_DYNAMIC,           PF_R | PF_W,        at, at, at, sizeof start.dynamic,
                     sizeof start.dynamic, sizeof(Elf64_Xword)};
    start.segments[2] = (Elf64_Phdr){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W};
    fwrite(&start, sizeof start, 1, out);
    for (size_t i = 0; i < sizeof tables / sizeof tables[0]; i++)
        fwrite(tables[i].bytes, 1, tables[i].size, out);
    return fflush(out) == 0 && !ferror(out);
}

bool write_empty_library(FILE *out, Span original, const VendorLibrary *library,
                         const char *prefix) {
    Span table = elf_section(original, ".dynsym");
    Span names = elf_section(original, ".dynstr");
    size_t count = table.size / sizeof(Elf64_Sym);
    if (!count || !names.size || names.bytes[names.size - 1])
        return false;
    Exports exports = {calloc(count, sizeof(Elf64_Sym)),
                       calloc(2 + 2 * count, sizeof(Elf64_Word)),
                       calloc(count, sizeof(Elf64_Half)),
                       count,
                       library,
                       prefix};
    bool has_room = exports.symbols && exports.hash && exports.versions;
    if (has_room)
        export(&exports, table, names);
    bool is_written = has_room && write_file(out, original, &exports, names);
    free(exports.symbols);
    free(exports.hash);
    free(exports.versions);
    return is_written;
}
