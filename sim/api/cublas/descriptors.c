#include "sim/api/cublas/descriptors.h"

#include <string.h>

_Static_assert(sizeof(Layout) <= 64 && sizeof(Preference) <= 64 && sizeof(MatmulDescriptor) <= 256,
               "cublasLt.h leaves no more room");

static const size_t sizes[] = {sizeof(Layout), sizeof(MatmulDescriptor), sizeof(Preference),
                               sizeof(TransformDescriptor)};

typedef struct {
    DescriptorKind kind;
    int id; // as in cublasLt.h
    size_t offset, bytes;
} Attribute;

#define FIELD(kind, type, id, field)                                                               \
    { kind, id, offsetof(type, field), sizeof((type){0}.field) }
#define LAYOUT(id, field) FIELD(KIND_LAYOUT, Layout, id, field)
#define MATMUL(id, field) FIELD(KIND_MATMUL, MatmulDescriptor, id, field)
#define PREFERENCE(id, field) FIELD(KIND_PREFERENCE, Preference, id, field)
#define TRANSFORM(id, field) FIELD(KIND_TRANSFORM, TransformDescriptor, id, field)

static const Attribute attributes[] = {
    LAYOUT(0, type),
    LAYOUT(1, order),
    LAYOUT(2, rows),
    LAYOUT(3, columns),
    LAYOUT(4, pitch),
    LAYOUT(5, batches),
    LAYOUT(6, stride),
    LAYOUT(7, plane_offset),
    LAYOUT(8, batch_mode),

    MATMUL(0, compute),
    MATMUL(1, scale_type),
    MATMUL(2, pointer_mode),
    MATMUL(3, operations[OF_A]),
    MATMUL(4, operations[OF_B]),
    MATMUL(5, operations[OF_C]),
    MATMUL(6, fill_mode),
    MATMUL(7, epilogue),
    MATMUL(8, bias),
    MATMUL(10, bias_stride),
    MATMUL(11, aux),
    MATMUL(12, aux_pitch),
    MATMUL(13, aux_stride),
    MATMUL(14, alpha_stride),
    MATMUL(15, sm_target),
    MATMUL(17, scales[OF_A]),
    MATMUL(18, scales[OF_B]),
    MATMUL(19, scales[OF_C]),
    MATMUL(20, scales[OF_D]),
    MATMUL(21, d_amax),
    MATMUL(22, aux_type),
    MATMUL(23, scales[OF_AUX]),
    MATMUL(24, aux_amax),
    MATMUL(25, sums_fp8_fast),
    MATMUL(26, bias_type),
    MATMUL(31, scale_modes[OF_A]),
    MATMUL(32, scale_modes[OF_B]),
    MATMUL(33, scale_modes[OF_C]),
    MATMUL(34, scale_modes[OF_D]),
    MATMUL(35, scale_modes[OF_AUX]),
    MATMUL(36, scales[OF_OUTPUT_SCALES]),
    MATMUL(37, scale_modes[OF_OUTPUT_SCALES]),
    MATMUL(38, emulation),

    PREFERENCE(0, search_mode),
    PREFERENCE(1, workspace_bytes),
    PREFERENCE(3, reductions),
    PREFERENCE(5, alignments[OF_A]),
    PREFERENCE(6, alignments[OF_B]),
    PREFERENCE(7, alignments[OF_C]),
    PREFERENCE(8, alignments[OF_D]),
    PREFERENCE(9, most_waves),
    PREFERENCE(12, implementations),

    TRANSFORM(0, scale_type),
    TRANSFORM(1, pointer_mode),
    TRANSFORM(2, operations[OF_A]),
    TRANSFORM(3, operations[OF_B]),
};

static const Attribute *find_attribute(DescriptorKind kind, int id) {
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        if (attributes[i].kind == kind && attributes[i].id == id)
            return &attributes[i];
    }
    return NULL;
}

Status init_descriptor(void *place, size_t room, DescriptorKind kind, const void *value) {
    if (!place || room < sizes[kind])
        return place ? STATUS_OUT_OF_MEMORY : STATUS_BAD_VALUE;
    memcpy(place, value, sizes[kind]);
    return STATUS_OK;
}

// A program may copy the whole of the opaque struct.
Status create_descriptor(void **created, DescriptorKind kind, const void *value) {
    return ANSWER(created, memcpy(allocate(1, kind == KIND_MATMUL ? 256 : 64), value, sizes[kind]));
}

Status set_descriptor_attribute(void *descriptor, DescriptorKind kind, int id, const void *value,
                                size_t bytes) {
    const Attribute *attribute = find_attribute(kind, id);
    if (!descriptor || !attribute || !value || bytes != attribute->bytes)
        return STATUS_BAD_VALUE;
    memcpy((char *)descriptor + attribute->offset, value, bytes);
    return STATUS_OK;
}

// With no room, it only says how much is needed.
Status get_descriptor_attribute(const void *descriptor, DescriptorKind kind, int id, void *value,
                                size_t room, size_t *bytes) {
    const Attribute *attribute = find_attribute(kind, id);
    if (!descriptor || !attribute || (room ? !value || room < attribute->bytes : !bytes))
        return STATUS_BAD_VALUE;
    if (room)
        memcpy(value, (const char *)descriptor + attribute->offset, attribute->bytes);
    OFFER(bytes, attribute->bytes);
    return STATUS_OK;
}
