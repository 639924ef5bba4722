// The tracers here are shell scripts, which note what they were told and copy a capture into place.
#include "tests/support/capture.h"
#include "tests/support/kernel.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *write_script(const char *name, const char *body) {
    const char *path = write_scratch(name, formatted("#!/bin/sh\n%s\n", body));
    REQUIRE(chmod(path, 0700) == 0);
    return path;
}

static const char *stand_in_rocprof(void) {
    return write_script("rocprofv3", "here=$(dirname \"$0\"); echo \"$*\" > \"$here/told\"\n"
                                     "cp -R \"$here/capture/.\" \"$3\"\n"
                                     "while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"");
}

// CUDA is what loads the NVBit tracer, so here the program does the tracer's work.
static const char *stand_in_cuda_program(void) {
    write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {"0 NOP 0 0"}, .name = "alpha")));
    write_scratch("kernel-2.traceg", kernel_text(KERNEL(.warps = {""}, .name = "beta")));
    write_scratch("kernelslist.g", "kernel-1.traceg\nkernel-2.traceg\nkernel-2.traceg\n");
    return write_script("app", "here=$(dirname \"$0\"); env > \"$here/told\"\n"
                               "mkdir \"$TRACES_FOLDER/traces\"\n"
                               "cp \"$here\"/kernel* \"$TRACES_FOLDER/traces\"");
}

static const char *told(void) {
    return read_whole(scratch("told"), NULL);
}

static bool exists(const char *name) {
    return access(scratch(name), F_OK) == 0;
}

TEST(capture_runs_rocprofv3_with_the_filters_and_converts_its_output) {
    const char *first = CAPTURE(.waves = {"s_nop 0"}, .name = "gemm");
    CAPTURE(.waves = {"s_nop 1"}, .name = "gemm", .dispatch = 2);
    const char *output = scratch("my run.lst");
    Finished finished = LANESIM("trace", "capture", output, "--tracer", stand_in_rocprof(),
                                "--kernel", "ge+mm", "--invocations", "3", "--stop-after", "1",
                                "--tracer-options=--att-target-cu 2", "--", "echo", "--size", "4");
    CHECK_EQUAL(finished.status, 0);
    CHECK_CONTAINS(told(), "--att -d /");
    CHECK_CONTAINS(told(), "/my run.capture --kernel-include-regex ge+mm --kernel-iteration-range "
                           "[1-3] --att-target-cu 2 -- echo --size 4\n");
    CHECK(starts_with(finished.out, "--size 4\n"));
    CHECK(same_results(RESULT_OF(output, "--gpu", PLAIN_CU), RESULT_OF(first, "--gpu", PLAIN_CU)));
    CHECK(exists("my run.capture/ui_output_agent_5_dispatch_2/code.json"));
}

TEST(capture_finds_rocprofv3_and_leaves_an_earlier_capture_alone) {
    CAPTURE(.waves = {"s_nop 0"});
    stand_in_rocprof();
    const char *words[] = {"env",
                           formatted("LANESIM_TOOLS=%s", scratch("")),
                           lanesim_path(),
                           "trace",
                           "capture",
                           scratch("out.lst"),
                           "--",
                           "true",
                           NULL};
    for (int run = 0; run < 2; run++) {
        Finished finished = run_process(words, NULL);
        keep(finished.err);
        CHECK_CONTAINS(keep(finished.out), "Wrote 1 kernel");
    }
    CHECK_CONTAINS(told(), "/out.capture-2 -- true\n");
    CHECK(exists("out.capture/ui_output_agent_5_dispatch_1/code.json"));
}

TEST(capture_tells_the_nvbit_tracer_what_it_can_and_filters_the_rest) {
    const char *program = stand_in_cuda_program();
    const char *tracer = write_scratch("tracer_tool.so", "");
    const char *output = scratch("out.lst");
    Finished chosen = LANESIM("trace", "capture", output, "--tracer", tracer, "--kernel", "be|ta",
                              "--stop-after", "1", "--", program);
    CHECK_CONTAINS(chosen.out, "Wrote 1 kernel");
    CHECK_CONTAINS(LANESIM("trace", "info", output).out, "beta");
    CHECK_CONTAINS(told(),
                   formatted("CUDA_INJECTION64_PATH=%s\n", (char *)keep(realpath(tracer, NULL))));
    CHECK_CONTAINS(told(), "USER_DEFINED_FOLDERS=1\n");
    CHECK_CONTAINS(told(), "DYNAMIC_KERNEL_RANGE=1-@.*(?:be|ta).*\n");
    CHECK(!strstr(told(), "TERMINATE_UPON_LIMIT"));

    CHECK_CONTAINS(
        LANESIM("trace", "capture", output, "--tracer", tracer, "--stop-after", "2", "--", program)
            .out,
        "Wrote 2 kernels");
    CHECK_CONTAINS(told(), "DYNAMIC_KERNEL_RANGE=1-2\n");
    CHECK_CONTAINS(told(), "TERMINATE_UPON_LIMIT=1\n");
    CHECK_CONTAINS(
        LANESIM("trace", "capture", output, "--tracer", tracer, "--invocations", "1", "--", program)
            .out,
        "Wrote 2 kernels");
    CHECK_REFUSED(
        LANESIM("trace", "capture", output, "--tracer", tracer, "--kernel", "gamma", "--", program),
        "no kernel that was captured matches");
}

TEST(a_capture_that_cannot_be_converted_is_kept) {
    CAPTURE(.waves = {"s_nop 0; ..."});
    const char *output = write_scratch("out.lst", "from before");
    Finished cut =
        LANESIM("trace", "capture", output, "--tracer", stand_in_rocprof(), "--", "true");
    CHECK_REFUSED(cut, "not in s_endpgm");
    CHECK_CONTAINS(cut.err, "lanesim trace convert '");
    CHECK_REFUSED(
        LANESIM("trace", "capture", output, "--tracer", stand_in_rocprof(), "--", "false"),
        "it ended with status 1");
    CHECK_STRING(read_whole(output, NULL), "from before");
    CHECK(exists("out.capture-2/ui_output_agent_5_dispatch_1/code.json"));
    CHECK_EQUAL(
        LANESIM("trace", "convert", scratch("out.capture"), output, "--allow-incomplete").status,
        0);
}

TEST(capture_refuses_what_it_can_before_running_anything) {
    const char *output = scratch("out.lst");
    const char *nvbit = write_scratch("tracer_tool.so", "");
    const char *program = stand_in_cuda_program();
    const char *const cases[][4] = {
        {output, "--tracer", scratch("gone"), "--tracer must be the file rocprofv3, or"},
        {output, "--kernel", "(", "is not a regular expression"},
        {output, "--kernel", "f<1, 2>", "cannot take a pattern with a comma"},
        {output, "--tracer-options", "x", "it is for rocprofv3"},
        {output, "--block-size", "x", "not a whole number"},
        {program, "--stop-after", "1", "must end in .lst"},
        {scratch("gone/out.lst"), "--stop-after", "1", "cannot write"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(LANESIM("trace", "capture", cases[i][0], "--tracer", nvbit, cases[i][1],
                              cases[i][2], "--", program),
                      cases[i][3]);
    CHECK_REFUSED(LANESIM("trace", "capture", output), "OUT.lst [options] -- PROGRAM");
    CHECK_REFUSED(LANESIM("trace", "capture", output, "--tracer", nvbit, "--", scratch("gone")),
                  "gone: cannot run");
    CHECK_REFUSED(LANESIM("trace", "capture", output, "--tracer", nvbit, "--", "true"),
                  "The tracer wrote nothing");
    CHECK(!exists("told") && !exists("out.capture") && !exists("out.lst"));
}
