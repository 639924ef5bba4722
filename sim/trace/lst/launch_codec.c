#include "sim/trace/lst/launch_codec.h"

#include <string.h>

enum {
    UNTIMED = 1 << 0,
    CONTROL_BITS = 1 << 1,
    MASKS_INFERRED = 1 << 2,
    EXCERPT = 1 << 3,
    ACCESS_LOGS = 1 << 4,
    SOURCE_NAME = 1 << 5,
    CACHE_HINTS = 1 << 6,
    BUSY_SMS = 1 << 7,
    LAUNCH_FLAGS = 255
};
enum {
    MAX_NOTES = 1000,
    MAX_SCALAR_REGISTERS = 128,
    MAX_EXCERPT_SMS = 1024,
    MAX_OPERAND_REGISTERS = 255
};

static void put_dim3(Bytes *bytes, Dim3 size) {
    put_number(bytes, size.x);
    put_number(bytes, size.y);
    put_number(bytes, size.z);
}

static Dim3 get_dim3(ByteReader *reader, uint64_t largest_volume) {
    Dim3 size;
    size.x = (uint32_t)get_at_most(reader, UINT32_MAX);
    size.y = (uint32_t)get_at_most(reader, UINT32_MAX);
    size.z = (uint32_t)get_at_most(reader, UINT32_MAX);
    if (volume(size) == 0 || volume(size) > largest_volume)
        reader->bad = true;
    return size;
}

void encode_notes(const Notes *notes, Bytes *bytes) {
    size_t count = min_u64(notes->count, MAX_NOTES);
    put_number(bytes, count);
    for (size_t i = 0; i < count; i++)
        put_string(bytes, notes->items[i]);
}

void decode_notes(ByteReader *reader, Notes *notes) {
    for (uint64_t left = get_at_most(reader, MAX_NOTES); left && !reader->bad; left--) {
        char *note = get_string(reader);
        ARRAY_PUSH(notes, note);
    }
}

static void put_excerpt(Bytes *bytes, const Excerpt *excerpt) {
    put_number(bytes, excerpt->resident_blocks);
    ARRAY_FOR_EACH(const Placement, block, &excerpt->blocks) {
        put_number(bytes, block->sm);
        put_number(bytes, block->start + 1);
    }
    ARRAY_FOR_EACH(char *const, name, &excerpt->warp_names)
        put_string(bytes, *name);
}

static void get_excerpt(ByteReader *reader, Launch *launch) {
    Excerpt *excerpt = &launch->excerpt;
    excerpt->resident_blocks = (uint32_t)get_at_most(reader, UINT16_MAX);
    reader->bad |= volume(launch->cluster) > 1;
    while (excerpt->blocks.count < volume(launch->grid) && !reader->bad) {
        Placement block = {.sm = (uint32_t)get_at_most(reader, MAX_EXCERPT_SMS - 1)};
        block.start = get_at_most(reader, UINT32_MAX) - 1;
        excerpt->sms = (uint32_t)max_u64(excerpt->sms, block.sm + 1);
        ARRAY_PUSH(&excerpt->blocks, block);
    }
    while (!reader->bad &&
           excerpt->warp_names.count < excerpt->blocks.count * warps_per_block(launch))
        ARRAY_PUSH(&excerpt->warp_names, get_string(reader));
}

// Without its folder, which would mean nothing where the trace is sent. NULL if it is not known.
static const char *name_of_source(const Launch *launch) {
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->file)
            return basename(instruction->file);
    }
    return NULL;
}

static void put_hints(Bytes *bytes, const CacheHints *hints) {
    const AccessWindow *window = &hints->window;
    const uint64_t numbers[] = {hints->carveout, window->address, window->bytes,   window->share,
                                window->chosen,  window->others,  hints->set_aside};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_number(bytes, numbers[i]);
}

static void get_hints(ByteReader *reader, CacheHints *hints) {
    AccessWindow *window = &hints->window;
    hints->carveout = (uint32_t)get_at_most(reader, 101);
    window->address = get_number(reader);
    window->bytes = get_number(reader);
    window->share = (uint32_t)get_at_most(reader, WHOLE_WINDOW);
    window->chosen = (EvictionPriority)get_at_most(reader, EVICT_LAST);
    window->others = (EvictionPriority)get_at_most(reader, EVICT_LAST);
    hints->set_aside = get_at_most(reader, bit(48));
}

void encode_launch(const Launch *launch, LaunchParts parts, Bytes *bytes) {
    const char *source = name_of_source(launch);
    bool has_hints = launch->hints.carveout || launch->hints.window.bytes;
    put_string(bytes, launch->mangled);
    put_number(bytes, launch->id);
    put_number(bytes, isa_of(launch->arch));
    put_number(bytes, launch->arch);
    put_number(bytes, launch->lanes);
    put_dim3(bytes, launch->grid);
    put_dim3(bytes, launch->block);
    put_dim3(bytes, launch->cluster);
    put_number(bytes, launch->registers);
    put_number(bytes, launch->shared_bytes);
    put_number(bytes, launch->code_address);
    put_number(bytes,
               (launch->untimed ? UNTIMED : 0) | (launch->has_control_bits ? CONTROL_BITS : 0) |
                   (launch->active_masks_inferred ? MASKS_INFERRED : 0) |
                   (is_excerpt(launch) ? EXCERPT : 0) |
                   (launch->has_access_logs ? ACCESS_LOGS : 0) | (source ? SOURCE_NAME : 0) |
                   (has_hints ? CACHE_HINTS : 0) | (launch->excerpt.busy_in_engine ? BUSY_SMS : 0));
    put_number(bytes, launch->warp_instructions);
    put_number(bytes, launch->thread_instructions);
    encode_notes(&launch->notes, bytes);
    encode_notes(&launch->defects, bytes);
    BlobRef previous = {0};
    put_ref(bytes, parts.code, &previous);
    put_ref(bytes, parts.pages, &previous);
    if (isa_of(launch->arch) == ISA_AMDGPU)
        put_number(bytes, launch->scalar_registers);
    if (is_excerpt(launch))
        put_excerpt(bytes, &launch->excerpt);
    if (launch->excerpt.busy_in_engine)
        put_number(bytes, launch->excerpt.busy_in_engine);
    if (launch->has_access_logs) {
        put_number(bytes, launch->shared_first);
        put_number(bytes, launch->shared_end);
        put_ref(bytes, parts.patterns, &previous);
    }
    if (source)
        put_string(bytes, source);
    if (has_hints)
        put_hints(bytes, &launch->hints);
}

bool decode_launch(const Bytes *bytes, Launch *launch, LaunchParts *parts) {
    ByteReader reader = read_bytes(bytes);
    launch->mangled = get_string(&reader);
    launch->id = get_number(&reader);
    uint64_t isa = get_number(&reader);
    launch->arch = (unsigned)get_at_most(&reader, UINT16_MAX);
    launch->lanes = (unsigned)get_at_most(&reader, MAX_LANES);
    launch->grid = get_dim3(&reader, MAX_GRID_BLOCKS);
    launch->block = get_dim3(&reader, MAX_BLOCK_THREADS);
    launch->cluster = get_dim3(&reader, MAX_GRID_BLOCKS);
    reader.bad |= !clusters_fit_grid(launch->cluster, launch->grid);
    launch->registers = (uint32_t)get_at_most(&reader, MAX_KERNEL_REGISTERS);
    launch->shared_bytes = (uint32_t)get_at_most(&reader, MAX_SHARED_BYTES);
    launch->code_address = get_number(&reader);
    uint64_t flags = get_at_most(&reader, LAUNCH_FLAGS);
    launch->untimed = (flags & UNTIMED) != 0;
    launch->has_control_bits = (flags & CONTROL_BITS) != 0;
    launch->active_masks_inferred = (flags & MASKS_INFERRED) != 0;
    launch->warp_instructions = get_number(&reader);
    launch->thread_instructions = get_number(&reader);
    decode_notes(&reader, &launch->notes);
    decode_notes(&reader, &launch->defects);
    BlobRef previous = {0};
    parts->code = get_ref(&reader, &previous);
    parts->pages = get_ref(&reader, &previous);
    reader.bad |= isa != isa_of(launch->arch) || launch->lanes != lanes_of_arch(launch->arch);
    if (isa == ISA_AMDGPU)
        launch->scalar_registers = (uint32_t)get_at_most(&reader, MAX_SCALAR_REGISTERS);
    if (flags & EXCERPT)
        get_excerpt(&reader, launch);
    if (flags & BUSY_SMS)
        launch->excerpt.busy_in_engine = (uint32_t)get_at_most(&reader, MAX_EXCERPT_SMS);
    launch->has_access_logs = (flags & ACCESS_LOGS) != 0;
    if (launch->has_access_logs) {
        launch->shared_first = (uint32_t)get_at_most(&reader, MAX_SHARED_BYTES);
        launch->shared_end = (uint32_t)get_at_most(&reader, MAX_SHARED_BYTES);
    }
    parts->patterns = launch->has_access_logs ? get_ref(&reader, &previous) : (BlobRef){0};
    launch->source_name = flags & SOURCE_NAME ? get_string(&reader) : NULL;
    if (flags & CACHE_HINTS)
        get_hints(&reader, &launch->hints);
    return !reader.bad && !reader.left;
}

static void put_operands(Bytes *bytes, const Operands *operands) {
    put_number(bytes, operands->count);
    for (unsigned i = 0; i < operands->count; i++) {
        put_number(bytes, operands->items[i].file);
        put_number(bytes, operands->items[i].first);
        put_number(bytes, operands->items[i].count);
    }
}

static void get_operands(ByteReader *reader, Operands *operands) {
    operands->count = (uint8_t)get_at_most(reader, MAX_OPERANDS);
    for (unsigned i = 0; i < operands->count; i++) {
        Operand *operand = &operands->items[i];
        operand->file = (uint8_t)get_at_most(reader, FILE_COUNT - 1);
        operand->first = (uint16_t)get_at_most(reader, MAX_REGISTERS - MAX_OPERAND_REGISTERS - 1);
        operand->count = (uint8_t)get_at_most(reader, MAX_OPERAND_REGISTERS);
    }
}

void encode_code(const Launch *launch, Bytes *bytes) {
    uint64_t next_pc = 0;
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        put_string(bytes, instruction->opcode);
        put_string(bytes, instruction->text);
        put_difference(bytes, instruction->pc - next_pc);
        put_number(bytes, instruction->size);
        put_number(bytes, instruction->line);
        put_operands(bytes, &instruction->writes);
        put_operands(bytes, &instruction->reads);
        put_number(bytes,
                   instruction->reads_constant ? (uint64_t)instruction->constant_address + 1 : 0);
        if (launch->has_control_bits)
            put_number(bytes, pack_control(instruction->control));
        next_pc = instruction->pc + instruction->size;
    }
}

bool decode_code(const Bytes *bytes, Launch *launch) {
    ByteReader reader = read_bytes(bytes);
    uint64_t next_pc = 0;
    while (reader.left && !reader.bad) {
        Instruction instruction = {0};
        instruction.opcode = get_string(&reader);
        instruction.text = get_string(&reader);
        instruction.pc = next_pc + get_difference(&reader);
        instruction.size = (uint8_t)get_at_most(&reader, UINT8_MAX);
        instruction.line = (uint32_t)get_at_most(&reader, UINT32_MAX);
        get_operands(&reader, &instruction.writes);
        get_operands(&reader, &instruction.reads);
        uint64_t constant = get_at_most(&reader, UINT32_MAX);
        instruction.reads_constant = constant != 0;
        instruction.constant_address = constant ? (uint32_t)constant - 1 : 0;
        if (launch->has_control_bits)
            instruction.control = unpack_control(get_at_most(&reader, low_bits(21)));
        next_pc = instruction.pc + instruction.size;
        ARRAY_PUSH(&launch->code, instruction);
    }
    return !reader.bad;
}
