// Stored results, a full disk and a closed pipe.
#include "sim/base/files.h"
#include "tests/support/cli.h"

#include <glob.h>

TEST(a_stored_version_1_result_opens_whole) {
    const char *stored = "tests/data/version1.json";
    json_t *old = json_load_file(stored, 0, NULL);
    json_t *now = RESULT_OF("traces/saxpy");
    const char *fresh = write_scratch("now.json", read_whole(scratch("result.json"), NULL));
    json_t *difference = run_for_json((const char *const[]){"compare", stored, fresh, NULL});
    const json_t *pair = kernel_at(difference, 0);
    CHECK_EQUAL(json_integer_value(json_array_get(json_object_get(pair, "cycles"), 0)),
                count_in(kernel_at(old, 0), "cycles"));
    CHECK(json_object_size(json_object_get(pair, "stalls_ns")) > 3);

    // Every field, key and metric that it has is still written, but the key that power.limit
    // replaced.
    json_object_del(json_object_get(old, "config"), "tensor.power_clock");
    json_t *const parts[][2] = {{old, now},
                                {kernel_at(old, 0), kernel_at(now, 0)},
                                {json_object_get(old, "config"), json_object_get(now, "config")},
                                {json_object_get(kernel_at(old, 0), "metrics"),
                                 json_object_get(kernel_at(now, 0), "metrics")}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (void *at = json_object_iter(parts[i][0]); at;
             at = json_object_iter_next(parts[i][0], at))
            CHECK_STRING(json_object_get(parts[i][1], json_object_iter_key(at))
                             ? ""
                             : json_object_iter_key(at),
                         "");
    }
    json_decref(old);
    json_decref(now);
    json_decref(difference);
}

static Finished in_shell(const char *script) {
    Finished finished = run_process(
        (const char *const[]){"bash", "-c", script, lanesim_path(), scratch("out"), NULL}, NULL);
    keep(finished.out);
    keep(finished.err);
    return finished;
}

// A limit on the size of files stands in for the disk.
TEST(a_full_disk_is_an_error_and_leaves_the_old_file) {
    static const char *const commands[] = {
        "run traces/labs/banks.lst --json",
        "run traces/labs/banks.lst --csv",
        "run traces/labs/banks.lst --html",
        "run traces/labs/banks.lst --timeline",
        "run traces/labs/banks.lst --save-trace",
        "trace convert traces/labs/banks.lst",
        "lab banks --json",
        "lab banks --html",
        "compare tests/data/version1.json tests/data/version1.json --html"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        write_scratch("out", "old");
        CHECK_REFUSED(in_shell(formatted("ulimit -f 1; \"$0\" %s \"$1\" >/dev/null", commands[i])),
                      "cannot write");
        CHECK_STRING(read_whole(scratch("out"), NULL), "old");
        glob_t found = {0};
        glob(scratch("{*,.[!.]*}"), GLOB_BRACE, NULL, &found);
        CHECK_EQUAL(found.gl_pathc, 1);
        globfree(&found);
    }
    write_scratch("study.cfg", formatted("traces = \"%s\";",
                                         (char *)keep(realpath("traces/labs/banks.lst", NULL))));
    CHECK_REFUSED(
        in_shell("ulimit -f 1; \"$0\" sweep \"${1%out}study.cfg\" --out \"$1.d\" >/dev/null"),
        "cannot write");
    CHECK_CONTAINS(in_shell("\"$0\" sweep \"${1%out}study.cfg\" --out \"$1.d\"").out,
                   "0 done already");
}

TEST(a_closed_pipe_is_no_error) {
    static const char *const commands[] = {"trace dump traces/labs/latency.lst",
                                           "lab step traces/labs/latency.lst",
                                           "run traces/labs/banks.lst --timeline -"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        Finished finished = in_shell(formatted("set -o pipefail; \"$0\" %s | true", commands[i]));
        CHECK_EQUAL(finished.status, 0);
        CHECK(!strstr(finished.err, "error"));
    }
}
