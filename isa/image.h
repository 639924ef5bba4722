// A texture or a surface, and where its coordinates lead. The rules are those of the appendix
// "Texture Fetching" in the CUDA programming guide.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// These two have CUDA's numbers.
typedef enum { CHANNEL_SIGNED, CHANNEL_UNSIGNED, CHANNEL_FLOAT } ChannelKind;
typedef enum { EDGE_WRAP, EDGE_CLAMP, EDGE_MIRROR, EDGE_BORDER } EdgeMode;

enum { MAX_CHANNELS = 4, MAX_TEXELS = 8, CUBE_FACES = 6 };

typedef struct {
    uint64_t address; // 0 once it has been destroyed
    uint64_t pitch;   // between rows; slices and layers follow one another
    uint32_t size[3]; // in texels, each at least 1; the last counts layers and faces too
    uint32_t layers;  // of planes, rows or whole cubes; 0 if it is not layered
    uint8_t channels, channel_bytes;
    ChannelKind kind;
    bool is_surface;

    EdgeMode edges[3];
    bool filters, normalises_coordinates, normalises_values, is_srgb;
    uint32_t border[MAX_CHANNELS];
} Image;

// The texels that one fetch blends, x fastest. An address of 0 stands for the border.
typedef struct {
    unsigned count;
    uint64_t addresses[MAX_TEXELS];
    double weights[MAX_TEXELS];
} Footprint;

static inline unsigned texel_bytes(const Image *image) {
    return (unsigned)image->channels * image->channel_bytes;
}

// 0 outside the image.
uint64_t texel_address(const Image *image, int64_t x, int64_t y, int64_t z);

// `axes` of the coordinates are used, each with an offset in texels. With fewer than three, `layer`
// picks the slice.
Footprint image_footprint(const Image *image, const float *coordinates, const int32_t *offsets,
                          unsigned axes, uint32_t layer, bool blends);

// The same for the face of a cube that a direction points at.
Footprint cube_footprint(const Image *image, const float *direction, uint32_t layer, bool blends);
