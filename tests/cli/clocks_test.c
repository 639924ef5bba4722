// A program's clocks read real time outside lanesim's calls, and simulated time inside them.
#include "tests/cli/starting.h"

static void check_clocks(const char *direction, const char *flags, const char *setting) {
    CudaProgram program = {.source = "tests/cli/clocks.cu", .target = hopper, .flags = flags};
    compile_programs(&program, 1);
    Finished finished =
        LANESIM("exec", "--mode", "functional", "--set", setting, "--", program.binary, direction);
    CHECK_CONTAINS(finished.out, " checks, 0 failed");
    CHECK_EQUAL(finished.status, 0);
}

TEST(clocks_and_waits_follow_a_gpu_that_is_slower_than_the_simulator) {
    if (have_cuda_tools())
        check_clocks("ahead", "-lgomp", "host.launch_time=1000us");
}

TEST(clocks_and_waits_do_not_show_how_long_the_simulation_takes) {
    if (have_cuda_tools())
        check_clocks("behind", "-lgomp", "host.launch_time=1us");
}

// Each fill takes a millisecond. Python loads the runtime long after it has first read a clock.
TEST(pythons_clocks_follow_a_runtime_that_it_loads) {
    if (!have_cuda_tools() || !have_program("python3"))
        return;
    write_scratch("timed.py", "import ctypes, threading, time\n"
                              "clocks = [time.time, time.perf_counter, time.process_time]\n"
                              "before = [clock() for clock in clocks]\n"
                              "cuda, data = ctypes.CDLL('libcudart.so'), ctypes.c_void_p()\n"
                              "cuda.cudaMalloc(ctypes.byref(data), 4)\n"
                              "for _ in range(100000): cuda.cudaMemset(data, 0, 4)\n"
                              "threading.Event().wait(0.01), time.sleep(0.01)\n"
                              "print([100 <= c() - b < 150 for c, b in zip(clocks, before)])\n");
    CHECK_STRING(
        run_script("timeout 60 lanesim exec --mode functional --set host.launch_time=1000us "
                   "-- python3 timed.py")
            .out,
        "[True, True, True]\n");
}

TEST(a_wrapper_that_takes_the_clocks_away_gets_a_notice) {
    if (!have_cuda_tools() || is_sanitized())
        return;
    Finished finished = run_script("run sh -c 'export LD_PRELOAD=; $APP launch 1; $APP launch 1'");
    CHECK_EQUAL(finished.status, 0);
    CHECK_EQUAL(occurrences(finished.err, "notice: the program replaced LD_PRELOAD"), 1);
}

// The calls nest, and overlap one of another thread, so together they take 1,000 seconds.
TEST(lanesims_own_clock_stays_real_inside_a_program) {
    if (!have_cuda_tools())
        return;
    write_scratch(
        "driver.c",
        "#include \"sim/base/host_clock.c\"\n#include \"sim/channel/program_clock.h\"\n"
        "#include <stdio.h>\n"
        "void *call(void *unused) {\n"
        "    program_clock_enter(), program_clock_leave(700e12);\n"
        "    return unused;\n"
        "}\n"
        "int main(void) {\n"
        "    pthread_t other;\n"
        "    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;\n"
        "    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;\n"
        "    uint64_t real = host_nanoseconds(), seen = time(0);\n"
        "    program_clock_enter(), call(0);\n"
        "    pthread_create(&other, 0, call, 0), pthread_join(other, 0);\n"
        "    program_clock_leave(1000e12);\n"
        "    pthread_mutex_lock(&lock);\n"
        "    while (host_wait_until(&condition, &lock, real + 20000000)) continue;\n"
        "    real = host_nanoseconds() - real;\n"
        "    printf(\"%d %d\", (int)(time(0) - seen) / 100, real >= 20e6 && real < 100e9);\n"
        "}\n");
    CHECK_STRING(run_script("cc -D_GNU_SOURCE -I\"$TOP\" driver.c -pthread; run ./a.out").out,
                 "10 1");
}
