// The functions that answer for the vendors' libraries. Each call has its own, so that the notice
// can name it.
#include "sim/channel/folder.h"
#include "sim/preload/audit.h"

#include <stdatomic.h>
#include <stdlib.h>

// The last few are shared by all the further calls of a library.
enum { REFUSALS = 4096, SHARED_REFUSALS = 64 };

static struct {
    const VendorLibrary *library;
    const char *call;
    atomic_bool is_reported; // in the first of a library's
} refusals[REFUSALS];
static size_t refusal_count;

__attribute__((noinline)) static long refuse(size_t number) {
    const VendorLibrary *library = refusals[number].library;
    size_t first = 0;
    while (refusals[first].library != library)
        first++;
    char text[256];
    snprintf(text, sizeof text, "lanesim does not provide it, so %.150s and its other calls fail",
             refusals[number].call);
    if (!atomic_exchange(&refusals[first].is_reported, true))
        report(LOADER_NOTICE, library->name, text);
    return library->error;
}

#define SIXTEEN(each, n)                                                                           \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)        \
        each(n##8) each(n##9) each(n##a) each(n##b) each(n##c) each(n##d) each(n##e) each(n##f)
#define SIXTEEN_SQUARED(each, n)                                                                   \
    SIXTEEN(each, n##0)                                                                            \
    SIXTEEN(each, n##1)                                                                            \
    SIXTEEN(each, n##2)                                                                            \
    SIXTEEN(each, n##3)                                                                            \
    SIXTEEN(each, n##4)                                                                            \
    SIXTEEN(each, n##5) SIXTEEN(each, n##6) SIXTEEN(each, n##7) SIXTEEN(each, n##8)                \
        SIXTEEN(each, n##9) SIXTEEN(each, n##a) SIXTEEN(each, n##b) SIXTEEN(each, n##c)            \
            SIXTEEN(each, n##d) SIXTEEN(each, n##e) SIXTEEN(each, n##f)
#define ALL(each)                                                                                  \
    SIXTEEN_SQUARED(each, 0x0)                                                                     \
    SIXTEEN_SQUARED(each, 0x1)                                                                     \
    SIXTEEN_SQUARED(each, 0x2)                                                                     \
    SIXTEEN_SQUARED(each, 0x3)                                                                     \
    SIXTEEN_SQUARED(each, 0x4)                                                                     \
    SIXTEEN_SQUARED(each, 0x5) SIXTEEN_SQUARED(each, 0x6) SIXTEEN_SQUARED(each, 0x7)               \
        SIXTEEN_SQUARED(each, 0x8) SIXTEEN_SQUARED(each, 0x9) SIXTEEN_SQUARED(each, 0xa)           \
            SIXTEEN_SQUARED(each, 0xb) SIXTEEN_SQUARED(each, 0xc) SIXTEEN_SQUARED(each, 0xd)       \
                SIXTEEN_SQUARED(each, 0xe) SIXTEEN_SQUARED(each, 0xf)
#define DEFINE(n)                                                                                  \
    static long refuse_##n(void) {                                                                 \
        return refuse(n);                                                                          \
    }
#define LIST(n) refuse_##n,

ALL(DEFINE)

static long (*const functions[REFUSALS])(void) = {ALL(LIST)};

static const char *explain(void) {
    return "lanesim does not provide this library";
}

// A program asks for the words of an error next, and would take its number for their address.
static bool returns_text(const char *call) {
    static const char *const words[] = {
        "ErrorString", "ErrorName",    "StatusString", "StatusName",  "LastError",
        "_to_string",  "error_string", "ToString",     "status_name", "status_description"};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (strstr(call, words[i]))
            return true;
    }
    return false;
}

static long explain_into(int error, const char **text) {
    (void)error;
    *text = explain();
    return 0;
}

static long no_version(void) {
    return 0;
}

uintptr_t refusal_for(const VendorLibrary *library, const char *call) {
    // These return a version and no status, and a program may ask without meaning to use cuDNN.
    if (strstr(call, "cudnnGet") == call && strstr(call, "Version"))
        return (uintptr_t)no_version;
    if (strcmp(call, "cuptiGetResultString") == 0 || strcmp(call, "cuptiGetErrorMessage") == 0)
        return (uintptr_t)explain_into;
    if (returns_text(call))
        return (uintptr_t)explain;
    size_t number =
        refusal_count < REFUSALS - SHARED_REFUSALS ? refusal_count : REFUSALS - SHARED_REFUSALS;
    while (number < refusal_count && refusals[number].library != library)
        number++;
    if (number == refusal_count) {
        refusals[refusal_count++].library = library;
        refusals[number].call = number < REFUSALS - SHARED_REFUSALS ? strdup(call) : "this";
    }
    return (uintptr_t)functions[number];
}
