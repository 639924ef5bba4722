// cuBLASLt's descriptors. A program may keep one in its own memory, so each fits the room that
// cublasLt.h leaves for it.
#pragma once

#include "sim/api/cublas/handles.h"

typedef struct {
    uint64_t rows, columns;
    int64_t pitch, stride, plane_offset;
    int32_t type, order, batches, batch_mode;
} Layout;

// Of the arrays in a MatmulDescriptor.
enum { OF_A, OF_B, OF_C, OF_D, OF_AUX, OF_OUTPUT_SCALES, SCALED_COUNT };

typedef struct {
    uint64_t bias, aux, scales[SCALED_COUNT], d_amax, aux_amax, emulation;
    int64_t bias_stride, aux_pitch, aux_stride, alpha_stride;
    int32_t compute, scale_type, pointer_mode, operations[3], fill_mode, epilogue, sm_target;
    int32_t bias_type, aux_type, scale_modes[SCALED_COUNT];
    int8_t sums_fp8_fast;
} MatmulDescriptor;

// Kept only to be handed back, since there is one algorithm and it needs no workspace.
typedef struct {
    uint64_t workspace_bytes, implementations;
    uint32_t search_mode, reductions, alignments[4];
    float most_waves;
} Preference;

typedef struct {
    int32_t scale_type, pointer_mode, operations[2];
} TransformDescriptor;

enum { FILL_ALL = 2, EPILOGUE_DEFAULT = 1 };

typedef enum { KIND_LAYOUT, KIND_MATMUL, KIND_PREFERENCE, KIND_TRANSFORM } DescriptorKind;

// Each is a pointer to a descriptor with its defaults.
#define NEW_LAYOUT(data_type, row_count, column_count, leading)                                    \
    (&(Layout){row_count, column_count, leading, .type = (data_type), .batches = 1})
#define NEW_MATMUL(compute_type, scale)                                                            \
    (&(MatmulDescriptor){.compute = (compute_type),                                                \
                         .scale_type = (scale),                                                    \
                         .fill_mode = FILL_ALL,                                                    \
                         .epilogue = EPILOGUE_DEFAULT,                                             \
                         .bias_type = -1,                                                          \
                         .aux_type = -1})
#define NEW_PREFERENCE (&(Preference){0, UINT64_MAX, 0, 7, {256, 256, 256, 256}, 0})
#define NEW_TRANSFORM(scale) (&(TransformDescriptor){.scale_type = (scale)})

// These copy a descriptor of that kind, to `place` or to memory that `free` releases.
Status init_descriptor(void *place, size_t room, DescriptorKind kind, const void *value);
Status create_descriptor(void **created, DescriptorKind kind, const void *value);

Status set_descriptor_attribute(void *descriptor, DescriptorKind kind, int id, const void *value,
                                size_t bytes);
Status get_descriptor_attribute(const void *descriptor, DescriptorKind kind, int id, void *value,
                                size_t room, size_t *bytes);
