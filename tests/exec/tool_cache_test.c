// What a tool made is kept only if it is whole.
#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/resource.h>

enum { ROOM = 4096, LISTING_BYTES = 3 * ROOM };

// Like nvdisasm, it takes no notice when its output cannot be written.
static bool write_listing(const char *target, const char *input, const char *output, Text *printed,
                          Error *error) {
    (void)input;
    const char *command = formatted("head -c %d /dev/zero | tr '\\0' x %s%s 2>/dev/null; true",
                                    LISTING_BYTES, strcmp(target, "file") == 0 ? ">" : "",
                                    strcmp(target, "file") == 0 ? output : "");
    return run_tool((const char *[]){"/bin/sh", "-c", command, NULL}, printed, error);
}

static size_t bytes_made(const char *target, rlim_t room) {
    struct rlimit usual;
    Bytes input = {(uint8_t *)"code", 4, 4};
    Bytes result = {0};
    Error error = {0};
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room ? room : usual.rlim_cur, usual.rlim_max});
    bool is_made = run_cached(write_listing, copy_string(target), &input, &result, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    error_free(&error);
    free(result.items);
    return is_made ? result.count : 0;
}

TEST(a_full_disk_leaves_nothing_cut_off_in_the_cache) {
    const char *usual = getenv("XDG_CACHE_HOME") ? formatted("%s", getenv("XDG_CACHE_HOME")) : "";
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    setenv("XDG_CACHE_HOME", scratch("cache"), true);
    CHECK_EQUAL(bytes_made("printed", ROOM), LISTING_BYTES + 1);
    CHECK_EQUAL(bytes_made("printed", 0), LISTING_BYTES + 1);
    CHECK_EQUAL(bytes_made("file", ROOM), 0);
    CHECK_EQUAL(bytes_made("file", 0), LISTING_BYTES);
    setenv("XDG_CACHE_HOME", usual, true);
    signal(SIGXFSZ, handler);
}
