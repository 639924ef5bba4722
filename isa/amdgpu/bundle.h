// Clang's offload bundles, which hold a code object for each target and may be compressed.
#pragma once

#include "isa/amdgpu/code_object.h"

// Reads no further than the first byte that says otherwise.
bool is_bundle(const void *data);
// The size of the bundle at `data`, from its own headers.
size_t bundle_extent(const void *data);
// The same for one that must lie within `size` bytes; 0 if there is none.
size_t bundle_length(const uint8_t *data, size_t size);

// The newest architecture that lanesim models and that the bundles laid end to end in `data` have
// code for. Having none is an error.
unsigned bundles_arch(const uint8_t *data, size_t size, Place place, Error *error);

// Reads a bare code object, or from a bundle the one for `arch`, or else for another target that
// lanesim models. Free the object even if this fails.
bool code_object_of_image(const uint8_t *data, size_t size, unsigned arch, CodeObject *object,
                          Error *error);
