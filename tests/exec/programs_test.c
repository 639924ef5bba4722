#include "tests/exec/cuda.h"
#include "tests/exec/random_program.h"

static const Target targets[] = {{75, false, "t4"},
                                 {80, false, "a100"},
                                 {90, false, "h100"},
                                 {100, false, "b200"},
                                 {120, false, "rtx5090"}};

static void check_as_cuda(const char *source, const char *flag) {
    if (have_cuda_tools())
        check_on_targets(source, flag, targets, COUNT_OF(targets));
}

static void check_on_pascal(const char *source, const char *flag) {
    // Only sm_61 has the dot products.
    const Target older[] = {{61, false, "p100"}, pascal};
    if (have_cuda_12())
        check_on_targets(source, flag, older,
                         ends_with(source, "integer.cu") ? 1 : COUNT_OF(older));
}

static void check_as_hip(const char *source, const char *flag) {
    if (have_hip_tools())
        check_on_targets(source, flag, (Target[]){cdna2, cdna3}, 2);
}

#define CUDA_TEST(name, file, flag)                                                                \
    TEST(name) {                                                                                   \
        check_as_cuda("tests/programs/" file, flag);                                               \
    }
#define HIP_TEST(name, file, flag)                                                                 \
    TEST(name) {                                                                                   \
        check_as_hip("tests/programs/" file, flag);                                                \
    }
#define PASCAL_TEST(name, file, flag)                                                              \
    TEST(name##_on_pascal) {                                                                       \
        check_on_pascal("tests/programs/" file, flag);                                             \
    }
#define PROGRAM_TEST(name, file) CUDA_TEST(name, file, NULL) HIP_TEST(name##_as_hip, file, NULL)

// clang-format off
PROGRAM_TEST(integers_of_every_width_match_the_host, "integer.cu")
PROGRAM_TEST(floats_match_the_host_in_every_rounding_mode, "float.cu")
PROGRAM_TEST(half_and_bfloat16_round_once, "half.cu")
PROGRAM_TEST(every_address_space_keeps_what_is_stored, "memory.cu")
PROGRAM_TEST(shared_memory_starts_as_a_pattern, "fresh_shared.cu")
CUDA_TEST(textures_and_surfaces_follow_the_programming_guide, "textures.cu", NULL)
PROGRAM_TEST(atomics_lose_no_update, "atomics.cu")
CUDA_TEST(warps_blocks_and_grids_cooperate, "warp.cu", NULL)
PROGRAM_TEST(divergent_branches_and_calls_match_the_host, "control.cu")
CUDA_TEST(a_spin_lock_contended_within_a_warp_makes_progress, "lock.cu", NULL)
PROGRAM_TEST(kernels_can_print_and_allocate, "services.cu")
CUDA_TEST(thrust_sorts_scans_and_reduces, "thrust.cu", NULL)
CUDA_TEST(cub_sorts_scans_and_reduces, "cub.cu", NULL)
CUDA_TEST(calls_are_relocated_in_separately_compiled_code, "control.cu", "-rdc=true")
CUDA_TEST(kernels_know_their_launch_and_their_gpu, "launches.cu", NULL)
HIP_TEST(waves_permute_vote_and_change_modes_as_hip, "wave.hip", NULL)
HIP_TEST(every_type_of_mfma_multiplies_as_hip, "mfma.hip", NULL)
HIP_TEST(unoptimised_code_runs_as_hip, "control.cu", "-O0")
HIP_TEST(unoptimised_malloc_fits_the_stack_as_hip, "services.cu", "-O0")
HIP_TEST(an_older_compressed_code_object_runs_as_hip, "services.cu", "-mcode-object-version=4 --offload-compress")
HIP_TEST(arguments_are_preloaded_as_hip, "memory.cu", "-mllvm=-amdgpu-kernarg-preload-count=8")
PASCAL_TEST(integers_match_the_host, "integer.cu", NULL)
PASCAL_TEST(floats_match_the_host, "float.cu", NULL)
PASCAL_TEST(halves_round_once, "half.cu", NULL)
PASCAL_TEST(memory_keeps_what_is_stored, "memory.cu", NULL)
PASCAL_TEST(textures_follow_the_guide, "textures.cu", NULL)
PASCAL_TEST(atomics_lose_no_update, "atomics.cu", NULL)
PASCAL_TEST(warps_cooperate, "warp.cu", NULL)
PASCAL_TEST(calls_are_relocated, "control.cu", "-rdc=true")
PASCAL_TEST(kernels_print_and_allocate, "services.cu", NULL)
// clang-format on

TEST(launch_attributes_are_honoured_or_checked) {
    if (have_cuda_tools())
        check_on_targets("tests/programs/launches.cu", "-DCLUSTERS", (Target[]){hopper, blackwell},
                         2);
}

// Each program gets one target and one kind of build, unless ALL_VARIANTS=1 asks for them all.
TEST(unoptimised_builds_pass_their_own_checks) {
    static const char *const names[] = {"integer",  "float",  "half",    "memory", "textures",
                                        "atomics",  "warp",   "control", "lock",   "services",
                                        "launches", "thrust", "cub"};
    static const char *const flags[] = {"-G", "-Xptxas=-O0"};
    enum { SLOW_ONES = 2 };
    bool runs_all = getenv("ALL_VARIANTS");
    ARRAY(CudaProgram) programs = {0};
    for (size_t i = 0; i < COUNT_OF(names) - (runs_all ? 0 : SLOW_ONES) && have_cuda_tools(); i++) {
        for (size_t way = 0; way < (runs_all ? COUNT_OF(flags) * COUNT_OF(targets) : 1); way++)
            ARRAY_PUSH(&programs,
                       (CudaProgram){.source = formatted("tests/programs/%s.cu", names[i]),
                                     .target = targets[(i + way) % COUNT_OF(targets)],
                                     .flags = flags[(i + way) % COUNT_OF(flags)]});
    }
    if (programs.count)
        check_programs_pass(keep(programs.items), programs.count);
}

// CUDA 13 no longer compiles for it.
TEST(volta_runs_arithmetic_branches_and_a_spin_lock) {
    static const char *const names[] = {"integer", "control", "lock"};
    for (size_t i = 0; i < COUNT_OF(names) && have_cuda_12(); i++)
        check_on_targets(formatted("tests/programs/%s.cu", names[i]), NULL,
                         &(Target){70, false, "v100"}, 1);
}

// RANDOM_SEEDS=N tries more functions, and RANDOM_FIRST_SEED=N others. The source of a program that
// fails is gone with the test's scratch folder, but the seed that it names makes it again.
static void check_random_programs(void (*check)(const char *, const char *), const char *flag) {
    enum { SEEDS_IN_A_PROGRAM = 16 };
    uint64_t first = number_from_environment("RANDOM_FIRST_SEED", 1);
    uint64_t end = first + number_from_environment("RANDOM_SEEDS", SEEDS_IN_A_PROGRAM);
    for (uint64_t seed = first; seed < end; seed += SEEDS_IN_A_PROGRAM) {
        unsigned count = (unsigned)min_u64(end - seed, SEEDS_IN_A_PROGRAM);
        check(write_scratch("random.cu", keep(random_program(seed, count))), flag);
    }
}

TEST(random_programs_match_the_host_bit_for_bit) {
    check_random_programs(check_as_cuda, "-fmad=false");
}

TEST(random_programs_match_the_host_on_pascal) {
    check_random_programs(check_on_pascal, "-fmad=false");
}

TEST(random_programs_match_the_host_as_hip) {
    check_random_programs(check_as_hip, NULL);
}

TEST(a_random_function_depends_on_its_seed_alone) {
    char *alone = keep(random_program(7, 1));
    char *main_function = strstr(alone, "\nint main");
    REQUIRE(main_function);
    *main_function = '\0';
    const char *functions = strchr(alone, '\n');
    CHECK_CONTAINS(keep(random_program(5, 4)), functions);
    CHECK(!strstr(all_replaced(keep(random_program(8, 1)), "_8(", "_7("), functions));
}
