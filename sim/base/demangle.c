#include "sim/base/demangle.h"

#include "sim/base/alloc.h"

#include <libiberty/demangle.h>

static char *demangle_with(const char *symbol, int options) {
    char *name = cplus_demangle_v3(symbol, options);
    return name ? name : copy_string(symbol);
}

char *demangle(const char *symbol) {
    return demangle_with(symbol, DMGL_ANSI | DMGL_PARAMS);
}

char *demangle_short(const char *symbol) {
    return demangle_with(symbol, DMGL_ANSI);
}
