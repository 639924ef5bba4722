#include "sim/check/vector_clock.h"
#include "tests/support/test.h"

#include <string.h>

enum { CLOCKS = 6, AGENTS = 8, LANES = 32, TIMES = 40 };

// They lie at every depth of the tree.
static const uint32_t agents[AGENTS] = {0, 1, 31, 32, 1023, 1024, 70000, UINT32_MAX};

typedef uint32_t Table[AGENTS][LANES];

static bool agrees(const VectorClock *clock, Table table) {
    for (size_t i = 0; i < AGENTS * LANES; i++) {
        uint32_t agent = agents[i / LANES], time = table[i / LANES][i % LANES];
        if (clock_covers(clock, agent, i % LANES, time) ||
            clock_coverage(clock, agent, time) == COVERS_ALL_LANES ||
            (time && (!clock_covers(clock, agent, i % LANES, time - 1) ||
                      clock_coverage(clock, agent, time - 1) == COVERS_NO_LANE)))
            return false;
    }
    return true;
}

// A change to one clock must not show in another that shares its nodes.
TEST(clocks_that_share_nodes_agree_with_plain_tables) {
    VectorClock *clocks[CLOCKS] = {0};
    Table tables[CLOCKS] = {0};
    for (uint64_t step = 0; step < 3000; step++) {
        uint32_t random = scramble(step), one = random % CLOCKS, other = random / 8 % CLOCKS;
        uint32_t agent = random / 64 % AGENTS, time = (uint32_t)step / 8 + random / 512 % TIMES;
        unsigned action = scramble(~step) % 8;
        LaneMask lanes = action < 2 ? ALL_LANES : scramble(step << 20);
        if (action < 4) {
            clock_raise(&clocks[one], agents[agent], lanes, time);
            FOR_EACH_BIT(lane, (uint32_t)lanes)
                tables[one][agent][lane] = max_u64(tables[one][agent][lane], time);
        } else if (action < 7) {
            clock_join(&clocks[one], clocks[other]);
            for (size_t i = 0; i < AGENTS * LANES; i++)
                tables[one][i / LANES][i % LANES] =
                    max_u64(tables[one][i / LANES][i % LANES], tables[other][i / LANES][i % LANES]);
        } else {
            clock_assign(&clocks[one], one == other ? NULL : clocks[other]);
            memmove(tables[one], one == other ? (Table){{0}} : tables[other], sizeof(Table));
        }
        for (size_t i = 0; i < CLOCKS; i++)
            CHECK(agrees(clocks[i], tables[i]));
    }
    for (size_t i = 0; i < CLOCKS; i++)
        clock_release(clocks[i]);
}
