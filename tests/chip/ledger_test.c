#include "sim/chip/ledger.h"
#include "sim/config/preset.h"
#include "tests/support/kernel.h"

// The closed form for occupancy is the oracle.
TEST(an_sm_takes_as_many_blocks_of_one_kernel_as_its_occupancy_says) {
    uint64_t seed = 0;
    unsigned fitting = 0;
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++) {
        Config config;
        load_test_gpu(&config, preset->name, NULL, NULL);
        for (unsigned round = 0; round < 2000; round++) {
            BlockDemand demand = {
                .threads = 1 + random_below(&seed, 1024 >> random_below(&seed, 5)),
                .lanes = lanes_of_arch((unsigned)config.gpu_arch),
                .registers = random_below(&seed, 256),
                .shared_bytes = random_below(&seed, 200000 >> random_below(&seed, 12)),
                .scalar_registers = random_below(&seed, 112),
                .most_blocks = random_below(&seed, 20) == 0,
                .barriers = random_below(&seed, 17)};
            uint64_t blocks = compute_occupancy(&config, demand).blocks;
            if (!blocks)
                continue;
            fitting++;
            Ledger claim = ledger_claim(&config, demand);
            Ledger sm = {0};
            for (uint64_t held = 0; held < blocks; held++) {
                REQUIRE(ledger_room(&config, &sm, &claim) == blocks - held);
                ledger_add(&sm, &claim);
            }
            REQUIRE(ledger_room(&config, &sm, &claim) == 0);
            ledger_remove(&sm, &claim);
            REQUIRE(ledger_room(&config, &sm, &claim) == 1);
        }
        config_free(&config);
    }
    CHECK(fitting > 5000);
}
