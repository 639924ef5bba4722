// Finding device code: the images in a fatbin, and the fatbins in a host program.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

typedef enum { IMAGE_PTX = 1, IMAGE_CUBIN = 2 } ImageKind;

// A view of one image inside a fatbin, which may be compressed.
typedef struct {
    ImageKind kind;
    unsigned arch;
    bool arch_specific; // an "a" target, such as sm_90a
    unsigned fatbin;    // which of the fatbins that were listed it is in
    uint64_t flags, plain_size;
    const uint8_t *data;
    size_t size;
} CodeImage;

typedef ARRAY(CodeImage) CodeImages;

// The size of the fatbin, cubin or zero-terminated PTX text at `data`, from its own headers.
size_t image_extent(const void *data);

// Lists the images of the fatbins laid end to end in `data`, or of one bare cubin or PTX text.
bool fatbin_list(const uint8_t *data, size_t size, CodeImages *images, Place place, Error *error);

// Replaces the contents of `plain`.
bool image_unpack(const CodeImage *image, Bytes *plain, Place place, Error *error);

// What a GPU of `arch` would take: its own cubin, or else PTX that it can compile. Failing both,
// the cubin of the nearest architecture. NULL if there is none of these.
const CodeImage *choose_image(const CodeImages *images, unsigned arch);
