// The test runner: run-tests LANESIM SHARED [ONLY]. SHOW_TIMES=1 also prints how long each test
// took.
#include "tests/support/test.h"

#include "sim/base/files.h"
#include "sim/base/thread_pool.h"
#include "sim/base/tools.h"
#include "tests/support/process.h"

#include <CUnit/TestRun.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 2 };

typedef struct {
    const char *file, *name;
    void (*run)(void);
} Test;

static ARRAY(Test) tests;
static ARRAY(void *) kept;
static const char *lanesim, *shared;
static char *scratch_folder;
static const char *skipped_for; // what is absent, if the running test was skipped

void register_test(const char *file, const char *name, void (*test)(void)) {
    ARRAY_PUSH(&tests, (Test){file, name, test});
}

static void record(bool passed, const char *message, const char *file, int line) {
    CU_assertImplementation(passed, (unsigned)line, message, file, "", CU_FALSE);
}

void fail_now(const char *what, const char *file, int line) {
    CU_assertImplementation(CU_FALSE, (unsigned)line, what, file, "", CU_TRUE);
    abort();
}

void check_equal(uint64_t actual, uint64_t expected, const char *what, const char *file, int line) {
    bool equal = actual == expected;
    record(equal,
           equal ? what : formatted("%s is %" PRIu64 ", not %" PRIu64, what, actual, expected),
           file, line);
}

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line) {
    record(fabs(actual - expected) <= tolerance,
           formatted("%s is %g, not within %g of %g", what, actual, tolerance, expected), file,
           line);
}

void check_string(const char *actual, const char *expected, const char *file, int line) {
    bool equal = strcmp(actual, expected) == 0;
    record(equal, equal ? "" : formatted("got '%.1000s', not '%.1000s'", actual, expected), file,
           line);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    bool found = strstr(text, part) != NULL;
    record(found, found ? part : formatted("'%s' is not in: %.1500s", part, text), file, line);
}

const char *lanesim_path(void) {
    return lanesim;
}

void skip_for_lack_of(const char *what) {
    skipped_for = what;
}

bool lacks(const char *absent) {
    const char *ci = getenv("CI");
    if (absent && ci && *ci)
        fail_now(formatted("%s is absent, and CI may not skip tests", absent), __FILE__, __LINE__);
    if (absent)
        skip_for_lack_of(absent);
    return absent != NULL;
}

bool have_program(const char *name) {
    return !lacks(keep(find_in_folders(formatted("%s:/usr/sbin", getenv("PATH")), name)) ? NULL
                                                                                         : name);
}

const char *shared_path(const char *relative) {
    if (is_folder(shared))
        return formatted("%s/%s", shared, relative);
    skip_for_lack_of(shared);
    return NULL;
}

void *keep(void *memory) {
    ARRAY_PUSH(&kept, memory);
    return memory;
}

const char *formatted(const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    return keep(text.items);
}

const char *scratch(const char *name) {
    if (!scratch_folder)
        scratch_folder = new_scratch_folder();
    return formatted("%s/%s", scratch_folder, name);
}

void write_bytes_to(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    size_t written = fwrite(bytes, 1, size, file);
    REQUIRE(fclose(file) == 0 && written == size);
}

const char *write_scratch(const char *name, const char *text) {
    const char *path = scratch(name);
    write_bytes_to(path, text, strlen(text));
    return path;
}

char *read_whole(const char *path, size_t *size) {
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    char *text = read_stream(file, size);
    fclose(file);
    return keep(text);
}

const char *replaced(const char *text, const char *from, const char *to) {
    const char *found = strstr(text, from);
    REQUIRE(found);
    return formatted("%.*s%s%s", (int)(found - text), text, to, found + strlen(from));
}

const char *all_replaced(const char *text, const char *from, const char *to) {
    Text result = {0};
    for (const char *found = NULL; (found = strstr(text, from)); text = found + strlen(from))
        text_add(&result, "%.*s%s", (int)(found - text), text, to);
    text_add(&result, "%s", text);
    return keep(result.items);
}

uint64_t number_from_environment(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    uint64_t number = otherwise;
    REQUIRE(!text || parse_unsigned(text, 10, &number));
    return number;
}

static void clean_up(void) {
    ARRAY_FOR_EACH(void *, memory, &kept)
        free(*memory);
    kept.count = 0;
    if (scratch_folder)
        remove_scratch_folder(scratch_folder);
    scratch_folder = NULL;
}

static bool run_test(const Test *test) {
    CU_pSuite suite = CU_get_suite(test->file);
    if (!suite)
        suite = CU_add_suite(test->file, NULL, NULL);
    skipped_for = NULL;
    uint64_t start = host_nanoseconds();
    CU_run_test(suite, CU_add_test(suite, test->name, test->run));
    clean_up();
    if (getenv("SHOW_TIMES"))
        printf("%6.1f s %s\n", (double)(host_nanoseconds() - start) * 1e-9, test->name);
    for (CU_pFailureRecord failure = CU_get_failure_list(); failure; failure = failure->pNext)
        printf("%s:%u: FAILED %s: %s\n", failure->strFileName, failure->uiLineNumber, test->name,
               failure->strCondition);
    if (skipped_for)
        printf("%s: skipped %s: %s is absent\n", test->file, test->name, skipped_for);
    else if (!CU_get_number_of_asserts())
        printf("%s: FAILED %s: it asserts nothing\n", test->file, test->name);
    fflush(stdout);
    return !CU_get_number_of_failures() && (skipped_for || CU_get_number_of_asserts());
}

// EXCEPT has parts of names, with blanks between.
static bool is_left_out(const Test *test) {
    const char *except = getenv("EXCEPT");
    char *parts = copy_string(except ? except : "");
    char *rest = NULL;
    const char *part = strtok_r(parts, " ", &rest);
    while (part && !strstr(test->name, part))
        part = strtok_r(NULL, " ", &rest);
    bool found = part != NULL;
    free(parts);
    return found;
}

// In memory that the workers share.
typedef struct {
    atomic_size_t next;
    atomic_uint passes, failures, skips;
} Score;

static void work_through_tests(Score *score, const char *only) {
    // One test's lines then stay together.
    static char lines[1 << 16];
    setvbuf(stdout, lines, _IOFBF, sizeof lines);
    for (size_t i = score->next++; i < tests.count; i = score->next++) {
        const Test *test = &tests.items[i];
        if ((strstr(test->file, only) || strstr(test->name, only)) && !is_left_out(test))
            ++*(!run_test(test) ? &score->failures : skipped_for ? &score->skips : &score->passes);
    }
    CU_cleanup_registry();
}

int main(int argc, char **argv) {
    if (argc < 3 || CU_initialize_registry() != CUE_SUCCESS) {
        fputs("usage: run-tests LANESIM SHARED [ONLY]\n", stderr);
        return 2;
    }
    lanesim = argv[1];
    shared = argv[2];
    Score *score =
        mmap(NULL, sizeof *score, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require_memory(score == MAP_FAILED ? NULL : score);
    for (unsigned i = 0; i < WORKERS; i++) {
        if (fork() == 0) {
            work_through_tests(score, argc > 3 ? argv[3] : "");
            return 0;
        }
    }
    for (int status = 0; wait(&status) > 0;) {
        if (status) {
            printf("FAILED: a test crashed or leaked (wait status %d)\n", status);
            score->failures++;
        }
    }
    CU_cleanup_registry();
    printf("%u passed, %u failed, %u skipped\n", score->passes, score->failures, score->skips);
    return score->failures || !(score->passes + score->skips);
}
