// Captures as people send them, and with what tracers get wrong.
#include "sim/base/files.h"
#include "tests/support/cli.h"
#include "tests/support/kernel.h"

#include <sys/stat.h>
#include <unistd.h>

static Finished shell(const char *command) {
    Finished finished = run_process((const char *[]){"sh", "-c", command, NULL}, NULL);
    keep(finished.out);
    keep(finished.err);
    return finished;
}

TEST(a_packed_capture_gives_the_same_result_and_leaves_nothing_behind) {
    static const char *const ways[][2] = {{"a.tar", "tar -cf"},
                                          {"a.tgz", "tar -czf"},
                                          {"a.tar.xz", "tar -cJf"},
                                          {"a.tar.zst", "tar --zstd -cf"},
                                          {"a.zip", "zip -qr"}};
    if (!have_program("zip") || !have_program("zstd") || !have_program("xz"))
        return;
    REQUIRE(mkdir(scratch("temporary"), 0700) == 0);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const char *archive = scratch(ways[i][0]);
        REQUIRE(shell(formatted("%s '%s' traces/saxpy", ways[i][1], archive)).status == 0);
        CHECK(same_results(RESULT_OF(archive), RESULT_OF("traces/saxpy")));
        CHECK_EQUAL(shell(formatted("TMPDIR='%s' '%s' run '%s'", scratch("temporary"),
                                    lanesim_path(), archive))
                        .status,
                    0);
    }
    CHECK_EQUAL(rmdir(scratch("temporary")), 0);
    const char *plain =
        write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {"0 NOP 0 0"})));
    REQUIRE(shell(formatted("gzip -k '%s' && zstd -q '%s'", plain, plain)).status == 0);
    CHECK(same_results(RESULT_OF(formatted("%s.gz", plain)), RESULT_OF(plain)));
    CHECK(same_results(RESULT_OF(formatted("%s.zst", plain)), RESULT_OF(plain)));
}

TEST(nothing_is_unpacked_outside_the_private_folder) {
    const char *outside =
        write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {"0 NOP 0 0"})));
    REQUIRE(shell(formatted("tar -cPf '%s' --transform 's,^,../../../../..,' '%s'",
                            scratch("a.tar"), outside))
                .status == 0);
    REQUIRE(unlink(outside) == 0);
    CHECK_EQUAL(LANESIM("run", scratch("a.tar")).status, 2);
    CHECK(!path_exists(outside));
}

TEST(junk_in_a_header_can_be_overridden) {
    const char *text = kernel_text(KERNEL(.warps = {"0 NOP 0 0"}));
    const char *trace =
        write_scratch("kernel-1.traceg", replaced(replaced(text, "nregs = 32", "nregs = 30001"),
                                                  "binary version = 80", "binary version = 0"));
    CHECK_REFUSED(LANESIM("run", trace, "--gpu=t4"), "--registers N overrides it");
    json_t *result = RESULT_OF(trace, "--gpu=t4", "--registers=40");
    CHECK_NEAR(metric_in(kernel_at(result, 0), "launch__registers_per_thread"), 40, 0);
    json_decref(result);
}

TEST(a_capture_whose_every_address_is_0_fails_its_check) {
    const char *text =
        kernel_text(KERNEL(.warps = {"1 R1 LDG.E 1 R2 4 1 0x0 0; 0 STG.E 2 R4 R1 4 1 0x0 0"}));
    CHECK_REFUSED(LANESIM("trace", "check", write_scratch("kernel-1.traceg", text)), "address");
    CHECK_EQUAL(LANESIM("trace", "check",
                        write_scratch("kernel-1.traceg", all_replaced(text, "0x0 0", "0x1000 4")))
                    .status,
                0);
}

TEST(a_list_that_repeats_another_is_no_second_context) {
    write_scratch("kernel-1-ctx_0x10.traceg", kernel_text(KERNEL(.warps = {"0 NOP 0 0"})));
    write_scratch("kernelslist.g", "kernel-1-ctx_0x10.traceg\n");
    write_scratch("kernelslist_ctx_0x10.g", "kernel-1-ctx_0x10.traceg\n");
    Finished finished = LANESIM("run", scratch("."));
    CHECK_EQUAL(finished.status, 0);
    CHECK(!strstr(finished.err, "ran in turn") && !strstr(finished.out, "Total:"));
}
