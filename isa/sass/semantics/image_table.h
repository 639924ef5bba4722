// TXQ tells only an image's size. For all else that txq and suq ask, compiled code loads a word
// from a table of the driver's, which has an entry for each handle. We give the tables addresses
// where there is no memory, and answer those loads.
#pragma once

#include "isa/sass/semantics/access.h"

#define TEXTURE_TABLE UINT64_C(0x1f0200000000)
#define SURFACE_TABLE UINT64_C(0x1f0300000000)
enum { IMAGE_ENTRY_BYTES = 64 };

static inline bool is_in_image_table(uint32_t high_word) {
    return high_word == TEXTURE_TABLE >> 32 || high_word == SURFACE_TABLE >> 32;
}

void load_from_image_table(const Step *step, const LaneAddresses *addresses);
