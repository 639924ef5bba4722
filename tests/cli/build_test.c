// lanesim build, and --compile-flags.
#include "sim/base/files.h"
#include "tests/cli/starting.h"

static void write_host_program(void) {
    write_scratch("count.c", "int cudaGetDeviceCount(int *);\n"
                             "int count(void) { int n = 0; cudaGetDeviceCount(&n); return n; }\n");
    write_scratch("main.c", "#include <stdio.h>\nint count(void);\n"
                            "int main(void) { printf(\"%d\", count()); }\n");
}

TEST(every_way_to_name_the_static_runtime_gives_the_shared_one) {
    if (!have_cuda_tools())
        return;
    write_host_program();
    write_scratch(
        "Makefile",
        "all: count.o main.o\n"
        "\tnvcc --no-device-link $^ -o by-default\n"
        "\tnvcc --no-device-link -cudart static $^ -o by-option\n"
        "\tg++ $^ -L$(LIB) -lcudart_static -o by-name\n"
        "\tg++ $^ -L $(LIB) -Wl,-Bstatic -lcudart_static -Wl,-Bdynamic -o among-archives\n"
        "\tg++ -fuse-ld=bfd $^ $(LIB)/libcudart_static.a -o by-path\n"
        "\techo $^ $(LIB)/libcudart_static.a >words; g++ @words -o by-file\n"
        "\tg++ -shared count.o -L$(LIB) -lcudart_static -o libcount.so\n"
        "\tg++ main.o ./libcount.so -o by-library\n");
    Finished finished = run_script("archive=$(nvcc --no-device-link -Xlinker --trace count.c "
                                   "main.c | grep -m1 cudart_static)\n"
                                   "lanesim build -- make -s CFLAGS=-fPIC LIB=${archive%/*} >&2\n"
                                   "run sh -c 'for program in by-* among-*; do ./$program; done'");
    CHECK_STRING(finished.status ? finished.err : finished.out, "1111111");
}

TEST(cmake_builds_with_the_shared_runtime) {
    if (!have_cuda_tools() || !have_program("cmake"))
        return;
    write_host_program();
    write_scratch("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(count C)\n"
                                    "find_package(CUDAToolkit REQUIRED)\n"
                                    "add_executable(count count.c main.c)\n"
                                    "target_link_libraries(count CUDA::cudart_static)\n");
    Finished finished =
        run_script("cmake -B out >&2; lanesim build -- cmake --build out >&2; run out/count");
    CHECK_STRING(finished.status ? finished.err : finished.out, "1");
}

TEST(a_build_keeps_its_status_and_says_what_it_cannot_do) {
    CHECK_EQUAL(LANESIM("build", "--", "sh", "-c", "exit 7").status, 7);
    CHECK_REFUSED(LANESIM("build"), "usage: lanesim build -- COMMAND");
    CHECK_REFUSED(LANESIM("build", "--", "./absent"), "./absent: cannot run");
    Finished finished =
        LANESIM("build", "--", "cc", write_scratch("empty.c", "int main(void) {}\n"),
                write_scratch("libcudart_static.a", "!<arch>\n"), "-o", scratch("program"));
    CHECK(finished.status != 0 && !path_exists(scratch("program")));
    CHECK_CONTAINS(finished.err, "libcudart_static.a: there is no libcudart.so beside it");
}

static void write_program_in_two_files(void) {
    write_scratch("main.cu", "extern \"C\" int times();\n__global__ void increment() {}\n"
                             "int main() { for (int i = 0; i < TIMES * times(); i++) "
                             "increment<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n");
    write_scratch("more times.c", "int times(void) { return 2; }\n");
}

TEST(compile_flags_give_more_flags_and_sources) {
    if (!have_cuda_tools())
        return;
    write_program_in_two_files();
    CHECK_REPORTS("lanesim exec --json result.json --compile-flags \"--define-macro TIMES=3 "
                  "'more times.c'\" -- main.cu",
                  6);
    CHECK_REFUSED(LANESIM("exec", "--compile-flags", "-O3", "--", "true"), "only for a .cu");
    CHECK_REFUSED(LANESIM("exec", "--compile-flags", "--", "main.cu"), "needs a value");
    CHECK_REFUSED(LANESIM("exec", "--compile-flags", "--version", "--", scratch("main.cu")),
                  "the compiler made no program");
}

TEST(a_sweep_compiles_with_its_flags_and_again_when_their_files_change) {
    if (!have_cuda_tools())
        return;
    write_program_in_two_files();
    write_scratch("sweep.cfg", "gpu = \"h100\";\nprograms = ({ path = \"main.cu\"; options = "
                               "[\"--compile-flags\", \"-DTIMES=1 'more times.c'\"]; });\n");
    const char *sweep = "here=$PWD; (cd /; lanesim sweep $here/sweep.cfg --out $here/out >&2)\n"
                        "cp out/results/*.json result.json";
    CHECK_REPORTS(sweep, 2);
    CHECK(!strstr(run_script(sweep).err, "run again"));
    write_scratch("more times.c", "int times(void) { return 3; }\n");
    CHECK_CONTAINS(run_script(sweep).err, "run again");
    CHECK_REPORTS(sweep, 3);
}
