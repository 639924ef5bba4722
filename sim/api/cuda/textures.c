// Texture and surface objects.
#include "sim/api/cuda/arrays.h"
#include "sim/api/cuda/properties.h"

#include <string.h>

enum { PITCH_UNIT = 32 };

static CudaError describe_memory(const Runtime *runtime, const ResourceDescription *resource,
                                 Image *image) {
    *image = (Image){.address = address_of(resource->memory)};
    CudaError status = describe_channels(&resource->format, image);
    if (status)
        return status;
    bool pitched = resource->kind == RESOURCE_IS_PITCHED;
    uint64_t width = pitched ? resource->width : resource->width / texel_bytes(image);
    uint64_t height = pitched ? resource->height : 1;
    image->pitch = pitched ? resource->pitch : 0;
    image->size[0] = (uint32_t)width;
    image->size[1] = (uint32_t)height;
    image->size[2] = 1;
    bool sound = width && width <= INT32_MAX && height && height <= INT32_MAX &&
                 image->address % PITCH_ALIGNMENT == 0 && image->pitch % PITCH_UNIT == 0 &&
                 (!pitched || width * texel_bytes(image) <= image->pitch) &&
                 device_find(runtime->device.memory, image->address);
    return sound ? cudaSuccess : cudaErrorInvalidValue;
}

static CudaError describe_resource(const Runtime *runtime, const ResourceDescription *resource,
                                   Image *image) {
    if (resource->kind == RESOURCE_IS_LINEAR || resource->kind == RESOURCE_IS_PITCHED)
        return describe_memory(runtime, resource, image);
    const CudaArray *array = handle_find(runtime, HANDLE_ARRAY, resource->memory);
    if (resource->kind != RESOURCE_IS_ARRAY || !array)
        return cudaErrorInvalidResourceHandle;
    *image = array->image;
    return cudaSuccess;
}

// Linear memory is only ever indexed, so it has no edges, filter or border.
static CudaError describe_sampling(const TextureDescription *texture, bool indexed, Image *image) {
    bool whole = image->kind != CHANNEL_FLOAT;
    if (texture->normalises_values && (!whole || image->channel_bytes == 4))
        return cudaErrorInvalidNormSetting;
    image->normalises_values = texture->normalises_values;
    image->is_srgb = texture->is_srgb && image->channel_bytes == 1;
    if (indexed)
        return cudaSuccess;
    if (texture->filters && whole && !texture->normalises_values)
        return cudaErrorInvalidFilterSetting;
    if (texture->filters && texture->seamless_cubemap)
        return not_supported("filtering across the faces of a cubemap");
    image->filters = texture->filters;
    image->normalises_coordinates = texture->normalises_coordinates;
    memcpy(image->border, texture->border, sizeof image->border);
    for (size_t axis = 0; axis < COUNT_OF(image->edges); axis++) {
        if ((unsigned)texture->edges[axis] > EDGE_BORDER)
            return cudaErrorInvalidValue;
        image->edges[axis] = (EdgeMode)texture->edges[axis];
    }
    return cudaSuccess;
}

// A surface has no `texture`.
static CudaError create(Runtime *runtime, uint64_t *object, const ResourceDescription *resource,
                        const TextureDescription *texture) {
    if (!object || !resource || (!texture && resource->kind != RESOURCE_IS_ARRAY))
        return cudaErrorInvalidValue;
    Image image;
    CudaError status = describe_resource(runtime, resource, &image);
    if (!status && texture)
        status = describe_sampling(texture, resource->kind == RESOURCE_IS_LINEAR, &image);
    if (status)
        return status;
    if (runtime->device.image_count == MOST_IMAGES)
        return cudaErrorMemoryAllocation;
    image.is_surface = !texture;
    runtime->image_origins.count = runtime->device.image_count; // a reset empties the latter
    ImageOrigin origin = {.resource = *resource};
    if (texture)
        origin.texture = *texture;
    ARRAY_PUSH(&runtime->image_origins, origin);
    runtime->device.images[runtime->device.image_count++] = image;
    *object = runtime->device.image_count;
    return cudaSuccess;
}

static bool exists(const Runtime *runtime, uint64_t object, bool is_surface) {
    const Device *device = &runtime->device;
    return object - 1 < device->image_count && device->images[object - 1].address &&
           device->images[object - 1].is_surface == is_surface;
}

static CudaError destroy(Runtime *runtime, uint64_t object, bool is_surface) {
    if (!exists(runtime, object, is_surface))
        return object ? cudaErrorInvalidValue : cudaSuccess;
    runtime->device.images[object - 1].address = 0;
    return cudaSuccess;
}

API(cudaCreateTextureObject, uint64_t *object, const ResourceDescription *resource,
    const TextureDescription *texture, const void *view) {
    Runtime *runtime = enter();
    if (view)
        return leave(not_supported("a texture with a resource view"));
    return leave(texture ? create(runtime, object, resource, texture) : cudaErrorInvalidValue);
}

API(cudaCreateSurfaceObject, uint64_t *object, const ResourceDescription *resource) {
    return leave(create(enter(), object, resource, NULL));
}

API(cudaDestroyTextureObject, uint64_t object) {
    return leave(destroy(enter(), object, false));
}

API(cudaDestroySurfaceObject, uint64_t object) {
    return leave(destroy(enter(), object, true));
}

static CudaError get_resource(const Runtime *runtime, ResourceDescription *resource,
                              uint64_t object, bool is_surface) {
    return exists(runtime, object, is_surface)
               ? ANSWER(resource, runtime->image_origins.items[object - 1].resource)
               : cudaErrorInvalidValue;
}

API(cudaGetTextureObjectResourceDesc, ResourceDescription *resource, uint64_t object) {
    return leave(get_resource(enter(), resource, object, false));
}

API(cudaGetSurfaceObjectResourceDesc, ResourceDescription *resource, uint64_t object) {
    return leave(get_resource(enter(), resource, object, true));
}

API(cudaGetTextureObjectTextureDesc, TextureDescription *texture, uint64_t object) {
    const Runtime *runtime = enter();
    return leave(exists(runtime, object, false)
                     ? ANSWER(texture, runtime->image_origins.items[object - 1].texture)
                     : cudaErrorInvalidValue);
}
