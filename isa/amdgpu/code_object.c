#include "isa/amdgpu/code_object.h"

#include <gelf.h>
#include <stdio.h>
#include <string.h>

enum { NOTE_METADATA = 32, RELOCATE_ABSOLUTE_64 = 3, RELOCATE_RELATIVE_64 = 13 };

#define MOST_LOADED_BYTES (UINT64_C(1) << 36)

typedef struct {
    CodeObject *object;
    Elf *elf;
    Place place;
    Error *error;
} Reading;

bool refuse_targets(const char *targets, Place place, Error *error) {
    return FAIL(error, place,
                "its code is for %s, and lanesim models gfx90a and gfx942; compile it with "
                "--offload-arch=gfx942 or gfx90a",
                targets);
}

static bool read_target(Reading *reading, unsigned machine) {
    static const struct {
        unsigned machine, arch;
    } targets[] = {{0x3f, ARCH_GFX90A}, {0x4c, ARCH_GFX942}, {0x2c, 0x900},  {0x2f, 0x906},
                   {0x30, 0x908},       {0x40, 0x940},       {0x4b, 0x941},  {0x4f, 0x950},
                   {0x36, 0x1030},      {0x41, 0x1100},      {0x48, 0x1200}, {0x4e, 0x1201}};
    Label name;
    snprintf(name.text, sizeof name.text, "AMDGPU processor 0x%x", machine);
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (targets[i].machine == machine) {
            reading->object->arch = targets[i].arch;
            snprintf(name.text, sizeof name.text, "gfx%x", targets[i].arch);
        }
    }
    return is_modelled_gfx(reading->object->arch) ||
           refuse_targets(name.text, reading->place, reading->error);
}

static bool read_segments(CodeObject *object, Elf *elf) {
    GElf_Phdr header;
    Bytes *loaded = &object->loaded;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        // A linker leaves a few pages between segments at most.
        if (header.p_offset > object->image.count ||
            header.p_filesz > object->image.count - header.p_offset ||
            header.p_filesz > header.p_memsz || header.p_memsz > MOST_LOADED_BYTES ||
            header.p_vaddr < object->loaded_size || header.p_vaddr - object->loaded_size > bit(24))
            return false;
        object->loaded_size = header.p_vaddr + header.p_memsz;
        while (header.p_filesz && loaded->count < header.p_vaddr)
            put_byte(loaded, 0);
        put_bytes(loaded, object->image.items + header.p_offset, header.p_filesz);
    }
    return loaded->count != 0;
}

static bool read_symbols(const Reading *reading, Elf_Data *data, const GElf_Shdr *header) {
    CodeObject *object = reading->object;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(reading->elf, header->sh_link, symbol.st_name);
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_OBJECT) || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_shndx >= SHN_LORESERVE)
            continue;
        if (!name || symbol.st_value > object->loaded_size ||
            symbol.st_size > object->loaded_size - symbol.st_value)
            return false;
        ARRAY_PUSH(&object->symbols,
                   (AmdSymbol){name, symbol.st_value, symbol.st_size, type == STT_FUNC});
    }
    return true;
}

static bool read_relocations(const Reading *reading, Elf_Data *data, const GElf_Shdr *header) {
    CodeObject *object = reading->object;
    Elf_Data *symbols = elf_getdata(elf_getscn(reading->elf, header->sh_link), NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        unsigned type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol = {0};
        if (type != RELOCATE_ABSOLUTE_64 && type != RELOCATE_RELATIVE_64)
            return FAIL(reading->error, reading->place, "relocations of type %u are not supported",
                        type);
        if (relocation.r_offset > object->loaded_size ||
            object->loaded_size - relocation.r_offset < sizeof(uint64_t) ||
            (type == RELOCATE_ABSOLUTE_64 &&
             !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol)))
            return false;
        if (type == RELOCATE_ABSOLUTE_64 && symbol.st_shndx == SHN_UNDEF)
            return FAIL(reading->error, reading->place,
                        "device code that uses another code object's symbols is not supported");
        ARRAY_PUSH(
            &object->relocations,
            (AmdRelocation){relocation.r_offset, symbol.st_value + (uint64_t)relocation.r_addend});
    }
    return true;
}

static bool read_notes(const Reading *reading, Elf_Data *data, const GElf_Shdr *header) {
    (void)header;
    GElf_Nhdr note;
    size_t name = 0;
    size_t contents = 0;
    for (size_t next = 0; (next = gelf_getnote(data, next, &note, &name, &contents));) {
        if (note.n_type == NOTE_METADATA &&
            !read_kernel_metadata(reading->object, (const uint8_t *)data->d_buf + contents,
                                  note.n_descsz))
            return false;
    }
    return true;
}

static bool read_sections(const Reading *reading, unsigned type,
                          bool (*read)(const Reading *, Elf_Data *, const GElf_Shdr *)) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reading->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return false;
        Elf_Data *data = header.sh_type == type ? elf_getdata(section, NULL) : NULL;
        if (header.sh_type == type && (!data || !read(reading, data, &header)))
            return false;
    }
    return true;
}

bool code_object_read(CodeObject *object, Place place, Error *error) {
    elf_version(EV_CURRENT);
    // Names point into the image, and so outlive libelf's handle.
    Reading reading = {object, elf_memory((char *)object->image.items, object->image.count), place,
                       error};
    GElf_Ehdr header;
    bool sound = reading.elf && gelf_getehdr(reading.elf, &header) &&
                 header.e_machine == EM_AMDGPU && read_target(&reading, header.e_flags & 0xff) &&
                 read_segments(object, reading.elf) &&
                 read_sections(&reading, SHT_SYMTAB, read_symbols) &&
                 (object->symbols.count || read_sections(&reading, SHT_DYNSYM, read_symbols)) &&
                 read_sections(&reading, SHT_RELA, read_relocations) &&
                 read_sections(&reading, SHT_NOTE, read_notes);
    elf_end(reading.elf);
    return sound || FAIL(error, place, "the code object is damaged, or is not one for AMDGPU");
}

void code_object_free(CodeObject *object) {
    ARRAY_FOR_EACH(AmdKernel, kernel, &object->kernels) {
        free(kernel->name);
        free(kernel->parameters.items);
    }
    free(object->kernels.items);
    free(object->relocations.items);
    free(object->symbols.items);
    bytes_free(&object->loaded);
    bytes_free(&object->image);
}

const AmdSymbol *code_object_symbol(const CodeObject *object, const char *name) {
    ARRAY_FOR_EACH(const AmdSymbol, symbol, &object->symbols) {
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    }
    return NULL;
}
