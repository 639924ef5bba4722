#include "tests/exec/cuda.h"
#include "tests/exec/random_program.h"

static const Target targets[] = {{75, false, "t4"},
                                 {80, false, "a100"},
                                 {90, false, "h100"},
                                 {100, false, "b200"},
                                 {120, false, "b200"}};

static void check_on_every_target(const char *source, const char *flag) {
    check_on_targets(source, flag, targets, COUNT_OF(targets));
}

#define PROGRAM_TEST(name, file, flag)                                                             \
    TEST(name) {                                                                                   \
        if (have_cuda_tools())                                                                     \
            check_on_every_target("tests/programs/" file, flag);                                   \
    }

// clang-format off
PROGRAM_TEST(integers_of_every_width_match_the_host, "integer.cu", NULL)
PROGRAM_TEST(floats_match_the_host_in_every_rounding_mode, "float.cu", NULL)
PROGRAM_TEST(half_and_bfloat16_round_once, "half.cu", NULL)
PROGRAM_TEST(every_address_space_keeps_what_is_stored, "memory.cu", NULL)
PROGRAM_TEST(textures_and_surfaces_follow_the_programming_guide, "textures.cu", NULL)
PROGRAM_TEST(atomics_lose_no_update, "atomics.cu", NULL)
PROGRAM_TEST(warps_blocks_and_grids_cooperate, "warp.cu", NULL)
PROGRAM_TEST(divergent_branches_and_calls_match_the_host, "control.cu", NULL)
PROGRAM_TEST(a_spin_lock_contended_within_a_warp_makes_progress, "lock.cu", NULL)
PROGRAM_TEST(kernels_can_print_and_allocate, "services.cu", NULL)
PROGRAM_TEST(thrust_sorts_scans_and_reduces, "thrust.cu", NULL)
PROGRAM_TEST(cub_sorts_scans_and_reduces, "cub.cu", NULL)
PROGRAM_TEST(calls_are_relocated_in_separately_compiled_code, "control.cu", "-rdc=true")
// clang-format on

static uint64_t number_from_environment(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    uint64_t number = otherwise;
    REQUIRE(!text || parse_unsigned(text, 10, &number));
    return number;
}

// RANDOM_SEEDS=N tries more functions, and RANDOM_FIRST_SEED=N others. The source of a program that
// fails is gone with the test's scratch folder, but the seed that it names makes it again.
TEST(random_programs_match_the_host_bit_for_bit) {
    enum { SEEDS_IN_A_PROGRAM = 16 };
    if (!have_cuda_tools())
        return;
    uint64_t first = number_from_environment("RANDOM_FIRST_SEED", 1);
    uint64_t end = first + number_from_environment("RANDOM_SEEDS", SEEDS_IN_A_PROGRAM);
    for (uint64_t seed = first; seed < end; seed += SEEDS_IN_A_PROGRAM) {
        unsigned count = (unsigned)min_u64(end - seed, SEEDS_IN_A_PROGRAM);
        check_on_every_target(write_scratch("random.cu", keep(random_program(seed, count))),
                              "-fmad=false");
    }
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
