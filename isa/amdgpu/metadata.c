// What a code object says of its kernels: a MessagePack note, and a 64-byte descriptor for each.
#include "isa/amdgpu/code_object.h"

#include <msgpack.h>
#include <string.h>

enum { DESCRIPTOR_BYTES = 64, MOST_ARGUMENT_BYTES = 1 << 20 };

// Firmware that preloads arguments skips the code that would do so in its place.
enum { PRELOAD_PROLOGUE_BYTES = 256 };

static bool is_text(msgpack_object value, const char *text) {
    return value.type == MSGPACK_OBJECT_STR && value.via.str.size == strlen(text) &&
           memcmp(value.via.str.ptr, text, value.via.str.size) == 0;
}

// All zeros, which read as 0, false or empty, if it is absent or of another type.
static msgpack_object field(msgpack_object map, const char *key, msgpack_object_type type) {
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++) {
        const msgpack_object_kv *pair = &map.via.map.ptr[i];
        if (is_text(pair->key, key) && pair->val.type == type)
            return pair->val;
    }
    msgpack_object nothing;
    memset(&nothing, 0, sizeof nothing);
    return nothing;
}

static uint32_t number(msgpack_object map, const char *key) {
    return (uint32_t)field(map, key, MSGPACK_OBJECT_POSITIVE_INTEGER).via.u64;
}

static char *new_text(msgpack_object map, const char *key) {
    msgpack_object_str text = field(map, key, MSGPACK_OBJECT_STR).via.str;
    return copy_chars(text.size ? text.ptr : "", text.size);
}

static bool read_argument(AmdKernel *kernel, msgpack_object argument) {
    static const char *const names[] = {
#define HIDDEN(id, name) "hidden_" name,
#include "isa/amdgpu/hidden_arguments.def"
#undef HIDDEN
    };
    Parameter place = {number(argument, ".offset"), number(argument, ".size")};
    char *kind = new_text(argument, ".value_kind");
    if (!starts_with(kind, "hidden_"))
        ARRAY_PUSH(&kernel->parameters, place);
    for (HiddenArgument hidden = 0; hidden < HIDDEN_COUNT; hidden++) {
        if (strcmp(kind, names[hidden]) == 0 && place.size <= sizeof(uint64_t))
            kernel->hidden[hidden] = place;
    }
    free(kind);
    return (uint64_t)place.offset + place.size <= kernel->argument_bytes;
}

static void read_descriptor(AmdKernel *kernel, const uint8_t *bytes) {
    enum {
        ENTRY = 16,
        RESOURCES_3 = 44,
        RESOURCES_1 = 48,
        RESOURCES_2 = 52,
        PROPERTIES = 56,
        PRELOAD = 58
    };
    uint32_t second = (uint32_t)load_little_endian(bytes + RESOURCES_2, 4);
    uint32_t preload = (uint32_t)load_little_endian(bytes + PRELOAD, 2);
    kernel->entry = kernel->descriptor + load_little_endian(bytes + ENTRY, 8) +
                    (preload % 128 ? PRELOAD_PROLOGUE_BYTES : 0);
    kernel->accumulators = 4 * (bytes[RESOURCES_3] % 64U + 1);
    kernel->float_mode = load_little_endian(bytes + RESOURCES_1, 4) >> 12 & 0x3ff;
    kernel->given = bytes[PROPERTIES] % (1U << GIVEN_COUNT);
    kernel->preloaded = preload % 128;
    kernel->first_preloaded = preload / 128;
    kernel->user_registers = second >> 1 & 31;
    kernel->position_axes = second >> 7 & 7;
}

static bool read_kernel(const CodeObject *object, msgpack_object map, AmdKernel *kernel) {
    *kernel = (AmdKernel){.name = new_text(map, ".name"),
                          .registers = number(map, ".vgpr_count"),
                          .scalar_registers = number(map, ".sgpr_count"),
                          .lds_bytes = number(map, ".group_segment_fixed_size"),
                          .stack_bytes = number(map, ".private_segment_fixed_size"),
                          .has_dynamic_stack =
                              field(map, ".uses_dynamic_stack", MSGPACK_OBJECT_BOOLEAN).via.boolean,
                          .max_threads = number(map, ".max_flat_workgroup_size"),
                          .argument_bytes = number(map, ".kernarg_segment_size")};
    char *name = new_text(map, ".symbol");
    const AmdSymbol *descriptor = code_object_symbol(object, name);
    free(name);
    if (!descriptor || descriptor->address + DESCRIPTOR_BYTES > object->loaded.count)
        return false;
    kernel->descriptor = descriptor->address;
    read_descriptor(kernel, object->loaded.items + descriptor->address);
    msgpack_object_array arguments = field(map, ".args", MSGPACK_OBJECT_ARRAY).via.array;
    bool sound = kernel->argument_bytes <= MOST_ARGUMENT_BYTES &&
                 kernel->preloaded <= kernel->user_registers;
    for (uint32_t i = 0; sound && i < arguments.size; i++)
        sound = read_argument(kernel, arguments.ptr[i]);
    return sound;
}

bool read_kernel_metadata(CodeObject *object, const uint8_t *note, size_t size) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool sound =
        msgpack_unpack_next(&unpacked, (const char *)note, size, NULL) == MSGPACK_UNPACK_SUCCESS;
    msgpack_object_array kernels =
        field(unpacked.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY).via.array;
    for (uint32_t i = 0; sound && i < kernels.size; i++) {
        AmdKernel kernel;
        sound = read_kernel(object, kernels.ptr[i], &kernel);
        ARRAY_PUSH(&object->kernels, kernel);
    }
    msgpack_unpacked_destroy(&unpacked);
    return sound;
}
