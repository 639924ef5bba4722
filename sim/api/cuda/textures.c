#include "sim/api/cuda/textures.h"

#include <string.h>

enum { NO_CHANNEL_KIND = 3 };
enum { AS_INTEGERS = 1, NORMALISED = 2, SRGB = 0x10, EXACT_TRILINEAR = 0x20, SEAMLESS = 0x40 };

static const struct {
    int code;
    ChannelKind kind;
    unsigned bytes;
} driver_formats[] = {{1, CHANNEL_UNSIGNED, 1}, {2, CHANNEL_UNSIGNED, 2}, {3, CHANNEL_UNSIGNED, 4},
                      {8, CHANNEL_SIGNED, 1},   {9, CHANNEL_SIGNED, 2},   {10, CHANNEL_SIGNED, 4},
                      {16, CHANNEL_FLOAT, 2},   {32, CHANNEL_FLOAT, 4}};

static TexelFormat unsupported_format(void) {
    return (TexelFormat){.status = refuse("a compressed, planar or normalised kind of channel")};
}

TexelFormat format_from_runtime(const ChannelFormat *format) {
    if (!format)
        return (TexelFormat){.status = STATUS_BAD_VALUE};
    if (format->kind > NO_CHANNEL_KIND)
        return unsupported_format();
    int bits = format->bits[0];
    unsigned channels = 0;
    bool is_sound = bits > 0 && bits % 8 == 0 && (unsigned)format->kind < NO_CHANNEL_KIND;
    for (unsigned i = 0; i < MAX_CHANNELS; i++) {
        is_sound &= !format->bits[i] || (format->bits[i] == bits && channels == i);
        channels += format->bits[i] != 0;
    }
    return (TexelFormat){ok_if(is_sound, STATUS_BAD_FORMAT), (ChannelKind)format->kind, channels,
                         (unsigned)bits / 8};
}

static ChannelFormat format_for_runtime(TexelFormat format) {
    ChannelFormat result = {.kind = (int)format.kind};
    for (unsigned i = 0; i < format.channels; i++)
        result.bits[i] = 8 * (int)format.channel_bytes;
    return result;
}

TexelFormat format_from_driver(DriverFormat format) {
    enum { FIRST_SPECIAL_FORMAT = 0x50 };
    for (size_t i = 0; i < COUNT_OF(driver_formats); i++) {
        if (driver_formats[i].code == format.code)
            return (TexelFormat){STATUS_OK, driver_formats[i].kind, format.channels,
                                 driver_formats[i].bytes};
    }
    return format.code >= FIRST_SPECIAL_FORMAT ? unsupported_format()
                                               : (TexelFormat){.status = STATUS_BAD_FORMAT};
}

static DriverFormat format_for_driver(TexelFormat format) {
    for (size_t i = 0; i < COUNT_OF(driver_formats); i++) {
        if (driver_formats[i].kind == format.kind &&
            driver_formats[i].bytes == format.channel_bytes)
            return (DriverFormat){driver_formats[i].code, format.channels};
    }
    return (DriverFormat){0};
}

Status describe_array(Caller *caller, ChannelFormat *format, Extent *extent, unsigned *flags,
                      Handle handle) {
    const Array *array = array_find(caller, handle);
    if (!array)
        return STATUS_BAD_HANDLE;
    OFFER(format, format_for_runtime(format_of(&array->image)));
    OFFER(extent, array->extent);
    OFFER(flags, array->flags);
    return STATUS_OK;
}

Status get_array_descriptor(Caller *caller, ArrayDescriptor *whole, ArrayDescriptor2D *flat,
                            Handle handle) {
    const Array *array = array_find(caller, handle);
    if (!array)
        return STATUS_BAD_HANDLE;
    DriverFormat format = format_for_driver(format_of(&array->image));
    return whole ? ANSWER(whole, (ArrayDescriptor){array->extent, format, array->flags})
                 : ANSWER(flat,
                          (ArrayDescriptor2D){array->extent.width, array->extent.height, format});
}

static bool has_own_format(ResourceKind kind) {
    return kind == OVER_LINEAR_MEMORY || kind == OVER_PITCHED_MEMORY;
}

TextureResource resource_from_runtime(const RuntimeResource *given) {
    return (TextureResource){given->kind,
                             given->memory,
                             has_own_format(given->kind) ? format_from_runtime(&given->format)
                                                         : (TexelFormat){0},
                             given->width,
                             given->height,
                             given->pitch};
}

TextureResource resource_from_driver(const DriverResource *given) {
    return (TextureResource){given->kind,
                             given->memory,
                             has_own_format(given->kind) ? format_from_driver(given->format)
                                                         : (TexelFormat){0},
                             given->width,
                             given->height,
                             given->pitch};
}

Status get_resource(Caller *caller, RuntimeResource *for_runtime, DriverResource *for_driver,
                    uint64_t number, bool is_surface) {
    const Texture *texture = texture_find(caller, number, is_surface);
    if (!texture)
        return STATUS_BAD_VALUE;
    const TextureResource *of = &texture->resource;
    if (for_runtime)
        return ANSWER(for_runtime,
                      (RuntimeResource){of->kind, of->memory, format_for_runtime(of->format),
                                        of->width, of->height, of->pitch});
    return ANSWER(for_driver, (DriverResource){of->kind, of->memory, format_for_driver(of->format),
                                               of->width, of->height, of->pitch});
}

Status create_driver_texture(Caller *caller, uint64_t *number, const DriverResource *given,
                             const DriverSampling *how) {
    if (!given || !how)
        return STATUS_BAD_VALUE;
    TextureResource resource = resource_from_driver(given);
    const Array *array = resource.kind == OVER_ARRAY ? array_find(caller, resource.memory) : NULL;
    TexelFormat format = array ? format_of(&array->image) : resource.format;
    TextureSampling sampling = {.filters = how->filters,
                                .normalises_values = !(how->flags & AS_INTEGERS) &&
                                                     format.kind != CHANNEL_FLOAT &&
                                                     format.channel_bytes < 4,
                                .is_srgb = (how->flags & SRGB) != 0,
                                .normalises_coordinates = (how->flags & NORMALISED) != 0,
                                .has_exact_trilinear = (how->flags & EXACT_TRILINEAR) != 0,
                                .is_seamless = (how->flags & SEAMLESS) != 0};
    memcpy(sampling.edges, how->edges, sizeof how->edges);
    memcpy(sampling.border, how->border, sizeof how->border);
    memcpy(sampling.for_mipmaps, how->for_mipmaps, sizeof how->for_mipmaps);
    return texture_create(caller, number, resource, &sampling);
}

Status get_driver_sampling(Caller *caller, DriverSampling *how, uint64_t number) {
    const Texture *texture = texture_find(caller, number, false);
    if (!texture || !how)
        return STATUS_BAD_VALUE;
    const TextureSampling *of = &texture->sampling;
    bool is_whole = caller->driver->device.images[texture->image].kind != CHANNEL_FLOAT;
    *how = (DriverSampling){.filters = of->filters,
                            .flags = (is_whole && !of->normalises_values ? AS_INTEGERS : 0U) |
                                     (of->normalises_coordinates ? NORMALISED : 0U) |
                                     (of->is_srgb ? SRGB : 0U) |
                                     (of->has_exact_trilinear ? EXACT_TRILINEAR : 0U) |
                                     (of->is_seamless ? SEAMLESS : 0U)};
    memcpy(how->edges, of->edges, sizeof how->edges);
    memcpy(how->border, of->border, sizeof how->border);
    memcpy(how->for_mipmaps, of->for_mipmaps, sizeof how->for_mipmaps);
    return STATUS_OK;
}
