#include "sim/rules/banks.h"
#include "sim/rules/coalesce.h"
#include "sim/rules/occupancy.h"
#include "tests/support/kernel.h"

static Addresses strided(uint64_t base, int64_t stride, unsigned lanes) {
    return (Addresses){
        .lanes = low_bits(lanes), .strided = true, .base = base, .stride = (uint64_t)stride};
}

static unsigned sectors(Addresses addresses, unsigned bytes) {
    LineAccess lines[MAX_COALESCED_LINES];
    unsigned total = 0;
    for (unsigned i = coalesce(&addresses, bytes, lines); i--;)
        total += count_sectors(sectors_touched(lines[i].words));
    return total;
}

static unsigned passes(Addresses addresses, unsigned bytes, BankRule rule) {
    return bank_cost(&addresses, bytes, 32, rule).passes;
}

TEST(coalescing_counts_sectors) {
    CHECK_EQUAL(sectors(strided(0x1000, 4, 32), 4), 4);
    CHECK_EQUAL(sectors(strided(0x1000, 8, 32), 4), 8);
    CHECK_EQUAL(sectors(strided(0x1000, 32, 32), 4), 32);
    CHECK_EQUAL(sectors(strided(0x1004, 4, 32), 4), 5);
    CHECK_EQUAL(sectors(strided(0x1000, 0, 32), 4), 1);
    CHECK_EQUAL(sectors(strided(0x107c, -4, 32), 4), 4);
    CHECK_EQUAL(sectors(strided(0x1000, 16, 32), 16), 16);
    CHECK_EQUAL(sectors(strided(0x1000, 1, 32), 1), 1);
    CHECK_EQUAL(sectors(strided(0x1000, 4, 64), 4), 8);
    CHECK_EQUAL(sectors(strided(UINT64_MAX - 1, 4, 1), 4), 1);
}

TEST(banks_count_passes) {
    CHECK_EQUAL(passes(strided(0, 4, 32), 4, BANKS_SHARED), 1);
    CHECK_EQUAL(passes(strided(0, 8, 32), 4, BANKS_SHARED), 2);
    CHECK_EQUAL(passes(strided(0, 128, 32), 4, BANKS_SHARED), 32);
    CHECK_EQUAL(passes(strided(0, 132, 32), 4, BANKS_SHARED), 1);
    CHECK_EQUAL(passes(strided(0, 0, 32), 4, BANKS_SHARED), 1);
    CHECK_EQUAL(passes(strided(0, 1, 32), 1, BANKS_SHARED), 1);
    CHECK_EQUAL(passes(strided(0, 0, 32), 4, BANKS_ATOMIC), 32);
    CHECK_EQUAL(passes(strided(0, 4, 64), 4, BANKS_SHARED), 2);
}

TEST(wide_accesses_go_a_group_of_lanes_at_a_time) {
    Addresses quads = strided(0, 16, 32);
    CHECK_EQUAL(bank_cost(&quads, 16, 32, BANKS_SHARED).passes, 4);
    CHECK_EQUAL(bank_cost(&quads, 16, 32, BANKS_SHARED).conflicts, 0);
    CHECK_EQUAL(passes(strided(0, 8, 32), 8, BANKS_SHARED), 2);
    CHECK_EQUAL(passes(strided(0, 0, 32), 8, BANKS_SHARED), 1);
    CHECK_EQUAL(passes(strided(0, 0, 32), 16, BANKS_SHARED), 2);
    // As Dominik Ernst's gpu-strides counts them in an H200's L1, for doubles 0, 2, 3 and 8 apart.
    CHECK_EQUAL(passes(strided(0, 0, 32), 8, BANKS_CACHED), 2);
    CHECK_EQUAL(passes(strided(0, 16, 32), 8, BANKS_CACHED), 4);
    CHECK_EQUAL(passes(strided(0, 24, 32), 8, BANKS_CACHED), 2);
    CHECK_EQUAL(passes(strided(0, 64, 32), 8, BANKS_CACHED), 16);
}

TEST(the_short_cuts_for_strides_agree_with_the_general_way) {
    uint64_t seed = 2;
    for (int round = 0; round < 3000; round++) {
        unsigned bytes = 1U << random_below(&seed, 6);
        Addresses compact =
            strided(0x7f0000000000 + (uint64_t)bytes * random_below(&seed, 300),
                    (int64_t)bytes * random_below(&seed, 3), 1 + random_below(&seed, 64));
        compact.lanes <<= random_below(&seed, 8);
        Addresses listed = {.lanes = compact.lanes};
        FOR_EACH_BIT(lane, compact.lanes)
            listed.of_lane[lane] = lane_address(&compact, (unsigned)lane);
        LineAccess a[MAX_COALESCED_LINES];
        LineAccess b[MAX_COALESCED_LINES];
        unsigned count = coalesce(&compact, bytes, a);
        CHECK_EQUAL(coalesce(&listed, bytes, b), count);
        CHECK(memcmp(a, b, count * sizeof *a) == 0);
        for (BankRule rule = BANKS_CACHED; rule <= BANKS_ATOMIC; rule++)
            CHECK_EQUAL(passes(compact, bytes, rule), passes(listed, bytes, rule));
    }
}

TEST(occupancy_names_its_limiter) {
    static const struct {
        uint64_t threads, registers, shared, blocks;
        OccupancyLimit limiter;
        uint64_t carveout_kib;
    } cases[] = {
        {256, 32, 0, 8, LIMIT_WARPS, 8},        {256, 64, 0, 4, LIMIT_REGISTERS, 8},
        {256, 128, 0, 2, LIMIT_REGISTERS, 8},   {256, 33, 0, 6, LIMIT_REGISTERS, 8},
        {32, 16, 0, 32, LIMIT_BLOCKS, 32},      {128, 32, 49152, 3, LIMIT_SHARED, 164},
        {1024, 65, 0, 0, LIMIT_REGISTERS, 0},   {1025, 16, 0, 0, LIMIT_WARPS, 0},
        {32, 16, 166912, 1, LIMIT_SHARED, 164}, {32, 16, 166913, 0, LIMIT_SHARED, 0},
    };
    Config config;
    load_test_gpu(&config, "a100", NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Occupancy occupancy =
            compute_occupancy(&config, (BlockDemand){cases[i].threads, 32, cases[i].registers,
                                                     cases[i].shared, 0, 0, 0, 0});
        CHECK_EQUAL(occupancy.blocks, cases[i].blocks);
        CHECK_EQUAL(occupancy.limiter, cases[i].limiter);
        CHECK_EQUAL(occupancy.shared_carveout, KIB(cases[i].carveout_kib));
    }
    config_free(&config);
}

// Workgroups of four waves, so the count is also that of waves on a SIMD. The steps in VGPRs and
// SGPRs are LLVM's.
TEST(a_cu_is_limited_by_vector_and_scalar_registers_lds_and_wave_slots) {
    static const struct {
        uint64_t registers, scalar_registers, lds, blocks;
        OccupancyLimit limiter;
    } rows[] = {{64, 100, 8192, 8, LIMIT_WARPS},        {65, 16, 0, 7, LIMIT_REGISTERS},
                {72, 16, 0, 7, LIMIT_REGISTERS},        {73, 16, 0, 6, LIMIT_REGISTERS},
                {256, 16, 0, 2, LIMIT_REGISTERS},       {512, 16, 0, 1, LIMIT_REGISTERS},
                {8, 101, 0, 7, LIMIT_SCALAR_REGISTERS}, {8, 16, 8193, 7, LIMIT_SHARED},
                {8, 16, 21505, 2, LIMIT_SHARED},        {8, 16, 65537, 0, LIMIT_SHARED}};
    Config config;
    load_test_gpu(&config, "mi300a", NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Occupancy occupancy =
            compute_occupancy(&config, (BlockDemand){.threads = 256,
                                                     .lanes = 64,
                                                     .registers = rows[i].registers,
                                                     .shared_bytes = rows[i].lds,
                                                     .scalar_registers = rows[i].scalar_registers});
        CHECK_EQUAL(occupancy.blocks, rows[i].blocks);
        CHECK_EQUAL(occupancy.limiter, rows[i].limiter);
    }
    config_free(&config);
}
