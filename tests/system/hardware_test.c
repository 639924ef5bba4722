// The presets against published measurements. The latencies and launch costs were fitted to these,
// so this guards the fit; it is no evidence of accuracy on programs. docs/accuracy.md has the
// credits.
#include "tests/support/kernel.h"

enum { HOPS = 2000 };

// Cycles for each hop of one thread's pointer chase: what one more lap of `lines` lines costs.
static double chase(const char *gpu, const char *clock, const char *opcode, unsigned lines,
                    uint64_t spacing) {
    Cycle cycles[2] = {0, 0};
    uint64_t seed = 4;
    uint64_t *addresses = keep(NEW_ARRAY(uint64_t, lines));
    for (unsigned i = 0; i < lines; i++)
        addresses[i] = 128 * (i * spacing + random_below(&seed, (uint32_t)spacing));
    for (unsigned laps = 0; laps < 2; laps++) {
        Text program = {0};
        for (unsigned hop = 0; hop < (spacing > 1 ? 0 : lines) + laps * HOPS; hop++)
            text_add(&program, "@10 /1 1 R2 %s 1 R2 8 2 0x%" PRIx64 ";", opcode,
                     addresses[hop % lines]);
        text_add(&program, "@20 0 MOV 1 R2 0");
        // Each hop repeats one instruction, and the jump back to it is hidden by the load.
        cycles[laps] =
            SIMULATE(.warps = {keep(program.items)}, .threads = 1, .gpu = gpu, .clock = clock)
                .active;
    }
    return (double)(cycles[1] - cycles[0]) / HOPS;
}

TEST(pointer_chases_show_the_measured_latencies) {
    // Index chases have had the 7.5 cycles of their address arithmetic taken off. The L1 figures of
    // a100-40gb and h100-pcie are from single-thread chases on the same chips in other boards. The
    // GeForces have those of an A40 and an L40.
    static const struct {
        const char *gpu, *clock;
        double l1, l2, dram;
    } measured[] = {
        {"v100", "1380", 28.0, 212.1, 430.5},      {"t4", "1590", 32, 188, 296},
        {"a100", "1410", 33.1, 205.7, 551.6},      {"a100-40gb", "1410", 33.1, 213.0, 574.3},
        {"h100-pcie", "1755", 32.1, 265.5, 655.3}, {"h100", "1980", 32.1, 283.4, 693.5},
        {"h200", "1980", 32.1, 280.4, 684.6},      {"b200", "1965", 32.1, 286.6, 849.9},
        {"b300", "2032", 31.9, 286.8, 838.4},      {"p100", "1645", 82, 226.9, 415.3},
        {"rtx3080", "1740", 33.1, 250.4, 546.7},   {"rtx4090", "2490", 34.1, 273.6, 623.5},
    };
    for (size_t i = 0; i < COUNT_OF(measured); i++) {
        const char *gpu = measured[i].gpu;
        const char *clock = measured[i].clock;
        CHECK_NEAR(chase(gpu, clock, "LDG.E.64", 16, 1), measured[i].l1, 0.02 * measured[i].l1);
        CHECK_NEAR(chase(gpu, clock, "LDG.E.64.STRONG.GPU", 256, 1), measured[i].l2,
                   0.04 * measured[i].l2);
        CHECK_NEAR(chase(gpu, clock, "LDG.E.64", HOPS, 4096), measured[i].dram,
                   0.02 * measured[i].dram);
    }
}

TEST(empty_blocks_are_dispatched_at_the_measured_rates) {
    // Cycles for each further block on an H100 PCIe, from grids of 8,192 and 65,536.
    static const struct {
        unsigned threads;
        double cycles;
    } measured[] = {{32, 1.149},  {256, 1.148}, {512, 1.232},
                    {640, 1.714}, {768, 2.578}, {1024, 2.875}};
    for (size_t i = 0; i < COUNT_OF(measured); i++) {
        TestKernel kernel = {.warps = {"1 R1 LDC 0 0"},
                             .threads = measured[i].threads,
                             .blocks = 1368,
                             .arch = 90,
                             .gpu = "h100-pcie"};
        Cycle shorter = simulate(kernel).cycles;
        kernel.blocks *= 2;
        CHECK_NEAR((double)(simulate(kernel).cycles - shorter) / 1368, measured[i].cycles,
                   0.125 * measured[i].cycles);
    }
}
