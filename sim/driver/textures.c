#include "sim/driver/textures.h"

#include "sim/driver/memory.h"
#include "sim/driver/streams.h"

#include <string.h>

enum { ARRAY_LAYERED = 1, ARRAY_CUBEMAP = 4, ORDINARY_FLAGS = 0xf, ROW_ALIGNMENT = 32 };

static void destroy_array(Driver *driver, Object *object) {
    device_release(driver->device.memory, ((Array *)object)->image.address);
}

static const ObjectType array_type = {sizeof(Array), destroy_array};

Array *array_find(const Caller *caller, const void *handle) {
    return object_find(caller->driver, &array_type, handle);
}

static Status set_format(Image *image, TexelFormat format) {
    TRY(format.status);
    unsigned bytes = format.channel_bytes;
    if ((bytes != 2 && bytes != 4 && (bytes != 1 || format.kind == CHANNEL_FLOAT)) ||
        (format.channels != 1 && format.channels != 2 && format.channels != 4))
        return STATUS_BAD_FORMAT;
    image->channels = (uint8_t)format.channels;
    image->channel_bytes = (uint8_t)bytes;
    image->kind = format.kind;
    return STATUS_OK;
}

static bool shape_is_legal(Extent extent, unsigned flags) {
    if (!extent.width || max_u64(max_u64(extent.width, extent.height), extent.depth) > 1 << 17)
        return false;
    if (flags & ARRAY_CUBEMAP)
        return extent.width == extent.height && extent.depth && extent.depth % CUBE_FACES == 0 &&
               (extent.depth == CUBE_FACES || (flags & ARRAY_LAYERED));
    return flags & ARRAY_LAYERED ? extent.depth != 0 : extent.height || !extent.depth;
}

Status array_create(Caller *caller, Handle *handle, TexelFormat format, Extent extent,
                    unsigned flags) {
    Driver *driver = caller->driver;
    Context *context = NULL;
    TRY(ok_if(handle && shape_is_legal(extent, flags), STATUS_BAD_VALUE));
    if (flags > ORDINARY_FLAGS)
        return not_supported(caller, "a sparse or deferred array");
    Image image = {.size = {(uint32_t)extent.width, (uint32_t)max_u64(extent.height, 1),
                            (uint32_t)max_u64(extent.depth, 1)}};
    if (flags & ARRAY_LAYERED)
        image.layers = image.size[2] / (flags & ARRAY_CUBEMAP ? CUBE_FACES : 1);
    TRY(set_format(&image, format));
    TRY(context_for_resources(caller, &context));
    TRY(capture_check_unsafe(caller));
    image.pitch = round_up(extent.width * texel_bytes(&image), ROW_ALIGNMENT);
    uint64_t bytes = image.pitch * image.size[1] * image.size[2];
    if (bytes <= memory_left(driver))
        image.address = device_allocate(driver->device.memory, bytes, MEMORY_DEVICE);
    if (!image.address)
        return STATUS_OUT_OF_MEMORY;
    Array *array = object_create(driver, &array_type, context);
    array->extent = extent;
    array->flags = flags;
    array->image = image;
    *handle = array->object.handle;
    return STATUS_OK;
}

Status array_destroy(Caller *caller, Handle handle) {
    if (!handle)
        return STATUS_OK;
    TRY(capture_check_unsafe(caller));
    wait_for_device(caller->driver);
    return ok_if(object_close(caller->driver, array_find(caller, handle)), STATUS_BAD_HANDLE);
}

static Status describe_resource(Caller *caller, const TextureResource *resource, Image *image) {
    if (resource->kind == OVER_MIPMAPS)
        return not_supported(caller, "a texture with mipmaps");
    if (resource->kind == OVER_ARRAY) {
        const Array *array = array_find(caller, resource->memory);
        return array ? ANSWER(image, array->image) : STATUS_BAD_HANDLE;
    }
    *image = (Image){.address = address_of(resource->memory)};
    TRY(set_format(image, resource->format));
    bool pitched = resource->kind == OVER_PITCHED_MEMORY;
    uint64_t width = pitched ? resource->width : resource->width / texel_bytes(image);
    uint64_t height = pitched ? resource->height : 1;
    image->pitch = pitched ? resource->pitch : 0;
    image->size[0] = (uint32_t)width;
    image->size[1] = (uint32_t)height;
    image->size[2] = 1;
    return ok_if(resource->kind <= OVER_PITCHED_MEMORY && width && width <= INT32_MAX && height &&
                     height <= INT32_MAX && image->address % PITCH_ALIGNMENT == 0 &&
                     image->pitch % ROW_ALIGNMENT == 0 &&
                     (!pitched || width * texel_bytes(image) <= image->pitch) &&
                     device_find(caller->driver->device.memory, image->address),
                 STATUS_BAD_VALUE);
}

// Linear memory is only ever indexed, so it has no edges, filter or border.
static Status describe_sampling(Caller *caller, const TextureSampling *sampling, bool indexed,
                                Image *image) {
    bool whole = image->kind != CHANNEL_FLOAT;
    if (sampling->normalises_values && (!whole || image->channel_bytes == 4))
        return STATUS_BAD_NORMALISATION;
    image->normalises_values = sampling->normalises_values;
    image->is_srgb = sampling->is_srgb && image->channel_bytes == 1;
    if (indexed)
        return STATUS_OK;
    if (sampling->filters && whole && !sampling->normalises_values)
        return STATUS_BAD_FILTER;
    if (sampling->filters && sampling->is_seamless)
        return not_supported(caller, "filtering across the faces of a cubemap");
    image->filters = sampling->filters;
    image->normalises_coordinates = sampling->normalises_coordinates;
    memcpy(image->border, sampling->border, sizeof image->border);
    for (size_t axis = 0; axis < COUNT_OF(image->edges); axis++) {
        if ((unsigned)sampling->edges[axis] > EDGE_BORDER)
            return STATUS_BAD_VALUE;
        image->edges[axis] = (EdgeMode)sampling->edges[axis];
    }
    return STATUS_OK;
}

static void free_image(Driver *driver, void *image) {
    ((Image *)image)->address = 0;
    ARRAY_PUSH(&driver->free_images, (uint32_t)((Image *)image - driver->device.images));
}

static void destroy_texture(Driver *driver, Object *object) {
    defer(driver, NULL, free_image, &driver->device.images[((Texture *)object)->image]);
}

static const ObjectType texture_type = {sizeof(Texture), destroy_texture};

Status texture_create(Caller *caller, uint64_t *number, TextureResource resource,
                      const TextureSampling *sampling) {
    Driver *driver = caller->driver;
    Device *device = &driver->device;
    Context *context = NULL;
    Image image = {0};
    TRY(ok_if(number && (sampling || resource.kind == OVER_ARRAY), STATUS_BAD_VALUE));
    TRY(context_for_resources(caller, &context));
    TRY(describe_resource(caller, &resource, &image));
    if (sampling)
        TRY(describe_sampling(caller, sampling, resource.kind == OVER_LINEAR_MEMORY, &image));
    image.is_surface = !sampling;
    if (!driver->free_images.count) {
        TRY(ok_if(device->image_count < MOST_IMAGES, STATUS_OUT_OF_MEMORY));
        ARRAY_PUSH(&driver->free_images, (uint32_t)device->image_count++);
        ARRAY_PUSH(&driver->textures, NULL);
    }
    Texture *texture = object_create(driver, &texture_type, context);
    texture->image = driver->free_images.items[--driver->free_images.count];
    texture->resource = resource;
    if (sampling)
        texture->sampling = *sampling;
    device->images[texture->image] = image;
    driver->textures.items[texture->image] = texture->object.handle;
    *number = texture->image + 1;
    return STATUS_OK;
}

Texture *texture_find(const Caller *caller, uint64_t number, bool is_surface) {
    const Driver *driver = caller->driver;
    return number - 1 < driver->textures.count &&
                   driver->device.images[number - 1].is_surface == is_surface
               ? object_find(driver, &texture_type, driver->textures.items[number - 1])
               : NULL;
}

Status texture_destroy(Caller *caller, uint64_t number, bool is_surface) {
    return ok_if(!number || object_close(caller->driver, texture_find(caller, number, is_surface)),
                 STATUS_BAD_VALUE);
}
