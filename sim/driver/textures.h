// Arrays, and the textures and surfaces through which kernels reach them or other memory.
#pragma once

#include "sim/driver/driver.h"

// What one texel is. `status` says whether the face could make sense of the program's description.
typedef struct {
    Status status;
    ChannelKind kind;
    unsigned channels, channel_bytes;
} TexelFormat;

// It is kept row by row, as pitched memory is.
typedef struct {
    Object object;
    Extent extent; // as it was asked for: in texels, and 0 along an axis that it lacks
    unsigned flags;
    Image image;
} Array;

// With CUDA's numbers.
typedef enum { OVER_ARRAY, OVER_MIPMAPS, OVER_LINEAR_MEMORY, OVER_PITCHED_MEMORY } ResourceKind;

// What a texture or a surface reads.
typedef struct {
    ResourceKind kind;
    void *memory; // or the array's handle
    TexelFormat format;
    size_t width, height, pitch; // the width of linear memory is in bytes
} TextureResource;

// How a texture is read. With the layout of CUDA's runtime.
typedef struct {
    int edges[3];
    int filters, normalises_values, is_srgb;
    float border[MAX_CHANNELS];
    int normalises_coordinates;
    int for_mipmaps[5];
    int has_exact_trilinear, is_seamless;
} TextureSampling;

// The program knows it by the number of its image in the device, counted from 1.
typedef struct {
    Object object;
    uint32_t image;
    TextureResource resource;
    TextureSampling sampling;
} Texture;

static inline TexelFormat format_of(const Image *image) {
    return (TexelFormat){STATUS_OK, image->kind, image->channels, image->channel_bytes};
}

Array *array_find(const Caller *caller, const void *handle);
Status array_create(Caller *caller, Handle *handle, TexelFormat format, Extent extent,
                    unsigned flags);
Status array_destroy(Caller *caller, Handle handle);

// A surface has no sampling.
Status texture_create(Caller *caller, uint64_t *number, TextureResource resource,
                      const TextureSampling *sampling);
Texture *texture_find(const Caller *caller, uint64_t number, bool is_surface);
Status texture_destroy(Caller *caller, uint64_t number, bool is_surface);
