#include "sim/base/files.h"
#include "sim/base/tools.h"
#include "tests/exec/cuda.h"

#include <signal.h>

static const Target h100 = {90, false, "h100"};

static const char *program(const char *name) {
    CudaProgram built = {.source = formatted("tests/runtime/%s.cu", name), .target = h100};
    compile_programs(&built, 1);
    return built.binary;
}

// The names of the kernels in the scratch file result.json, by their first letters.
static const char *kernels_reported(void) {
    json_t *result = json_load_file(scratch("result.json"), 0, NULL);
    REQUIRE(result);
    const char *letters = "";
    for (size_t i = 0; i < kernel_count(result); i++)
        letters = formatted("%s%c", letters, *string_in(kernel_at(result, i), "name"));
    json_decref(result);
    return letters;
}

#define EXEC(...) LANESIM("exec", "--json", scratch("result.json"), __VA_ARGS__)

TEST(the_api_works_however_the_program_was_built) {
    if (!have_cuda_tools())
        return;
    CudaProgram programs[] = {
        {.source = "tests/runtime/api.cu", .target = h100},
        {.source = "tests/runtime/api.cu", .target = h100, .flags = "-rdc=true"},
        {.source = "tests/runtime/driver.cu", .target = h100},
        {.source = "tests/runtime/graphs.cu", .target = h100},
        {.source = "tests/runtime/host.cu", .target = h100},
        {.source = "tests/runtime/streams.cu", .target = h100},
        {.source = "tests/runtime/streams.cu",
         .target = h100,
         .flags = "--default-stream=per-thread"},
    };
    check_programs_pass(programs, COUNT_OF(programs));
    CHECK_CONTAINS(EXEC(programs[0].binary).err, "cudaIpcGetMemHandle is not supported");
}

TEST(events_read_simulated_time) {
    if (have_cuda_tools())
        CHECK_CONTAINS(EXEC(program("streams"), "timed").out, " checks, 0 failed\n");
}

TEST(green_contexts_priorities_and_queries_act_in_simulated_time) {
    if (!have_cuda_tools())
        return;
    CHECK_CONTAINS(EXEC(program("driver"), "timed").out, " checks, 0 failed\n");
    CHECK_CONTAINS(
        EXEC("--set", "sm.count=2", "--set", "cluster.gpcs=1", program("host"), "timed").out,
        " checks, 0 failed\n");
}

TEST(a_rejected_launch_gets_a_notice_unless_its_error_is_read) {
    if (!have_cuda_tools())
        return;
    Finished finished = EXEC(program("host"), "rejected");
    CHECK_CONTAINS(finished.err, "a launch of increment was rejected: its block is (2000,1,1)");
    CHECK(!strstr(finished.err, "(3000,1,1)"));
}

TEST(memory_stays_flat_over_a_million_events_and_streams) {
    if (have_cuda_tools() && !is_sanitized())
        CHECK_CONTAINS(LANESIM("exec", "--mode", "functional", program("host"), "many").out,
                       "1 checks, 0 failed\n");
}

TEST(a_program_keeps_its_output_and_its_status) {
    if (!have_cuda_tools())
        return;
    Finished finished = EXEC(program("launches"), "3", "42");
    CHECK_EQUAL(finished.status, 42);
    CHECK_STRING(finished.out, "14\n");
    CHECK_CONTAINS(finished.err, "h100: ");
    CHECK_CONTAINS(finished.err, "Total: 6 kernels");
    CHECK_STRING(kernels_reported(), "ititit");
}

TEST(kernels_that_finished_before_a_crash_are_reported) {
    if (!have_cuda_tools())
        return;
    Finished finished =
        EXEC("--save-trace", scratch("a.lst"), "--", program("launches"), "1", "-1");
    CHECK_EQUAL(finished.status, 128 + SIGABRT);
    CHECK_CONTAINS(finished.err, "ended by signal");
    CHECK_STRING(kernels_reported(), "it");
    CHECK(!path_exists(scratch("a.lst")));
}

TEST(options_choose_the_launches_that_are_timed) {
    if (!have_cuda_tools())
        return;
    const char *launches = program("launches");
    CHECK_STRING(EXEC("--kernel", "twice", "--invocations", "2", launches, "3", "0").out, "14\n");
    CHECK_STRING(kernels_reported(), "tt");
    CHECK_STRING(EXEC("--kernel", "incr", "--rest", "skip", launches, "3", "0").out, "3\n");
    CHECK_CONTAINS(EXEC("--kernel", "absent", launches, "1", "0").err, "no kernel that matches");

    Finished stopped = EXEC("--stop-after", "3", "--save-trace", scratch("a.lst"), "--invocations",
                            "2", launches, "3", "42");
    CHECK_EQUAL(stopped.status, 0);
    CHECK_STRING(stopped.out, "");
    CHECK_STRING(kernels_reported(), "iti");
    CHECK_CONTAINS(LANESIM("run", scratch("a.lst")).out, "Total: 3 kernels");
}

TEST(a_source_file_is_compiled_for_the_gpu) {
    if (!have_cuda_tools())
        return;
    Finished finished = EXEC("--gpu", "a100", "--", "tests/runtime/launches.cu", "2", "0");
    CHECK_STRING(finished.out, "6\n");
    CHECK(!strstr(finished.err, "notice"));
    CHECK_REFUSED(EXEC(write_scratch("broken.cu", "int main() { oops; }")), "oops");
}

static void build_with(const char *const *words) {
    Finished finished = run_process(words, NULL);
    keep(finished.out);
    keep(finished.err);
    if (finished.status != 0)
        fail_now(finished.err, __FILE__, __LINE__);
}

static void check_entry_points(unsigned arch, const char *runtime) {
    Error error = {0};
    const char *nvcc = keep(find_cuda_tool_for(arch, "nvcc", &error));
    const char *calls =
        write_scratch("calls.cpp", "#include <cuda.h>\n#include <cuda_runtime_api.h>\n");
    const char *types = write_scratch("types.cpp", "#include <cudaTypedefs.h>\n");
    build_with((const char *[]){nvcc, "-E", "-D__CUDA_API_VERSION_INTERNAL", types, "-o",
                                scratch("types.i"), NULL});
    build_with((const char *[]){nvcc, "-E", calls, "-o", scratch("calls.i"), NULL});
    build_with((const char *[]){nvcc, "-E", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM", calls, "-o",
                                scratch("twins.i"), NULL});
    Finished finished = EXEC("--", scratch("look-up"), runtime, scratch("types.i"),
                             scratch("types.i"), scratch("calls.i"), scratch("twins.i"));
    CHECK_CONTAINS(finished.out, " checks, 0 failed\n");
    CHECK(strtol(finished.out, NULL, 10) > 2500);
    CHECK(!strstr(finished.err, "not supported"));
}

TEST(every_call_in_the_headers_resolves_with_its_version) {
    if (!have_cuda_tools() || !have_cuda_12())
        return;
    build_with((const char *[]){"c++", "-std=c++17", "-x", "c++", "tests/runtime/entry_points.cu",
                                "-o", scratch("look-up"), "-ldl", NULL});
    check_entry_points(h100.arch, "libcudart.so.13");
    check_entry_points(pascal.arch, "libcudart.so.12");
}

TEST(the_static_runtime_is_refused_with_the_remedy) {
    if (!have_cuda_tools())
        return;
    Error error = {0};
    const char *words[] = {keep(find_cuda_tool("nvcc", &error)),
                           "-cudart=static",
                           "tests/runtime/launches.cu",
                           "-o",
                           scratch("static"),
                           NULL};
    build_with(words);
    CHECK_REFUSED(EXEC(scratch("static")), "lanesim build -- make");
}

TEST(an_instruction_that_is_not_supported_is_named_and_ends_the_kernel) {
    if (!have_cuda_tools())
        return;
    const char *source = write_scratch(
        "counter.cu", "__global__ void count(int *out) {\n"
                      "    asm volatile(\"mov.u32 %0, %%pm0;\" : \"=r\"(out[threadIdx.x]));\n"
                      "}\n"
                      "int main() {\n"
                      "    int *out;\n"
                      "    cudaMalloc(&out, 128);\n"
                      "    count<<<1, 32>>>(out);\n"
                      "    cudaDeviceSynchronize();\n"
                      "}\n");
    Finished finished = EXEC("--gpu", "a100", "--", source);
    CHECK_EQUAL(finished.status, 2);
    CHECK_CONTAINS(finished.err, "SR_PM0");
    CHECK_CONTAINS(finished.err, "is not supported");
}

TEST(what_is_not_a_program_is_refused) {
    const char *text = write_scratch("notes.txt", "text");
    CHECK_REFUSED(LANESIM("exec"), "usage: lanesim exec [options] -- PROGRAM");
    CHECK_REFUSED(EXEC("./absent"), "./absent: there is no such program");
    CHECK_REFUSED(EXEC("absent.cu"), "absent.cu: cannot open");
    CHECK_REFUSED(EXEC(text), "neither an executable file nor a .cu or .hip file");
    const char *source = write_scratch("kept.cu", "");
    CHECK_REFUSED(LANESIM("exec", "--csv", source, source), "will not overwrite the program");
}

TEST(a_program_with_no_kernels_runs_as_usual) {
    Finished finished = EXEC("--", "sh", "-c", "echo out; exit 3");
    CHECK_EQUAL(finished.status, 3);
    CHECK_STRING(finished.out, "out\n");
    CHECK_CONTAINS(finished.err, "the program launched no kernel");
}
