// The libraries that a program loads besides the runtime, and its Python.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

static Finished shell(const char *script) {
    Finished finished = run_process((const char *[]){"sh", "-ec", script, NULL}, scratch(""));
    keep(finished.out);
    keep(finished.err);
    return finished;
}

// Like NVIDIA's, it has a version for its symbols. Running any of it ends the process.
static void make_library(const char *folder, const char *file, const char *call) {
    write_scratch("library.c",
                  formatted("#include <unistd.h>\n"
                            "__attribute__((constructor)) static void run(void) { _exit(9); }\n"
                            "int %s(void) { return 0; }\n"
                            "const char *someGetErrorString(void) { return 0; }\n",
                            call));
    REQUIRE(
        shell(formatted("mkdir -p %s; echo '%s { global: *; };' > map; "
                        "cc -shared -fPIC library.c -Wl,-soname,%s,--version-script=map -o %s/%s",
                        folder, file, file, folder, file))
            .status == 0);
}

TEST(a_vendors_library_is_never_run_and_its_calls_get_its_own_error) {
    static const char *const libraries[][4] = {
        {"libcudnn.so.9", "cudnnCreate", "3000", "cuDNN"},
        {"libcufft.so.11", "cufftPlan1d", "16", "cuFFT"},
        {"libcusolver.so.12", "cusolverDnCreate", "9", "cuSOLVER"},
        {"libnccl.so.2", "ncclGetUniqueId", "5", "NCCL"},
        {"librocblas.so.4", "rocblas_create_handle", "2", "rocBLAS"}};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        const char *const *library = libraries[i];
        make_library("lib", library[0], library[1]);
        write_scratch(
            "main.c",
            formatted("#include <stdio.h>\nint %s(void); const char *someGetErrorString(void);\n"
                      "int main(int count, char **words) {\n"
                      "    if (count > 1) printf(\"%%d %%d %%s\", %s(), %s(), "
                      "someGetErrorString());\n}\n",
                      library[1], library[1], library[1]));
        REQUIRE(
            shell(formatted("cc main.c lib/%s -Wl,-z,now,-rpath,'$ORIGIN/lib' -o main", library[0]))
                .status == 0);
        Finished linked = LANESIM("exec", "--", scratch("main"));
        CHECK_EQUAL(linked.status, 0);
        CHECK(!strstr(linked.err, library[3]));
        Finished called = LANESIM("exec", "--", scratch("main"), "call");
        CHECK_CONTAINS(called.out,
                       formatted("%s %s lanesim does not provide", library[2], library[2]));
        const char *line =
            formatted("%s: lanesim does not provide it, so %s and", library[3], library[1]);
        CHECK_CONTAINS(called.err, line);
        CHECK(!strstr(replaced(called.err, line, ""), library[3]));
    }
}

TEST(a_program_that_is_linked_with_nvml_starts_where_there_is_no_driver) {
    write_scratch("library.c", "int nvmlInit_v2(void) { return 0; }\n");
    write_scratch("main.c", "int nvmlInit_v2(void);\nint main(void) { return nvmlInit_v2(); }\n");
    REQUIRE(shell("cc -shared -fPIC library.c -Wl,-soname,libnvidia-ml.so.1 -o nvml.so; "
                  "cc main.c ./nvml.so -o main; rm nvml.so")
                .status == 0);
    Finished run = LANESIM("exec", "--", scratch("main"));
    CHECK_EQUAL(run.status, 3);
    CHECK_CONTAINS(run.err, "NVML: lanesim does not provide it, so nvmlInit_v2");
}

TEST(a_wheels_libraries_are_replaced_when_any_thread_loads_them_by_path) {
    if (!have_program("python3"))
        return;
    make_library("packages/nvidia/cublas/lib", "libcublas.so.12", "cublasGetProperty");
    make_library("packages/nvidia/cusparse/lib", "libcusparse.so.12", "cusparseCreate");
    const char *script = write_scratch(
        "packages/load.py", "import ctypes, os, threading\n"
                            "def load():\n"
                            "    path = os.path.dirname(__file__) + '/nvidia/%s/lib/lib%s.so.12'\n"
                            "    blas, sparse = (ctypes.CDLL(path % (n, n), ctypes.RTLD_GLOBAL) "
                            "for n in ('cublas', 'cusparse'))\n"
                            "    major = ctypes.c_int()\n"
                            "    print(blas.cublasGetProperty(0, ctypes.byref(major)), "
                            "major.value, sparse.cusparseCreate())\n"
                            "threading.Thread(target=load).start()\n");
    CHECK_STRING(LANESIM("exec", "--", "python3", script).out, "0 12 10\n");
}

TEST(python_finds_its_own_tools_and_keeps_its_own_sitecustomize) {
    if (!have_program("python3"))
        return;
    REQUIRE(shell("mkdir -p site/nvidia/cuda_nvrtc/lib site/triton/backends/nvidia/bin; "
                  "echo 'OWN = 7' > site/sitecustomize.py")
                .status == 0);
    const char *script = "import lanesim, os, sitecustomize\n"
                         "print(sitecustomize.OWN, os.environ['LANESIM_PYTHON_TOOLS'])";
    Finished run = LANESIM("exec", "--", "env", formatted("PYTHONPATH=%s", scratch("site")),
                           "python3", "-c", script);
    CHECK(starts_with(run.out, "7 "));
    CHECK_CONTAINS(run.out, "site/nvidia/cuda_nvrtc/lib");
    CHECK_CONTAINS(run.out, "site/triton/backends/nvidia/bin");
    CHECK(!strstr(run.out, "/usr/bin"));
}

static const char *inductors_cache(const char *option) {
    return LANESIM("exec", option, "--", "python3", "-c",
                   "import os; print(os.environ['TORCHINDUCTOR_CACHE_DIR'])")
        .out;
}

TEST(tuned_code_is_kept_apart_for_each_gpu_and_mode) {
    if (!have_program("python3"))
        return;
    const char *usual = inductors_cache("--gpu=h100");
    CHECK_STRING(inductors_cache("--invocations=1"), usual);
    CHECK(strcmp(inductors_cache("--mode=functional"), usual) != 0);
    CHECK(strcmp(inductors_cache("--set=l2.size=25MiB"), usual) != 0);
}

TEST(python_imports_beside_other_finders) {
    if (!have_program("python3"))
        return;
    REQUIRE(shell("mkdir triton; touch triton/__init__.py triton/testing.py").status == 0);
    const char *script = write_scratch(
        "find.py", "import sys\n"
                   "class Delegate:\n"
                   "    def find_spec(self, *words):\n"
                   "        specs = (f.find_spec(*words) for f in sys.meta_path if f is not self)\n"
                   "        return next(filter(None, specs), None)\n"
                   "sys.meta_path.insert(0, Delegate())\n"
                   "import triton.testing\n"
                   "print(triton.testing.do_bench.__module__)\n");
    CHECK_STRING(LANESIM("exec", "--", "python3", script).out, "lanesim.benchmarks\n");
}
