// What a program's results must not depend on, and what it must not lose.
#include "tests/exec/cuda.h"

static Finished run_source(const char *text, const char *mode) {
    CudaProgram program = {
        .source = write_scratch("program.cu", text), .target = hopper, .flags = "-lcuda"};
    compile_programs(&program, 1);
    return LANESIM("exec", "--gpu", "h100", "--mode", mode, "--json", scratch("result.json"), "--",
                   program.binary);
}

TEST(a_decimal_comma_changes_only_what_the_program_itself_prints) {
    const char *source = "#include <clocale>\n#include <cstdio>\n"
                         "__global__ void scale(double x, float y) { printf(\"%.2f %.2f\\n\", x * "
                         "2.5, y * 0.75f); }\n"
                         "int main() {\n"
                         "    if (!setlocale(LC_ALL, \"de_DE\")) return 3;\n"
                         "    scale<<<1, 1>>>(2, 2);\n"
                         "    cudaDeviceSynchronize();\n"
                         "    printf(\"%.1f\\n\", 0.5);\n"
                         "}\n";
    if (!have_cuda_tools())
        return;
    Finished made = run_process((const char *const[]){"localedef", "-i", "de_DE", "-f",
                                                      "ISO-8859-1", scratch("de_DE"), NULL},
                                NULL);
    keep(made.out);
    keep(made.err);
    if (lacks(made.status ? "the sources of locales" : NULL))
        return;
    setenv("LOCPATH", scratch(""), true);
    Finished finished = run_source(source, "cycle");
    unsetenv("LOCPATH");
    CHECK_EQUAL(finished.status, 0);
    CHECK_STRING(finished.out, "5,00 1,50\n0,5\n");
}

TEST(what_was_printed_before_a_fault_is_not_lost) {
    const char *source =
        "#include <cstdio>\n"
        "__global__ void crash(int *nowhere) {\n"
        "    printf(\"block %d is here\\n\", blockIdx.x);\n"
        "    *nowhere = 1;\n"
        "}\n"
        "int main() { crash<<<1, 1>>>(nullptr); cudaDeviceSynchronize(); abort(); }\n";
    static const char *const modes[] = {"functional", "cycle"};
    for (size_t i = 0; i < COUNT_OF(modes) && have_cuda_tools(); i++) {
        Finished finished = run_source(source, modes[i]);
        CHECK_STRING(finished.out, "block 0 is here\n");
        CHECK_CONTAINS(finished.err, "program.cu:4)");
    }
}

// The two kernels lie at the same place in their modules.
TEST(a_kernel_does_not_find_its_code_cached_by_another_module) {
    const char *source = "#include <cuda.h>\n"
                         "const char *ptx = \".version 8.0\\n.target sm_90\\n.address_size "
                         "64\\n.entry k() { ret; }\";\n"
                         "int main() {\n"
                         "    cudaFree(0);\n"
                         "    for (int i = 0; i < 2; i++) {\n"
                         "        CUmodule module;\n"
                         "        CUfunction kernel;\n"
                         "        cuModuleLoadData(&module, ptx);\n"
                         "        cuModuleGetFunction(&kernel, module, \"k\");\n"
                         "        for (int again = 0; again < 2; again++)\n"
                         "            cuLaunchKernel(kernel, 132, 1, 1, 32, 1, 1, 0, 0, 0, 0);\n"
                         "    }\n"
                         "    return cudaDeviceSynchronize();\n"
                         "}\n";
    if (!have_cuda_tools())
        return;
    CHECK_EQUAL(run_source(source, "cycle").status, 0);
    json_t *result = json_load_file(scratch("result.json"), 0, NULL);
    REQUIRE(kernel_count(result) == 4);
    uint64_t warm = count_in(kernel_at(result, 1), "cycles");
    CHECK(count_in(kernel_at(result, 2), "cycles") > warm);
    CHECK_EQUAL(count_in(kernel_at(result, 3), "cycles"), warm);
    json_decref(result);
}
