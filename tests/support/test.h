// TEST(name) { ... } registers a CUnit test in a suite named after its file. Tests run from the top
// of the repository.
#pragma once

#include "sim/base/bits.h"
#include "sim/base/error.h"

#include <CUnit/CUnit.h>
#include <inttypes.h>
#include <string.h>

void register_test(const char *file, const char *name, void (*test)(void));

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        register_test(__FILE__, #name, name);                                                      \
    }                                                                                              \
    static void name(void)

// Unlike CUnit's own assertions, these show the values.
void check_equal(uint64_t actual, uint64_t expected, const char *what, const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
void check_string(const char *actual, const char *expected, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

#define CHECK(condition)                                                                           \
    CU_assertImplementation((condition) != 0, __LINE__, #condition, __FILE__, "", CU_FALSE)
#define CHECK_EQUAL(actual, expected) check_equal(actual, expected, #actual, __FILE__, __LINE__)
#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) check_contains(text, part, __FILE__, __LINE__)
#define CHECK_STRING(actual, expected) check_string(actual, expected, __FILE__, __LINE__)

// Ends the test if the condition does not hold.
#define REQUIRE(condition) ((condition) ? (void)0 : fail_now(#condition, __FILE__, __LINE__))
_Noreturn void fail_now(const char *what, const char *file, int line);

// The built program.
const char *lanesim_path(void);

// Marks the test as skipped; it should then return. `what` must outlast the test.
void skip_for_lack_of(const char *what);

// The same for a tool, unless `absent` is NULL; but in CI the test fails.
bool lacks(const char *absent);
bool have_program(const char *name);

// A path in the shared material; or NULL, having marked the test as skipped, if that is absent.
const char *shared_path(const char *relative);

// Memory and files that last until the end of the test.
void *keep(void *memory);
const char *formatted(const char *format, ...) PRINTF_LIKE(1);
const char *scratch(const char *name);
const char *write_scratch(const char *name, const char *text);
void write_bytes_to(const char *path, const void *bytes, size_t size);
char *read_whole(const char *path, size_t *size);

// `text` with the first `from`, which must be there, or with every one, changed to `to`.
const char *replaced(const char *text, const char *from, const char *to);
const char *all_replaced(const char *text, const char *from, const char *to);

// A seeded sequence.
static inline uint32_t random_below(uint64_t *state, uint32_t bound) {
    return hash_below(scramble(++*state), bound);
}

// The value of an environment variable that tunes the tests, if it is set.
uint64_t number_from_environment(const char *name, uint64_t otherwise);
