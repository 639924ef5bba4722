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

// A macro cannot be used within itself, so each hexadecimal digit has its own.
// clang-format off
#define THIRD_DIGITS(each, n)                                                                      \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)        \
    each(n##8) each(n##9) each(n##a) each(n##b) each(n##c) each(n##d) each(n##e) each(n##f)
#define SECOND_DIGITS(each, n)                                                                     \
    THIRD_DIGITS(each, n##0) THIRD_DIGITS(each, n##1) THIRD_DIGITS(each, n##2)                     \
    THIRD_DIGITS(each, n##3) THIRD_DIGITS(each, n##4) THIRD_DIGITS(each, n##5)                     \
    THIRD_DIGITS(each, n##6) THIRD_DIGITS(each, n##7) THIRD_DIGITS(each, n##8)                     \
    THIRD_DIGITS(each, n##9) THIRD_DIGITS(each, n##a) THIRD_DIGITS(each, n##b)                     \
    THIRD_DIGITS(each, n##c) THIRD_DIGITS(each, n##d) THIRD_DIGITS(each, n##e)                     \
    THIRD_DIGITS(each, n##f)
#define ALL(each)                                                                                  \
    SECOND_DIGITS(each, 0x0) SECOND_DIGITS(each, 0x1) SECOND_DIGITS(each, 0x2)                     \
    SECOND_DIGITS(each, 0x3) SECOND_DIGITS(each, 0x4) SECOND_DIGITS(each, 0x5)                     \
    SECOND_DIGITS(each, 0x6) SECOND_DIGITS(each, 0x7) SECOND_DIGITS(each, 0x8)                     \
    SECOND_DIGITS(each, 0x9) SECOND_DIGITS(each, 0xa) SECOND_DIGITS(each, 0xb)                     \
    SECOND_DIGITS(each, 0xc) SECOND_DIGITS(each, 0xd) SECOND_DIGITS(each, 0xe)                     \
    SECOND_DIGITS(each, 0xf)
// clang-format on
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
