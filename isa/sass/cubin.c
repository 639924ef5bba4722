#include "isa/sass/cubin.h"

#include "isa/sass/encoding.h"

#include <gelf.h>
#include <string.h>

enum {
    SYMBOL_IS_KERNEL = 0x10,
    CUDA_OBJECT = 13,
    FORMAT_WITH_PAYLOAD = 4,
    MOST_PARAMETERS = 1 << 15
};

// Records of the .nv.info sections.
enum {
    INFO_MAX_THREADS = 0x05,
    INFO_PARAMETER_BANK = 0x0a,
    INFO_EXTERNALS = 0x0f,
    INFO_BLOCK = 0x10,
    INFO_FRAME_BYTES = 0x11,
    INFO_STACK_BYTES = 0x12,
    INFO_PARAMETER = 0x17,
    INFO_REGISTERS = 0x2f,
    INFO_JUMP_TARGETS = 0x34,
    INFO_CLUSTER = 0x3d,
    INFO_NEEDS_CLUSTER = 0x3e,
    INFO_MAX_CLUSTER_BLOCKS = 0x3f,
    INFO_USES_RESERVED_SHARED = 0x41,
    INFO_LARGE_PARAMETER = 0x45,
    INFO_BARRIERS = 0x4c,
    INFO_BLOCKS_ARE_CLUSTERS = 0x5b,
};

// A record's two bytes are the length of its payload, or else are the payload.
static bool next_info(ByteReader *reader, unsigned *id, ByteReader *payload) {
    unsigned format = get_byte(reader);
    *id = get_byte(reader);
    *payload = get_slice(reader, format == FORMAT_WITH_PAYLOAD ? get_fixed(reader, 2) : 2);
    return !reader->bad;
}

static ByteReader contents_of(const CubinSection *section) {
    return section && section->data ? (ByteReader){section->data, section->size, false}
                                    : (ByteReader){0};
}

static void read_function_attributes(Cubin *cubin) {
    ByteReader reader = contents_of(cubin_section(cubin, ".nv.info", ""));
    ByteReader payload;
    for (unsigned id = 0; next_info(&reader, &id, &payload);) {
        uint64_t symbol = get_fixed(&payload, 4);
        uint32_t value = (uint32_t)get_fixed(&payload, 4);
        if (payload.bad || symbol >= cubin->symbols.count)
            continue;
        CubinSymbol *function = &cubin->symbols.items[symbol];
        if (id == INFO_REGISTERS)
            function->registers = value;
        // With recursion the depth is unknown, and written as -1.
        if ((id == INFO_FRAME_BYTES || id == INFO_STACK_BYTES) && value != UINT32_MAX)
            function->stack_bytes = (uint32_t)max_u64(function->stack_bytes, value);
    }
}

static void add_parameter(KernelAttributes *attributes, unsigned id, ByteReader payload) {
    get_fixed(&payload, 4);
    uint64_t ordinal = get_fixed(&payload, 2) % MOST_PARAMETERS;
    Parameter parameter = {.offset = (uint32_t)get_fixed(&payload, 2)};
    parameter.size =
        (uint32_t)(id == INFO_PARAMETER ? get_fixed(&payload, 4) >> 18 : get_fixed(&payload, 2));
    while (attributes->parameters.count <= ordinal)
        ARRAY_PUSH(&attributes->parameters, (Parameter){0});
    attributes->parameters.items[ordinal] = parameter;
    attributes->parameter_bytes =
        (uint32_t)max_u64(attributes->parameter_bytes, parameter.offset + parameter.size);
}

static void add_externals(KernelAttributes *attributes, const Cubin *cubin, ByteReader payload) {
    while (payload.left && !payload.bad) {
        uint32_t symbol = (uint32_t)get_fixed(&payload, 4);
        if (symbol < cubin->symbols.count)
            ARRAY_PUSH(&attributes->externals, symbol);
    }
}

static void get_three(ByteReader payload, uint32_t *sizes) {
    for (int axis = 0; axis < 3; axis++)
        sizes[axis] = (uint32_t)get_fixed(&payload, 4);
}

static void add_attribute(KernelAttributes *attributes, const Cubin *cubin, unsigned id,
                          ByteReader payload) {
    uint32_t sizes[3];
    switch (id) {
    case INFO_PARAMETER:
    case INFO_LARGE_PARAMETER:
        add_parameter(attributes, id, payload);
        break;
    case INFO_PARAMETER_BANK:
        get_fixed(&payload, 4);
        attributes->parameter_base = (uint32_t)get_fixed(&payload, 2);
        break;
    case INFO_EXTERNALS:
        add_externals(attributes, cubin, payload);
        break;
    case INFO_BLOCK:
    case INFO_CLUSTER:
        get_three(payload, id == INFO_BLOCK ? attributes->block : attributes->cluster);
        break;
    case INFO_MAX_THREADS:
        get_three(payload, sizes);
        attributes->max_threads = sizes[0] * sizes[1] * sizes[2];
        break;
    case INFO_MAX_CLUSTER_BLOCKS:
        attributes->max_cluster_blocks = (uint32_t)get_fixed(&payload, 4);
        break;
    case INFO_BARRIERS:
        attributes->barriers = get_byte(&payload);
        break;
    default:
        attributes->needs_cluster |= id == INFO_NEEDS_CLUSTER;
        attributes->blocks_are_clusters |= id == INFO_BLOCKS_ARE_CLUSTERS;
        attributes->uses_reserved_shared |= id == INFO_USES_RESERVED_SHARED;
    }
}

KernelAttributes cubin_kernel_attributes(const Cubin *cubin, const char *kernel) {
    // Older cubins count the barriers in the flags of the code's section.
    const CubinSection *code = cubin_section(cubin, ".text.", kernel);
    KernelAttributes attributes = {.barriers = code ? code->flags >> 20 & 0x1f : 0};
    ByteReader reader = contents_of(cubin_section(cubin, ".nv.info.", kernel));
    ByteReader payload;
    for (unsigned id = 0; next_info(&reader, &id, &payload);)
        add_attribute(&attributes, cubin, id, payload);
    return attributes;
}

void kernel_attributes_free(KernelAttributes *attributes) {
    free(attributes->parameters.items);
    free(attributes->externals.items);
}

static void add_jump_targets(JumpTargets *targets, ByteReader *payload) {
    size_t first = targets->count;
    uint32_t from = (uint32_t)get_fixed(payload, 4);
    get_fixed(payload, 4);
    for (uint64_t left = get_fixed(payload, 4); left && !payload->bad; left--) {
        JumpTarget target = {from, (uint32_t)get_fixed(payload, 4)};
        size_t same = first;
        while (same < targets->count && targets->items[same].to != target.to)
            same++;
        if (same == targets->count && !payload->bad)
            ARRAY_PUSH(targets, target);
    }
}

JumpTargets cubin_jump_targets(const Cubin *cubin, uint32_t section) {
    JumpTargets targets = {0};
    const char *function = cubin->sections.items[section].name + strlen(".text.");
    ByteReader reader = contents_of(cubin_section(cubin, ".nv.info.", function));
    ByteReader payload;
    for (unsigned id = 0; next_info(&reader, &id, &payload);) {
        while (id == INFO_JUMP_TARGETS && payload.left && !payload.bad)
            add_jump_targets(&targets, &payload);
    }
    return targets;
}

static bool read_symbols(Cubin *cubin, Elf *elf, Elf_Data *data, const GElf_Shdr *header) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if (!name)
            return false;
        // The device runtime is linked in, but lanesim stands in for it and never runs its code.
        bool is_defined =
            symbol.st_shndx < cubin->sections.count && !starts_with(name, "__cudaCDP2");
        ARRAY_PUSH(
            &cubin->symbols,
            (CubinSymbol){.name = name,
                          .section = is_defined ? symbol.st_shndx : 0,
                          .value = symbol.st_value,
                          .size = symbol.st_size,
                          .is_function = type == STT_FUNC,
                          .is_kernel = type == STT_FUNC && (symbol.st_other & SYMBOL_IS_KERNEL),
                          .is_variable = type == STT_OBJECT || type == CUDA_OBJECT});
    }
    return true;
}

static bool read_relocations(Cubin *cubin, const CubinSection *table, const GElf_Shdr *header) {
    if (header->sh_info >= cubin->sections.count)
        return false;
    CubinSection *target = &cubin->sections.items[header->sh_info];
    for (ByteReader reader = contents_of(table); reader.left && !reader.bad;) {
        Relocation relocation = {.offset = get_fixed(&reader, 8)};
        relocation.type = (uint32_t)get_fixed(&reader, 4);
        relocation.symbol = (uint32_t)get_fixed(&reader, 4);
        relocation.addend = header->sh_type == SHT_RELA ? get_fixed(&reader, 8) : 0;
        if (reader.bad || relocation.symbol >= cubin->symbols.count ||
            relocation.offset >= target->size)
            return false;
        ARRAY_PUSH(&target->relocations, relocation);
    }
    return true;
}

static bool read_sections(Cubin *cubin, Elf *elf) {
    size_t names = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (size_t i = 0; gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        bool stored = header.sh_type != SHT_NOBITS && header.sh_offset <= cubin->image.count &&
                      header.sh_size <= cubin->image.count - header.sh_offset;
        if (!name)
            return false;
        ARRAY_PUSH(&cubin->sections,
                   (CubinSection){.name = name,
                                  .size = header.sh_size,
                                  .flags = header.sh_flags,
                                  .data = stored ? cubin->image.items + header.sh_offset : NULL});
    }
    bool sound = true;
    for (size_t i = 0; sound && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        if (header.sh_type == SHT_SYMTAB)
            sound = read_symbols(cubin, elf, elf_getdata(elf_getscn(elf, i), NULL), &header);
    }
    for (size_t i = 0;
         sound && i < cubin->sections.count && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA)
            sound = read_relocations(cubin, &cubin->sections.items[i], &header);
    }
    return sound;
}

bool cubin_read(Cubin *cubin, Place place, Error *error) {
    elf_version(EV_CURRENT);
    // Names point into the image, and so outlive libelf's handle.
    Elf *elf = elf_memory((char *)cubin->image.items, cubin->image.count);
    bool sound = elf && gelf_getclass(elf) == ELFCLASS64 && read_sections(cubin, elf);
    elf_end(elf);
    if (!sound)
        return FAIL(error, place, "the cubin for sm_%u is damaged", cubin->arch);
    read_function_attributes(cubin);
    return true;
}

void cubin_free(Cubin *cubin) {
    ARRAY_FOR_EACH(CubinSection, section, &cubin->sections)
        free(section->relocations.items);
    free(cubin->sections.items);
    free(cubin->symbols.items);
    bytes_free(&cubin->image);
}

const CubinSection *cubin_section(const Cubin *cubin, const char *prefix, const char *suffix) {
    ARRAY_FOR_EACH(const CubinSection, section, &cubin->sections) {
        if (starts_with(section->name, prefix) &&
            strcmp(section->name + strlen(prefix), suffix) == 0)
            return section;
    }
    return NULL;
}

uint64_t cubin_instruction_count(const Cubin *cubin, uint32_t section) {
    uint64_t size = cubin->sections.items[section].size;
    return sass_index_at(cubin->arch,
                         size - (is_before_volta(cubin->arch) ? size % PASCAL_GROUP_BYTES : 0));
}
