// The rest of the API. A program that names these still loads, and hears of it if it calls one.
#include "sim/api/cuda/runtime.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are NVIDIA's
#define UNSUPPORTED_TWIN(name, suffix)                                                             \
    UNSUPPORTED(name)                                                                              \
    API(name##suffix, void) {                                                                      \
        return name();                                                                             \
    }
#include "sim/api/cuda/unsupported.def"
// NOLINTEND(bugprone-reserved-identifier)
