// lanesim doctor FILE
#include "tests/exec/cuda.h"

static const char refused[] =
    "#include <cstdio>\n"
    "__global__ void shares(unsigned *all) {\n"
    "    asm volatile(\"multimem.ld_reduce.add.u32 %0, [%1];\" : \"=r\"(all[1]) : \"l\"(all));\n"
    "}\n"
    "__global__ void harmless(float *x) { *x += 1; }\n"
    "int main() { puts(\"it ran\"); cudaIpcMemHandle_t handle; return cudaIpcGetMemHandle(&handle, "
    "0); }\n";

TEST(the_doctor_lists_refused_forms_and_calls_with_their_kernels_and_runs_nothing) {
    if (!have_cuda_tools())
        return;
    const char *source = write_scratch("refused.cu", refused);
    const char *const files[] = {source, compiled_from(source, hopper)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Finished finished = LANESIM("doctor", files[i]);
        CHECK_EQUAL(finished.status, 1);
        CHECK_CONTAINS(finished.out, "2 kernels");
        CHECK_CONTAINS(finished.out, "LDGMC");
        CHECK_CONTAINS(finished.out, "in 1 kernel:\n      shares\n");
        CHECK_CONTAINS(finished.out, "  cudaIpcGetMemHandle\n");
        CHECK(!strstr(finished.out, "harmless") && !strstr(finished.out, "it ran"));
    }
}

TEST(the_doctor_passes_programs_of_both_vendors_that_run) {
    if (!have_cuda_tools() || !have_hip_tools())
        return;
    const Target targets[] = {hopper, cdna3};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        Finished finished = LANESIM("doctor", compiled("faults", targets[i]));
        CHECK_EQUAL(finished.status, 0);
        CHECK_CONTAINS(finished.out, "Nothing would be refused.");
    }
}

TEST(the_doctor_names_a_file_that_it_cannot_examine) {
    CHECK_REFUSED(LANESIM("doctor", "absent.so"), "absent.so");
    CHECK_REFUSED(LANESIM("doctor", write_scratch("notes.txt", "no code\n")), "notes.txt");
}
