// Occupancy against the vendors' own calculations, over seeded sweeps.
#include "isa/amdgpu/toolkit.h"
#include "isa/arch.h"
#include "sim/config/preset.h"
#include "sim/rules/occupancy.h"
#include "tests/exec/cuda.h"
#include "tests/support/kernel.h"

enum { CUDA_CASES = 2000, HIP_CASES = 150 };

static void check_against_the_toolkit(const char *program, const Config *config) {
    BlockDemand demands[CUDA_CASES];
    const char *words[CUDA_CASES + 6] = {lanesim_path(), "exec", "--", program,
                                         formatted("%" PRIu64, config->gpu_arch)};
    uint64_t seed = config->gpu_arch;
    for (size_t i = 0; i < CUDA_CASES; i++) {
        BlockDemand *demand = &demands[i];
        *demand = (BlockDemand){.lanes = 32};
        demand->threads = 1 + random_below(&seed, 64U << random_below(&seed, 5));
        demand->registers = 1 + random_below(&seed, i % 2 ? 255 : 64);
        demand->shared_bytes = random_below(&seed, 1U << random_below(&seed, 19));
        demand->barriers = random_below(&seed, i % 3 ? 2 : BLOCK_BARRIERS + 1);
        words[5 + i] = formatted("%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, demand->threads,
                                 demand->registers, demand->shared_bytes, demand->barriers);
    }
    Finished finished = run_process(words, NULL);
    keep(finished.err);
    REQUIRE(finished.status == 0);
    char *at = keep(finished.out);
    for (size_t i = 0; i < CUDA_CASES; i++) {
        uint64_t ours = launchable_occupancy(config, demands[i]).blocks;
        check_equal(ours, strtoull(at, &at, 10), formatted("%s %s", config->name, words[5 + i]),
                    __FILE__, __LINE__);
    }
}

TEST(every_nvidia_preset_agrees_with_the_toolkit) {
    if (!have_cuda_tools())
        return;
    const char *program = compiled_from("tests/rules/occupancy.cu", hopper);
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++) {
        Config config;
        load_test_gpu(&config, preset->name, NULL, NULL);
        if (isa_of(config.gpu_arch) == ISA_SASS)
            check_against_the_toolkit(program, &config);
        config_free(&config);
    }
}

// Each kernel claims its registers by naming the last, and has a block size of its own.
static const char *write_hip_kernels(unsigned threads[HIP_CASES]) {
    Text text = {0};
    uint64_t seed = 7;
    text_add(&text, "#include <hip/hip_runtime.h>\n");
    for (unsigned i = 0; i < HIP_CASES; i++) {
        threads[i] = 64 * (1 + random_below(&seed, i % 2 ? 4 : 16));
        unsigned most = threads[i] > 512 ? 60 : threads[i] > 256 ? 120 : 250;
        unsigned words = 1 + random_below(&seed, 1U << random_below(&seed, 15));
        unsigned vector = random_below(&seed, most);
        unsigned accumulators = i % 3 ? 0 : random_below(&seed, most);
        text_add(&text,
                 "__global__ __attribute__((amdgpu_flat_work_group_size(%u, %u))) void k%u() {\n"
                 "  __shared__ int room[%u];\n"
                 "  asm volatile(\"\" :: \"v\"(room) : \"v%u\", \"a%u\", \"s%u\");\n}\n",
                 threads[i], threads[i], i, words, vector, accumulators, random_below(&seed, 100));
    }
    return write_scratch("kernels.hip", keep(text.items));
}

static void check_against_llvm(Target target) {
    unsigned threads[HIP_CASES];
    const char *listing = scratch("kernels.s");
    Error error = {0};
    REQUIRE(compile_hip(target.arch,
                        (const char *const[]){"-S", "--cuda-device-only",
                                              write_hip_kernels(threads), "-o", listing, NULL},
                        &error));
    Config config;
    load_test_gpu(&config, target.gpu, NULL, NULL);
    const char *at = read_whole(listing, NULL);
    for (size_t i = 0; i < HIP_CASES; i++) {
        REQUIRE((at = strstr(at + 1, "; Kernel info:")));
        BlockDemand demand = {.threads = threads[i],
                              .lanes = 64,
                              .registers = (uint64_t)number_after(at, "; TotalNumVgprs:"),
                              .shared_bytes = (uint64_t)number_after(at, "; LDSByteSize:"),
                              .scalar_registers = (uint64_t)number_after(at, "NumSgprs:")};
        check_equal(most_warps_in_subcore(&config, demand),
                    (uint64_t)number_after(at, "; Occupancy:"),
                    formatted("%s %u threads, %" PRIu64 " VGPRs, %" PRIu64 " bytes", target.gpu,
                              threads[i], demand.registers, demand.shared_bytes),
                    __FILE__, __LINE__);
    }
    config_free(&config);
}

TEST(both_amd_targets_agree_with_llvm) {
    if (!have_hip_tools())
        return;
    check_against_llvm(cdna2);
    check_against_llvm(cdna3);
}

TEST(the_command_names_the_limit) {
    json_t *answer = run_for_json(
        (const char *const[]){"model", "occupancy", "--block-size=256", "--registers=72", NULL});
    CHECK_EQUAL(count_in(answer, "blocks"), 3);
    CHECK_EQUAL(count_in(answer, "warps"), 24);
    CHECK_STRING(string_in(answer, "limiter"), "registers");
    json_decref(answer);
    CHECK_CONTAINS(LANESIM("model", "occupancy", "--gpu=p100", "--block-size=32", "--registers=8",
                           "--shared-bytes=50KiB")
                       .out,
                   "a block may have only 48 KiB");
}
