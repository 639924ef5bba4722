// Arrays and textures as the runtime and the driver API each describe them.
#pragma once

#include "sim/api/api.h"
#include "sim/driver/textures.h"

typedef struct {
    int bits[MAX_CHANNELS];
    int kind;
} ChannelFormat;

typedef struct {
    ResourceKind kind;
    void *memory;
    ChannelFormat format;
    size_t width, height, pitch;
} RuntimeResource;

typedef struct {
    int code;
    unsigned channels;
} DriverFormat;

typedef struct {
    ResourceKind kind;
    void *memory;
    DriverFormat format;
    size_t width, height, pitch;
} DriverResource;

typedef struct {
    int edges[3], filters;
    unsigned flags;
    int for_mipmaps[5];
    float border[MAX_CHANNELS];
} DriverSampling;

typedef struct {
    size_t width, height;
    DriverFormat format;
} ArrayDescriptor2D;

typedef struct {
    Extent extent;
    DriverFormat format;
    unsigned flags;
} ArrayDescriptor;

TexelFormat format_from_runtime(const ChannelFormat *format);
TexelFormat format_from_driver(DriverFormat format);
Status describe_array(Caller *caller, ChannelFormat *format, Extent *extent, unsigned *flags,
                      Handle handle);

// Only one of the two is wanted.
Status get_array_descriptor(Caller *caller, ArrayDescriptor *whole, ArrayDescriptor2D *flat,
                            Handle handle);

TextureResource resource_from_runtime(const RuntimeResource *given);
TextureResource resource_from_driver(const DriverResource *given);

// Only one of the two is wanted.
Status get_resource(Caller *caller, RuntimeResource *for_runtime, DriverResource *for_driver,
                    uint64_t number, bool is_surface);

// The driver API reads small integers as fractions unless it is told not to.
Status create_driver_texture(Caller *caller, uint64_t *number, const DriverResource *given,
                             const DriverSampling *how);

Status get_driver_sampling(Caller *caller, DriverSampling *how, uint64_t number);
