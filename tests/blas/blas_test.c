// GEMM_CASES=N and GEMM_FIRST_SEED=N try other products. Most cases compile a kernel, in a second.
#include "tests/exec/cuda.h"

static void check_products(const char *gpu, unsigned first, unsigned count) {
    if (!have_cublas())
        return;
    Finished run =
        LANESIM("exec", "--gpu", gpu, "--mode", "functional", "--", cublas_program("products"),
                formatted("%" PRIu64, number_from_environment("GEMM_FIRST_SEED", first)),
                formatted("%" PRIu64, number_from_environment("GEMM_CASES", count)));
    CHECK_CONTAINS(run.out, " right, 0 wrong");
    CHECK_EQUAL(run.status, 0);
}

TEST(random_products_are_right_on_ampere) {
    check_products("a100", 100, 11);
}

TEST(random_products_are_right_on_hopper) {
    check_products("h100", 200, 11);
}

TEST(random_products_are_right_on_blackwell) {
    check_products("b200", 300, 11);
}

TEST(random_products_are_right_on_turing) {
    check_products("t4", 400, 3);
}

TEST(random_products_are_right_with_the_smaller_shared_memory_of_a_geforce) {
    check_products("rtx4090", 500, 3);
    check_products("rtx5090", 600, 3);
}

TEST(each_epilogue_is_right_on_some_generation) {
    check_products("a100", 10000, 4);
    check_products("h100", 10004, 4);
    check_products("b200", 10008, 5);
}

TEST(the_other_routines_are_right_and_bad_arguments_are_refused) {
    if (!have_cublas())
        return;
    Finished run =
        LANESIM("exec", "--gpu", "b200", "--mode", "functional", "--", cublas_program("routines"));
    CHECK_CONTAINS(run.out, " checks, 0 failed");
    CHECK_CONTAINS(run.err, "cublasStrsm_v2 is not supported");
}

static json_t *linear_layer(const char *gpu, const char *tokens, const char *outputs,
                            const char *inputs) {
    const char *path = scratch("result.json");
    CHECK_EQUAL(LANESIM("exec", "--gpu", gpu, "--mode", "functional", "--json", path, "--",
                        cublas_program("linear"), tokens, outputs, inputs)
                    .status,
                0);
    return json_load_file(path, 0, NULL);
}

TEST(each_gpu_uses_its_own_mmas_and_results_say_whose_the_kernels_are) {
    static const char *const methods[][2] = {
        {"a100", "_mma_"}, {"h100", "_wgmma_"}, {"b200", "_tcgen05_"}};
    for (size_t i = 0; i < COUNT_OF(methods) && have_cublas(); i++) {
        json_t *result = linear_layer(methods[i][0], "64", "64", "16384");
        const json_t *notes = json_object_get(kernel_at(result, 0), "notes");
        CHECK_CONTAINS(string_in(kernel_at(result, 0), "name"), methods[i][1]);
        CHECK_CONTAINS(json_string_value(json_array_get(notes, 0)), "lanesim's own");
        // One or two tiles would leave the GPU idle, so k is split.
        CHECK_STRING(string_in(kernel_at(result, 1), "name"), "lanesim_gemm_combine_bf16");
        json_decref(result);
    }
}
