// What the faces share: the process's one driver, and the way into and out of a call.
//
// The headers in cuda/ and hip/ give each API's types as its ABI has them, so that building needs
// no vendor's headers. An address that a kernel can use is a uint64_t, whatever the API calls it.
#pragma once

#include "sim/driver/driver.h"

typedef enum { API_DRIVER, API_CUDA, API_HIP, API_CUBLAS, API_COUNT } Api;

// As CUDA and HIP count their versions.
enum { CUDA_12_VERSION = 12090, CUDA_13_VERSION = 13000 };
enum { HIP_5_VERSION = 50200000, HIP_6_VERSION = 60300000, HIP_7_VERSION = 70200000 };

// process.c

// Takes the lock. A runtime's first call opens the device; the driver API leaves that to cuInit.
Caller *enter(Api api, bool implies_own_stream);
bool is_initialised(const Caller *caller);
// Gives the lock back, and returns the API's number for the result. A sticky error overrides it.
int leave(Caller *caller, Status status);

// Only the lock, for registration: a program that never uses the GPU should not need one.
Driver *lock_driver(void);
void unlock_driver(void);

// Of the call that is being made.
Api api_of(const Caller *caller);
// As not_supported, for code that has no Caller at hand.
Status refuse(const char *what);

int initialise_driver(unsigned flags);
// Resets the primary context, and forgets the last error.
Status reset_runtime(Caller *caller);
// Each runtime keeps its own for each thread. The driver API has none.
int read_last_error(Api api, bool clears);
// The thread's pending status of a step that is no call of its own.
Status *step_status(Caller *caller);

// errors.c

#define UNKNOWN_CUDA_ERROR "unrecognized error code"

int error_number(Api api, Status status);
// These are NULL for a number that the API does not have.
const char *error_name(Api api, int number);
const char *error_text(Api api, int number);
int answer_text(const char **answer, const char *text);

static inline const char *text_or(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

// entry_points.c

enum { LOOKUP_TWINS = 2 };

// The newest form of a driver call or a HIP call that the version has. Prints nothing.
Status find_entry_point(Api api, const char *name, void **function, int version, uint64_t flags,
                        int *outcome);

// A per-thread twin that is given no flags looks for other twins.
static inline uint64_t lookup_flags(const Caller *caller, uint64_t flags) {
    return !flags && caller->implies_own_stream ? LOOKUP_TWINS : flags;
}

// For the table's expressions, which cannot have statements.

// The second step if the first succeeds.
#define THEN(first, second) (step_failed(caller, first) ? *step_status(caller) : (Status)(second))
#define GIVEN(condition, step) ((condition) ? (Status)(step) : (Status)STATUS_BAD_VALUE)
#define ON_GPU(ordinal, step) ((ordinal) ? (Status)STATUS_BAD_DEVICE : (Status)(step))
// The same as GIVEN, for an expression that makes an Operation.
#define MADE_FROM(pointer, operation) ((pointer) ? (operation) : failed_operation(STATUS_BAD_VALUE))
// A member of an object that `lookup` finds, or else `missing`.
#define MEMBER(out, lookup, member, missing) ((lookup) ? ANSWER(out, (lookup)->member) : (missing))

static inline bool step_failed(Caller *caller, Status status) {
    *step_status(caller) = status;
    return status != STATUS_OK;
}
