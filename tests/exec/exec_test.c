#include "tests/exec/cuda.h"

static const Target h100 = {90, false, "h100"};
// Defines a test for each vendor, whose body is given the `target`.
#define VENDORS_TEST(name)                                                                         \
    static void name##_on(Target target);                                                          \
    TEST(name) {                                                                                   \
        if (have_cuda_tools())                                                                     \
            name##_on(h100);                                                                       \
    }                                                                                              \
    TEST(name##_as_hip) {                                                                          \
        if (have_hip_tools())                                                                      \
            name##_on(cdna3);                                                                      \
    }                                                                                              \
    static void name##_on(Target target)

#define BY_VENDOR(nvidia, amd) (target.arch == h100.arch ? (nvidia) : (amd))

static const char *const modes[] = {"functional", "cycle"};

static json_t *load_result(const char *path) {
    json_t *result = json_load_file(path, JSON_REJECT_DUPLICATES, NULL);
    REQUIRE(result);
    return result;
}

// Requires success, and saves the trace as the scratch file live.lst.
static json_t *executed(const char *binary, const char *mode) {
    const char *path = scratch("live.json");
    Finished finished = LANESIM("exec", "--mode", mode, "--json", path, "--save-trace",
                                scratch("live.lst"), "--", binary);
    if (finished.status != 0)
        fail_now(formatted("%.1500s\n%.1500s", finished.out, finished.err), __FILE__, __LINE__);
    return load_result(path);
}

static void check_same_counts(const json_t *a, const json_t *b, const char *field) {
    REQUIRE(kernel_count(a) > 0 && kernel_count(a) == kernel_count(b));
    for (size_t i = 0; i < kernel_count(a); i++)
        check_equal(count_in(kernel_at(a, i), field), count_in(kernel_at(b, i), field),
                    formatted("%s of %s", field, string_in(kernel_at(a, i), "name")), __FILE__,
                    __LINE__);
}

// No kernel of these polls, so what they execute does not depend on timing.
static const char *const steady_programs[] = {"memory", "control"};

VENDORS_TEST(a_saved_trace_replays_to_the_live_cycles) {
    for (size_t i = 0; i < COUNT_OF(steady_programs); i++) {
        json_t *live = executed(compiled(steady_programs[i], target), "cycle");
        json_t *replayed = RESULT_OF(scratch("live.lst"));
        check_same_counts(replayed, live, "cycles");
        check_same_counts(replayed, live, "thread_instructions");
        json_decref(live);
        json_decref(replayed);
    }
}

VENDORS_TEST(both_modes_execute_the_same_instructions) {
    for (size_t i = 0; i < COUNT_OF(steady_programs); i++) {
        const char *binary = compiled(steady_programs[i], target);
        json_t *functional = executed(binary, "functional");
        json_t *timed = executed(binary, "cycle");
        check_same_counts(functional, timed, "warp_instructions");
        check_same_counts(functional, timed, "thread_instructions");
        json_decref(functional);
        json_decref(timed);
    }
}

TEST(a_program_that_polls_takes_the_same_cycles_every_time) {
    if (!have_cuda_tools())
        return;
    const char *binary = compiled("lock", h100);
    json_t *first = executed(binary, "cycle");
    json_t *second = executed(binary, "cycle");
    check_same_counts(first, second, "cycles");
    json_decref(first);
    json_decref(second);
}

VENDORS_TEST(device_printf_formats_as_the_host_would) {
    const char *out = LANESIM("exec", "--", compiled("services", target)).out;
    CHECK_CONTAINS(out, "[-7|   42|0xff|-1099511627776|z|text  |1.50|1e+100|%]\n");
    CHECK_CONTAINS(out, "thread 1\nthread 17\n");
    CHECK_CONTAINS(out, "thread 33\n");
}

// Runs tests/programs/faults.cu, and checks what every failure has in common.
static Finished run_fault(Target target, const char *kind, const char *mode) {
    const char *path = scratch(formatted("%s-%s.json", kind, mode));
    Finished finished = LANESIM("exec", "--mode", mode, "--overruns", "fault", "--max-cycles",
                                BY_VENDOR("50000", "500000"), "--json", path, "--",
                                compiled("faults", target), kind);
    CHECK_EQUAL(finished.status, 1);
    json_t *result = load_result(path);
    CHECK_STRING(string_in(kernel_at(result, 0), "name"), "harmless(int*)");
    CHECK(*string_in(result, "error"));
    json_decref(result);
    return finished;
}

// In faults.cu, what goes wrong is the last statement of its kernel.
static unsigned faulting_line(const char *kernel) {
    const char *source = read_whole("tests/programs/faults.cu", NULL);
    const char *start = strstr(source, formatted("void %s(", kernel));
    REQUIRE(start);
    unsigned line = 0;
    for (const char *end = strstr(start, "\n}"); source <= end; source++)
        line += *source == '\n';
    return line;
}

// The error code is CUDA's, and sticks.
static void check_fault(Target target, const char *kind, const char *kernel,
                        const char *instruction, int code) {
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        Finished finished = run_fault(target, kind, modes[i]);
        CHECK_CONTAINS(finished.out,
                       formatted("error %d, then %d; the host's variable is 0\n", code, code));
        CHECK_CONTAINS(finished.err,
                       formatted("kernel 2 (%s), block (2,0,0), thread (37,0,0)", kernel));
        CHECK_CONTAINS(finished.err, instruction);
        CHECK_CONTAINS(
            finished.err,
            formatted(code == 710 ? BY_VENDOR("faults.cu:%u)", "faults.cu:%u:") : "faults.cu:%u)",
                      faulting_line(kernel)));
    }
}

VENDORS_TEST(an_access_out_of_bounds_is_reported_with_its_place) {
    check_fault(target, "load", "load_at", BY_VENDOR("LDG", "global_load"), 700);
    check_fault(target, "null", "store_at", BY_VENDOR("STG", "global_store"), 700);
    check_fault(target, "shared", "shared_at", BY_VENDOR("LDS", "ds_read"), 700);
}

VENDORS_TEST(a_negative_index_into_shared_memory_is_reported_with_its_place) {
    check_fault(target, "below-shared", "shared_at", "4 bytes below the block's shared memory",
                700);
}

TEST(no_kind_of_access_reaches_below_shared_memory) {
    static const char *const ways[][2] = {{"--mode=cycle", "--jit=never"},
                                          {"--mode=functional", "--jit=never"},
                                          {"--mode=functional", "--jit=always"}};
    static const char *const kinds[][2] = {
        {"load", " 4 bytes below"},   {"store", " 4 bytes below"},
        {"atomic", " 4 bytes below"}, {"generic", " 4 bytes below"},
        {"tile", " 4 bytes below"},   {"remote", " 4 bytes below"},
        {"bulk", " 16 bytes below"},  {"matrix", "shared address 0x3f0, which is below"}};
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/exec/below_shared.cu", hopper);
    for (size_t way = 0; way < COUNT_OF(ways) - !has_native_code(); way++) {
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
            Finished finished = LANESIM("exec", ways[way][0], ways[way][1], binary, kinds[kind][0]);
            CHECK_CONTAINS(finished.out, "shift 0: error 0\nshift -1: error 700\n");
            CHECK_CONTAINS(finished.err, kinds[kind][1]);
        }
    }
}

VENDORS_TEST(a_kernel_cannot_write_to_the_hosts_memory) {
    check_fault(target, "host", "store_at", BY_VENDOR("STG", "global_store"), 700);
}

TEST(a_misaligned_access_is_reported_with_its_place) {
    if (have_cuda_tools())
        check_fault(h100, "misaligned", "load_at", "LDG", 716);
}

VENDORS_TEST(a_failed_assertion_and_a_trap_end_the_kernel) {
    check_fault(target, "assert", "insist", "!chosen()", 710);
    check_fault(target, "trap", "trap", BY_VENDOR("BPT", "s_trap"), 719);
}

VENDORS_TEST(an_endless_kernel_is_stopped_by_max_cycles) {
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        Finished finished = run_fault(target, "spin", modes[i]);
        CHECK_CONTAINS(finished.err, "kernel 2 (spin)");
        CHECK_CONTAINS(finished.err, "--max-cycles");
    }
}

VENDORS_TEST(a_kernel_in_which_nothing_can_change_is_stopped_with_no_limit) {
    static const char *const kinds[] = {"stuck", "stuck-at-barriers"};
    for (size_t i = 0; i < COUNT_OF(modes) * COUNT_OF(kinds); i++) {
        Finished finished = LANESIM("exec", "--set", "sm.count=4", "--mode", modes[i % 2], "--",
                                    compiled("faults", target), kinds[i / 2]);
        CHECK_EQUAL(finished.status, 1);
        CHECK_CONTAINS(finished.err, "kernel 2 (await_nobody)");
        CHECK_CONTAINS(finished.err, "it will spin for ever");
    }
}

VENDORS_TEST(a_long_wait_for_a_warp_that_only_counts_is_not_stopped) {
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        CHECK_CONTAINS(
            LANESIM("exec", "--mode", modes[i], "--", compiled("faults", target), "slow").out,
            "error 0, then 0");
}

VENDORS_TEST(running_on_without_records_counts_what_records_do) {
    const char *binary = compiled("control", target);
    json_t *recorded = executed(binary, "functional");
    LANESIM("exec", "--mode", "functional", "--json", scratch("quick.json"), "--", binary);
    CHECK(same_results(recorded, load_result(scratch("quick.json"))));
}

TEST(floating_point_operations_are_counted_by_enabled_lane) {
    if (!have_cuda_tools())
        return;
    const char *source = write_scratch(
        "count.cu",
        "__global__ void k(float *f, double *d) {\n"
        "    if (threadIdx.x < 5) f[0] = f[1] * f[2] + f[3];\n"
        "    d[0] = d[1] + d[2];\n"
        "}\n"
        "int main() { float *f; cudaMalloc(&f, 64); k<<<3, 40>>>(f, (double *)f + 4); }\n");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        json_t *result = executed(source, modes[i]);
        const json_t *kernel = kernel_at(result, 0);
        CHECK_NEAR(metric_in(kernel, "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"), 15, 0);
        CHECK_NEAR(metric_in(kernel, "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum"), 120,
                   0);
        CHECK_NEAR(metric_in(kernel, "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum"), 0, 0);
        json_decref(result);
    }
}

VENDORS_TEST(a_small_overrun_is_a_fault_unless_it_is_allowed) {
    check_fault(target, "overrun", "store_at", BY_VENDOR("STG", "global_store"), 700);
    const char *binary = compiled("faults", target);
    Finished allowed = LANESIM("exec", "--overruns", "allow", "--", binary, "overrun");
    const char *hint = "--overruns allow lets it go on";
    CHECK_CONTAINS(run_fault(target, "overrun", "functional").err, hint);
    CHECK(!strstr(run_fault(target, "host", "functional").err, hint));
    CHECK_CONTAINS(allowed.out, "error 0,");
    CHECK_CONTAINS(allowed.err, "kernel 2: it went past the end of an allocation");
    CHECK_CONTAINS(LANESIM("exec", binary, "overrun").out, BY_VENDOR("error 700,", "error 0,"));
    CHECK(!strstr(LANESIM("exec", "--overruns", "allow", "--", binary).err, "past the end"));
    CHECK_CONTAINS(LANESIM("exec", "--overruns", "allow", "--", binary, "host").out, "error 700,");
}

TEST(a_load_need_not_be_aligned_as_hip) {
    if (have_hip_tools())
        CHECK_CONTAINS(LANESIM("exec", compiled("faults", cdna3), "misaligned").out, "error 0,");
}

// As on the hardware, the lane that holds the lock waits for the others to leave their loop.
TEST(a_lock_contended_within_a_wave_hangs_as_hip) {
    if (!have_hip_tools())
        return;
    Finished finished = LANESIM("exec", "--mode", "functional", compiled("lock", cdna3));
    CHECK_EQUAL(finished.status, 1);
    CHECK_CONTAINS(finished.err, "kernel 1 (global_lock)");
    CHECK_CONTAINS(finished.err, "it will spin for ever");
}
