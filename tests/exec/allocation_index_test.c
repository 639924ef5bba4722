#include "sim/exec/allocation_index.h"
#include "sim/exec/free_ranges.h"
#include "tests/support/test.h"

enum { PLACES = 3000 };

static uint64_t address_or_none(const Allocation *allocation) {
    return allocation ? allocation->address : PLACES;
}

TEST(the_index_finds_the_neighbours_that_a_search_of_every_place_does) {
    AllocationIndex index = {0};
    bool is_there[PLACES] = {0};
    uint64_t seed = 0;
    for (unsigned round = 0; round < 40000; round++) {
        // It fills and empties in turn, so that leaves are split and removed.
        uint64_t address = round % 20000 < 10000 ? random_below(&seed, PLACES) : round % PLACES;
        if (is_there[address])
            index_remove(&index, address);
        else if (round % 20000 < 10000)
            index_add(&index, (Allocation){address, 1, MEMORY_DEVICE, false});
        is_there[address] = !is_there[address] && round % 20000 < 10000;
        uint64_t asked = random_below(&seed, PLACES);
        uint64_t below = asked;
        uint64_t above = asked + 1;
        while (below < PLACES && !is_there[below])
            below--;
        while (above < PLACES && !is_there[above])
            above++;
        REQUIRE(address_or_none(index_below(&index, asked)) == min_u64(below, PLACES));
        REQUIRE(address_or_none(index_above(&index, asked)) == above);
    }
    CHECK_EQUAL(index.count, 0);
    free(index.items);
}

TEST(the_best_free_range_is_the_smallest_that_fits_and_then_the_lowest) {
    const AddressRange all[] = {{0, 50}, {100, 110}, {200, 230}, {300, 330}, {400, 1400}};
    FreeRanges ranges = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free_ranges_add(&ranges, all[i]);
    CHECK_EQUAL(free_ranges_best(&ranges, 10).start, 100);
    CHECK_EQUAL(free_ranges_best(&ranges, 11).start, 200);
    CHECK_EQUAL(free_ranges_best(&ranges, 51).start, 400);
    CHECK_EQUAL(free_ranges_best(&ranges, 1001).end, 0);
    free_ranges_remove(&ranges, all[2]);
    CHECK_EQUAL(free_ranges_best(&ranges, 11).start, 300);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free_ranges_remove(&ranges, all[i]);
    CHECK_EQUAL(free_ranges_best(&ranges, 1).end, 0);
}
