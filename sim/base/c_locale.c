#include "sim/base/c_locale.h"

#include "sim/base/alloc.h"

// glibc has one such object, and so allocates nothing here.
locale_t use_c_locale(void) {
    return uselocale(require_memory(newlocale(LC_ALL_MASK, "C", (locale_t)0)));
}
