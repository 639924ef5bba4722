// Defines every call in the table, and finds them by name.
#include "sim/api/cublas/matmul.h"
#include "sim/api/cublas/routines.h"
#include "sim/api/cuda/contexts.h"
#include "sim/api/cuda/copies.h"
#include "sim/api/cuda/graphs.h"
#include "sim/api/cuda/jit.h"
#include "sim/api/cuda/memory.h"
#include "sim/api/cuda/modules.h"
#include "sim/api/cuda/properties.h"
#include "sim/api/cuda/streams.h"
#include "sim/api/cuda/tensor_maps.h"
#include "sim/api/cuda/textures.h"
#include "sim/api/hip/calls.h"
#include "sim/api/hip/properties.h"
#include "sim/api/table.h"

#include <ctype.h>
#include <string.h>

// Rows that share an expression's shape also share parameters that some of them ignore.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(bugprone-reserved-identifier,misc-unused-parameters,readability-non-const-parameter)

#define ON_CALL(parameters, expression, symbol, name, api, version, is_twin, library)              \
    PUBLIC int symbol parameters;                                                                  \
    int symbol parameters {                                                                        \
        Caller *caller = enter(api, is_twin);                                                      \
        return leave(caller, is_initialised(caller) ? (expression) : STATUS_NOT_INITIALISED);      \
    }
#define ON_PLAIN(type, parameters, expression, symbol, ...)                                        \
    PUBLIC type symbol parameters;                                                                 \
    type symbol parameters {                                                                       \
        return expression;                                                                         \
    }
#define ON_REFUSED(parameters, symbol, name, api, ...)                                             \
    PUBLIC int symbol(parameters);                                                                 \
    int symbol(parameters) {                                                                       \
        return refuse_call(api, #name);                                                            \
    }

__attribute__((noinline)) static int refuse_call(Api api, const char *name) {
    Caller *caller = enter(api, false);
    return leave(caller, not_supported(caller, name));
}

#include "sim/api/calls.def"
#undef ON_CALL
#undef ON_PLAIN
#undef ON_REFUSED
// NOLINTEND(bugprone-reserved-identifier,misc-unused-parameters,readability-non-const-parameter)

typedef struct {
    const char *name;
    void (*function)(void);
    Api api;
    int version;
    bool is_twin;
} EntryPoint;

// HIP's calls that differ between its libraries count as being new in each.
enum {
    SINCE_ANY = 0,
    SINCE_CUDART_12 = 0,
    SINCE_CUDART_13 = 0,
    SINCE_CUBLAS_12 = 0,
    SINCE_CUBLAS_13 = 0,
    SINCE_AMDHIP_5 = 0,
    SINCE_AMDHIP_6 = 600,
    SINCE_AMDHIP_7 = 700
};

#define ENTRY_POINT(symbol, name, api, version, is_twin, library)                                  \
    {#name, (void (*)(void))symbol, api, (version) + SINCE_##library, is_twin},
#define ON_CALL(parameters, expression, ...) ENTRY_POINT(__VA_ARGS__)
#define ON_PLAIN(type, parameters, expression, ...) ENTRY_POINT(__VA_ARGS__)
#define ON_REFUSED(parameters, ...) ENTRY_POINT(__VA_ARGS__)

static const EntryPoint entry_points[] = {
#include "sim/api/calls.def"
};

// A driver call is asked for without its _v2, and any call without its twin's suffix.
static bool is_form_of(const EntryPoint *entry, const char *name) {
    if (!starts_with(entry->name, name))
        return false;
    const char *rest = entry->name + strlen(name);
    if (entry->api == API_DRIVER && starts_with(rest, "_v") && isdigit((unsigned char)rest[2]))
        rest += strlen("_v2");
    return entry->is_twin ? *rest == '_' && rest[1] != 'v' : !*rest;
}

Status find_entry_point(Api api, const char *name, void **function, int version, uint64_t flags,
                        int *outcome) {
    enum { FOUND, NO_SUCH_NAME, TOO_NEW };
    if (!name || !function || flags > LOOKUP_TWINS)
        return STATUS_BAD_VALUE;
    if (api == API_HIP && version >= SINCE_AMDHIP_6 && !strcmp(name, "hipGetDeviceProperties"))
        name = "hipGetDevicePropertiesR0600";
    const EntryPoint *best = NULL;
    bool is_known = false;
    for (const EntryPoint *entry = entry_points; entry < entry_points + COUNT_OF(entry_points);
         entry++) {
        if (entry->api != api || !is_form_of(entry, name))
            continue;
        is_known = true;
        // A twin follows the call that it belongs to.
        if (entry->version <= version && (!entry->is_twin || flags == LOOKUP_TWINS) &&
            (!best || entry->version >= best->version))
            best = entry;
    }
    *function = NULL;
    if (best)
        memcpy(function, &best->function, sizeof *function);
    OFFER(outcome, best ? FOUND : is_known ? TOO_NEW : NO_SUCH_NAME);
    return STATUS_OK;
}
