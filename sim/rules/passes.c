#include "sim/rules/passes.h"

#include "sim/rules/atomics.h"
#include "sim/rules/pipes.h"

const Addresses *addresses_used(const Instruction *instruction, const Addresses *addresses,
                                Addresses *storage) {
    if (!(addresses->lanes & ~low_bits(instruction->address_lanes)))
        return addresses;
    *storage = *addresses;
    storage->lanes &= low_bits(instruction->address_lanes);
    return storage;
}

static BankRule bank_rule(const Config *config, const Instruction *instruction) {
    switch (instruction->action) {
    case ACTION_STORE:
        return BANKS_CACHED;
    case ACTION_ATOMIC:
    case ACTION_REDUCE:
        return instruction->combines_lanes ? BANKS_CACHED : BANKS_ATOMIC;
    default:
        return config->shared_own_pipe ? BANKS_CACHED : BANKS_SHARED;
    }
}

// An instruction with two addresses for each lane has the same conflicts in both.
BankCost shared_bank_cost(const Config *config, const Instruction *instruction,
                          const Addresses *addresses, BankMemo *memo) {
    BankCost cost = bank_cost_with(memo, addresses, instruction->access_bytes,
                                   (unsigned)config->shared_banks, bank_rule(config, instruction));
    return (BankCost){cost.passes * instruction->passes, cost.conflicts * instruction->passes};
}

// A match compares the lanes with each distinct value in turn, a word in every two passes. A
// capture does not say how many values there were, and is taken to have one.
enum { MATCH_PASSES = 2 };

unsigned exchange_passes(const Instruction *instruction, uint64_t distinct_values) {
    unsigned values = (unsigned)min_u64(max_u64(distinct_values, 1), MAX_LANES);
    return instruction->matches ? values * instruction->passes * MATCH_PASSES : 1;
}

Cycle exchange_delay(const Config *config, const Instruction *instruction, unsigned passes) {
    unsigned values = instruction->matches ? passes / (instruction->passes * MATCH_PASSES) : 0;
    return values ? (values - 1) * config->lsu_match_latency : 0;
}

// A compare-and-swap has twice the operands of another atomic. Each pair of sub-cores has a port.
unsigned shared_passes(const Config *config, const Instruction *instruction, unsigned lanes,
                       BankCost cost) {
    if (is_atomic(instruction))
        cost.passes *= (unsigned)config->shared_atomic_cycles * (instruction->compares ? 2 : 1);
    if (!config->shared_store_bytes)
        return cost.passes;
    return (unsigned)max_u64(cost.passes, shared_store_cycles(config, instruction, lanes) /
                                              divide_up(config->sm_subcores, 2));
}

// The texture unit takes lanes in quads, however few of each are enabled.
static uint64_t texture_passes(const Config *config, LaneMask lanes) {
    enum { QUAD = 4 };
    LaneMask quads = (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & UINT64_C(0x1111111111111111);
    return config->lsu_texture_lanes ? divide_up((uint64_t)count_bits(quads) * QUAD,
                                                 config->lsu_texture_lanes * config->l1_pass_cycles)
                                     : 0;
}

// The L1 looks up several lines in a pass, and its data is in the same banks as shared memory.
unsigned cached_passes(const Config *config, const Instruction *instruction,
                       const Addresses *addresses, const LineAccess *lines, unsigned count,
                       BankMemo *memo) {
    unsigned access_bytes = (unsigned)max_u64(instruction->access_bytes, 1);
    unsigned tags = (unsigned)config->l1_tags_per_pass;
    uint64_t for_tags = config->l1_tag_banks && count > 1 ? busiest_tag_bank(lines, count, tags)
                                                          : divide_up(count, tags);
    uint64_t for_data = addresses->space == SPACE_LOCAL
                            ? divide_up(access_bytes, WORD_BYTES)
                            : bank_cost_with(memo, addresses, access_bytes,
                                             (unsigned)config->shared_banks, BANKS_CACHED)
                                  .passes;
    uint64_t for_texels =
        instruction->through_texture_unit ? texture_passes(config, addresses->lanes) : 0;
    return (unsigned)max_u64(max_u64(for_data, for_tags), for_texels);
}
