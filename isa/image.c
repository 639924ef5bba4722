#include "isa/image.h"

#include "sim/base/bits.h"

#include <math.h>

// The hardware keeps a filter's weights with eight bits of fraction.
enum { WEIGHT_STEPS = 256 };

uint64_t texel_address(const Image *image, int64_t x, int64_t y, int64_t z) {
    if ((uint64_t)x >= image->size[0] || (uint64_t)y >= image->size[1] ||
        (uint64_t)z >= image->size[2])
        return 0;
    return image->address + ((uint64_t)z * image->size[1] + (uint64_t)y) * image->pitch +
           (uint64_t)x * texel_bytes(image);
}

// Only normalised coordinates can repeat; others are clamped instead.
static int64_t within_edges(const Image *image, unsigned axis, int64_t index) {
    int64_t size = image->size[axis];
    EdgeMode edge = image->edges[axis];
    if (edge == EDGE_BORDER)
        return index;
    if (edge == EDGE_CLAMP || !image->normalises_coordinates)
        return index < 0 ? 0 : index < size ? index : size - 1;
    int64_t period = edge == EDGE_MIRROR ? 2 * size : size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

Footprint image_footprint(const Image *image, const float *coordinates, const int32_t *offsets,
                          unsigned axes, uint32_t layer, bool blends) {
    int64_t first[3] = {0, 0, (int64_t)min_u64(layer, image->size[2] - 1)};
    double fractions[3] = {0};
    for (unsigned axis = 0; axis < axes; axis++) {
        double place = isnan(coordinates[axis]) ? 0 : coordinates[axis];
        place *= image->normalises_coordinates ? image->size[axis] : 1;
        place = fmax(fmin(place, 0x1p40), -0x1p40);
        if (blends)
            place = floor((place - 0.5) * WEIGHT_STEPS + 0.5) / WEIGHT_STEPS;
        first[axis] = (int64_t)floor(place) + offsets[axis];
        fractions[axis] = blends ? place - floor(place) : 0;
    }
    Footprint footprint = {.count = blends ? (unsigned)bit(axes) : 1};
    for (unsigned corner = 0; corner < footprint.count; corner++) {
        int64_t index[3] = {first[0], first[1], first[2]};
        footprint.weights[corner] = 1;
        for (unsigned axis = 0; axis < axes; axis++) {
            bool far = corner & bit(axis);
            // An image with one row is sampled as if it had no second axis.
            index[axis] = axis && image->size[axis] == 1 && image->edges[axis] == EDGE_BORDER
                              ? 0
                              : within_edges(image, axis, index[axis] + far);
            footprint.weights[corner] *= far ? fractions[axis] : 1 - fractions[axis];
        }
        footprint.addresses[corner] = texel_address(image, index[0], index[1], index[2]);
    }
    return footprint;
}

Footprint cube_footprint(const Image *image, const float *direction, uint32_t layer, bool blends) {
    float x = direction[0];
    float y = direction[1];
    float z = direction[2];
    unsigned axis = fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z) ? 0 : fabsf(y) > fabsf(z) ? 1 : 2;
    unsigned face = 2 * axis + (direction[axis] < 0);
    const float across[CUBE_FACES] = {-z, z, x, x, x, -x};
    const float down[CUBE_FACES] = {-y, -y, z, -z, -y, -y};
    float major = fabsf(direction[axis]);
    Image faces = *image;
    faces.normalises_coordinates = true;
    faces.edges[0] = faces.edges[1] = EDGE_CLAMP;
    uint32_t cube = (uint32_t)min_u64(layer, max_u64(image->size[2] / CUBE_FACES, 1) - 1);
    return image_footprint(&faces,
                           (float[]){(across[face] / major + 1) / 2, (down[face] / major + 1) / 2},
                           (int32_t[2]){0}, 2, cube * CUBE_FACES + face, blends);
}
