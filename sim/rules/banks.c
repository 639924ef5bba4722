#include "sim/rules/banks.h"

#include "sim/base/sectors.h"
#include "sim/base/vectors.h"

// One pass moves a word for each bank, so wide accesses are served a group of lanes at a time.
// Conflicts arise only within a group.
typedef struct {
    const Addresses *addresses;
    unsigned words; // for each lane
    unsigned banks;
    BankRule rule;
} Access;

enum { MOST_WORDS = MAX_LANES * 8, NO_ENTRY = 0 };

static unsigned passes_of_group(const Access *access, LaneMask group) {
    // For each bank, a chain of the distinct words that are wanted from it.
    uint16_t newest[MAX_BANKS] = {NO_ENTRY};
    struct {
        uint64_t word;
        uint16_t older, depth;
    } entries[MOST_WORDS + 1];
    entries[NO_ENTRY].depth = 0;
    uint16_t used = 0;
    unsigned passes = 0;
    bool power_of_two = (access->banks & (access->banks - 1)) == 0;
    FOR_EACH_BIT(lane, group) {
        uint64_t first = lane_address(access->addresses, (unsigned)lane) / WORD_BYTES;
        for (uint64_t word = first; word < first + access->words; word++) {
            uint16_t *chain =
                &newest[power_of_two ? word & (access->banks - 1) : word % access->banks];
            uint16_t entry = access->rule == BANKS_ATOMIC ? NO_ENTRY : *chain;
            while (entry != NO_ENTRY && entries[entry].word != word)
                entry = entries[entry].older;
            if (entry != NO_ENTRY)
                continue;
            entries[++used].word = word;
            entries[used].older = *chain;
            entries[used].depth = (uint16_t)(entries[*chain].depth + 1);
            passes = (unsigned)max_u64(passes, entries[used].depth);
            *chain = used;
        }
    }
    return passes;
}

// A quick test for the commonest case. Each lane must take an aligned run of banks, so that lanes
// meet in all of theirs or in none.
static bool plainly_takes_one_pass(const Access *access, LaneMask group) {
    unsigned bytes = WORD_BYTES * access->words;
    if ((access->banks & (access->banks - 1)) || (bytes & (bytes - 1)) ||
        access->words > access->banks)
        return false;
    unsigned shift = lowest_bit(bytes);
    uint64_t last_run = (access->banks >> lowest_bit(access->words)) - 1;
    uint64_t wanted[MAX_BANKS];
    uint64_t differences = 0;
    FOR_EACH_BIT(lane, group) {
        uint64_t address = lane_address(access->addresses, (unsigned)lane);
        wanted[address >> shift & last_run] = address / WORD_BYTES;
        differences |= address / WORD_BYTES & (access->words - 1);
    }
    FOR_EACH_BIT(lane, group) {
        uint64_t address = lane_address(access->addresses, (unsigned)lane);
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the first loop set it
        differences |= wanted[address >> shift & last_run] ^ address / WORD_BYTES;
    }
    return !differences;
}

// Whether all the words of a whole warp lie within one row's length of its first lane's.
VECTORISED static bool lies_in_one_row(const Access *access) {
    const Addresses *addresses = access->addresses;
    if (addresses->strided || addresses->lanes != UINT32_MAX || access->words > access->banks)
        return false;
    uint64_t first = addresses->of_lane[0] / WORD_BYTES;
    uint64_t offsets = 0;
    for (unsigned lane = 0; lane < 32; lane++)
        offsets |= addresses->of_lane[lane] / WORD_BYTES - first;
    return offsets <= access->banks - access->words;
}

static bool equal_in_pairs(const Addresses *addresses, unsigned distance) {
    FOR_EACH_BIT(lane, addresses->lanes) {
        unsigned partner = (unsigned)lane ^ distance;
        if ((addresses->lanes & bit(partner)) &&
            lane_address(addresses, (unsigned)lane) != lane_address(addresses, partner))
            return false;
    }
    return true;
}

BankCost bank_cost(const Addresses *addresses, unsigned access_bytes, unsigned banks,
                   BankRule rule) {
    Access access = {addresses, (unsigned)divide_up(access_bytes, WORD_BYTES), banks, rule};
    unsigned group_lanes = (unsigned)max_u64(banks / access.words, 1);
    if (rule == BANKS_SHARED && access.words > 1 &&
        (equal_in_pairs(addresses, 1) || equal_in_pairs(addresses, 2)))
        group_lanes *= 2;
    bool conflict_free = addresses->strided && rule != BANKS_ATOMIC && access.words <= banks &&
                         (addresses->stride == 0 || (addresses->stride == access_bytes &&
                                                     group_lanes * access.words <= banks));
    conflict_free = conflict_free || (rule != BANKS_ATOMIC && lies_in_one_row(&access));
    unsigned total = 0;
    unsigned groups = 0;
    for (unsigned first = 0; first < MAX_LANES; first += group_lanes) {
        LaneMask group = addresses->lanes & (low_bits(group_lanes) << first);
        if (!group)
            continue;
        unsigned passes =
            conflict_free || (rule != BANKS_ATOMIC && plainly_takes_one_pass(&access, group))
                ? 1
                : passes_of_group(&access, group);
        total += passes;
        groups++;
    }
    return (BankCost){total, total - groups};
}

// Whether the memo had these offsets already. Those of lanes that are off only spoil a match.
VECTORISED static bool renew_offsets(uint64_t *restrict offsets,
                                     const Addresses *restrict addresses) {
    enum { PIECE = 32 };
    uint64_t origin = addresses->of_lane[lowest_bit(addresses->lanes)] / WORD_BYTES * WORD_BYTES;
    uint64_t differences = 0;
    for (unsigned first = 0; first < MAX_LANES && addresses->lanes >> first; first += PIECE) {
        for (size_t lane = first; lane < (size_t)first + PIECE; lane++) {
            uint64_t offset = addresses->of_lane[lane] - origin;
            differences |= offsets[lane] ^ offset;
            offsets[lane] = offset;
        }
    }
    return !differences;
}

static bool renew_pattern(BankMemo *memo, const Addresses *addresses, BankRule rule) {
    bool same = memo->lanes == addresses->lanes && memo->rule == rule &&
                memo->strided == addresses->strided;
    memo->lanes = addresses->lanes;
    memo->rule = rule;
    memo->strided = addresses->strided;
    if (!addresses->strided)
        return renew_offsets(memo->offsets, addresses) && same;
    same &= memo->stride == addresses->stride && memo->offsets[0] == addresses->base % WORD_BYTES;
    memo->stride = addresses->stride;
    memo->offsets[0] = addresses->base % WORD_BYTES;
    return same;
}

BankCost bank_cost_with(BankMemo *memo, const Addresses *addresses, unsigned access_bytes,
                        unsigned banks, BankRule rule) {
    if (!memo || !addresses->lanes)
        return bank_cost(addresses, access_bytes, banks, rule);
    if (!renew_pattern(memo, addresses, rule))
        memo->cost = bank_cost(addresses, access_bytes, banks, rule);
    return memo->cost;
}
