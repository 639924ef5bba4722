#include "isa/sass/semantics/image_table.h"

#include "isa/sass/semantics/texture.h"

// The words of an entry, as compiled code reads them.
enum { EDGE_X = 3, EDGE_Y, EDGE_Z, FILTER, NORMALISED, LAYERS = 10, LEVELS, SAMPLES };
enum { SURFACE_LAYOUT = 5, SURFACE_LAYERS = 7 };

// PTX's numbers. Coordinates that are not normalised cannot repeat, and are clamped instead.
static uint32_t edge_number(const Image *image, unsigned axis) {
    enum { WRAP, MIRROR, CLAMP_TO_EDGE = 3, CLAMP_TO_BORDER };
    EdgeMode edge = image->edges[axis];
    if (edge == EDGE_BORDER)
        return CLAMP_TO_BORDER;
    if (edge == EDGE_CLAMP || !image->normalises_coordinates)
        return CLAMP_TO_EDGE;
    return edge == EDGE_WRAP ? WRAP : MIRROR;
}

// A surface is always of an array, and so not linear. No image has mipmaps or several samples.
static bool find_word(const Image *image, unsigned word, uint32_t *value) {
    if (image->is_surface) {
        *value = word == SURFACE_LAYERS ? image->layers : 0;
        return word == SURFACE_LAYERS || word == SURFACE_LAYOUT;
    }
    bool is_edge = word >= EDGE_X && word <= EDGE_Z;
    *value = is_edge              ? edge_number(image, word - EDGE_X)
             : word == FILTER     ? image->filters
             : word == NORMALISED ? image->normalises_coordinates
             : word == LAYERS     ? image->layers
                                  : 0;
    return (word >= EDGE_X && word <= NORMALISED) || (word >= LAYERS && word <= SAMPLES);
}

void load_from_image_table(const Step *step, const LaneAddresses *addresses) {
    Row values = {0};
    FOR_EACH_BIT(index, step->lanes) {
        unsigned lane = (unsigned)index;
        uint32_t offset = addresses->low[lane];
        const Image *image =
            find_image(step, lane, offset / IMAGE_ENTRY_BYTES,
                       addresses->high[lane] == SURFACE_TABLE >> 32 ? A_SURFACE : A_TEXTURE);
        if (image && !find_word(image, offset % IMAGE_ENTRY_BYTES / 4, &values[lane]))
            machine_fault(step->machine, FAULT_ILLEGAL_INSTRUCTION, lane,
                          "txq and suq of .channel_data_type and .channel_order are not supported");
    }
    write_result(step, values);
}
