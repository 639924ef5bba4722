// A program gets the stand-in libraries however it looks for the vendor's.
#include "tests/cli/starting.h"

// Makes `vendor NAME`, a library in vendor/ that ends any process that loads it, and `main.c`.
static const char *with_vendor(const char *script) {
    write_scratch("vendor.c", "void _exit(int);\n"
                              "__attribute__((constructor)) static void run(void) { _exit(77); }\n"
                              "int cudaRuntimeGetVersion(int *version) { return 1; }\n");
    write_scratch("main.c", "#include <stdio.h>\nint cudaRuntimeGetVersion(int *);\n"
                            "int main(void) { int v = 0; cudaRuntimeGetVersion(&v); "
                            "printf(\"%d\\n\", v / 1000); }\n");
    return formatted(
        "mkdir -p vendor; echo 'libcudart.so.12 { global: cuda*; };' >versions\n"
        "vendor() { cc -shared -fPIC vendor.c -Wl,-soname,$1,--version-script=versions "
        "-o vendor/$1; }\n%s",
        script);
}

TEST(no_search_path_leads_to_the_vendors_library) {
    if (!have_cuda_tools())
        return;
    Finished finished = run_script(
        with_vendor("vendor libcudart.so.12; link='cc main.c vendor/libcudart.so.12'\n"
                    "$link -o plain; $link -o runpath -Wl,-rpath,$PWD/vendor,--enable-new-dtags\n"
                    "$link -o rpath -Wl,-rpath,$PWD/vendor,--disable-new-dtags\n"
                    "./rpath || echo $?\n"
                    "run sh -c './rpath; ./runpath; LD_LIBRARY_PATH=$PWD/vendor ./plain'"));
    CHECK_STRING(finished.out, "77\n12\n12\n12\n");
    CHECK_REPORTS("run sh -c 'LD_LIBRARY_PATH=$PWD/vendor $APP launch 1'", 1);
}

// A wheel keeps NVIDIA's libraries in its own folder, loads some by path, and renames others.
TEST(python_gets_the_stand_in_by_any_name) {
    if (!have_cuda_tools() || !have_program("python3"))
        return;
    write_scratch("load.py", "import ctypes\n"
                             "for name in ['./vendor/libcudart.so', 'libcudart.so',\n"
                             "             './vendor/libcudart.so.12.4.127', './extension.so']:\n"
                             "    version = ctypes.c_int()\n"
                             "    ctypes.CDLL(name).cudaRuntimeGetVersion(ctypes.byref(version))\n"
                             "    print(version.value // 1000)\n"
                             "print(ctypes.CDLL('libcuda.so').cuInit(0))\n"
                             "print('vendor' in open('/proc/self/maps').read())\n"
                             "for _ in range(2):\n"
                             "    try: ctypes.CDLL('./vendor/libcudart.so.11.0')\n"
                             "    except OSError: print('absent')\n");
    Finished finished = run_script(with_vendor(
        "vendor libcudart.so.12.4.127; vendor libcudart-d0da41ae.so.12; vendor libcudart.so.11.0\n"
        "ln -s libcudart.so.12.4.127 vendor/libcudart.so\n"
        "cc -shared -fPIC main.c vendor/libcudart-d0da41ae.so.12 -o extension.so "
        "-Wl,-rpath,$PWD/vendor,--disable-new-dtags\n"
        "run python3 load.py"));
    CHECK_STRING(finished.out, "12\n12\n12\n12\n0\nFalse\nabsent\nabsent\n");
    CHECK_EQUAL(occurrences(finished.err, "libcudart.so.11.0: lanesim has no such version"), 1);
}

TEST(sanitized_programs_run) {
    if (!have_cuda_tools() || is_sanitized())
        return;
    Finished finished = run_script(
        with_vendor("vendor libcudart.so.12\n"
                    "for kind in address leak; do\n"
                    "    cc -fsanitize=$kind main.c vendor/libcudart.so.12 -o $kind; run ./$kind\n"
                    "done\n"
                    "run sh -c 'ASAN_OPTIONS=detect_leaks=1 ./address'"));
    CHECK_STRING(finished.out, "12\n12\n12\n");
    CHECK_EQUAL(finished.status, 0);
    CudaProgram program = {.source = "tests/cli/starting.cu",
                           .target = hopper,
                           .flags = "-Xcompiler=-fsanitize=address"};
    compile_programs(&program, 1);
    CHECK_REPORTS(formatted("lanesim exec --json result.json --save-trace t.lst -- '%s' launch 2",
                            (char *)keep(realpath(program.binary, NULL))),
                  2);
}

TEST(a_host_only_file_that_nvcc_links_runs) {
    if (!have_cuda_tools())
        return;
    Finished finished =
        run_script(with_vendor("nvcc -arch=sm_90 -cudart shared main.c -o program; run ./program"));
    CHECK_EQUAL(finished.status, 0);
    CHECK(strtol(finished.out, NULL, 10) >= 12);
}

TEST(a_static_runtime_gets_one_message_wherever_it_is) {
    if (!have_cuda_tools() || !have_program("python3"))
        return;
    CHECK_EQUAL(
        run_script(with_vendor("link='nvcc --no-device-link -Xlinker -s main.c'\n"
                               "$link -o static; $link -shared -Xcompiler -fPIC -o static.so"))
            .status,
        0);
    static const char *const rows[][2] = {
        {"run ./static", "./static: it was linked with the static CUDA runtime"},
        {"run sh -c './static; ./static; true'", "/static: it was linked with the static"},
        {"run python3 -c 'import ctypes; ctypes.CDLL(\"./static.so\").main()'", "/static.so: it"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Finished finished = run_script(rows[i][0]);
        CHECK_REFUSED(finished, rows[i][1]);
        CHECK_EQUAL(occurrences(finished.err, "lanesim build -- make"), 1);
        CHECK_STRING(finished.out, "");
    }
}
