#include "isa/sass/semantics/pascal/flags.h"

#include "isa/sass/semantics/formats.h"

void write_flags(const Step *step, Flags flags) {
    Flags *old = &step->warp->flags;
    *old = (Flags){choose_bits(step->lanes, flags.zero, old->zero),
                   choose_bits(step->lanes, flags.sign, old->sign),
                   choose_bits(step->lanes, flags.carry, old->carry),
                   choose_bits(step->lanes, flags.second_carry, old->second_carry),
                   choose_bits(step->lanes, flags.overflow, old->overflow)};
}

VECTORISED Flags flags_of_word(const Step *step, const uint32_t *values) {
    Flags flags = {0};
    EACH_LANE {
        flags.zero |= bit_if(!values[lane], lane);
        flags.sign |= bit_if(values[lane] & SIGN_BIT, lane);
    }
    flags.zero &= has(step, MOD_X) ? step->warp->flags.zero : UINT32_MAX;
    return flags;
}

uint32_t test_flags(const Step *step, const Term *test) {
    Flags flags = step->warp->flags;
    uint32_t below = flags.sign ^ flags.overflow;
    uint32_t higher = flags.carry & ~flags.zero;
    // In the order of FLAG_TESTS.
    const uint32_t others[] = {~flags.overflow, ~flags.carry, ~flags.sign, ~higher,
                               higher,          flags.sign,   flags.carry, flags.overflow};
    if (test->value >= 2 * IS_UNORDERED)
        return others[test->value - 2 * IS_UNORDERED];
    return (all_if(test->value & IS_LESS) & ~flags.zero & below) |
           (all_if(test->value & IS_GREATER) & ~flags.zero & ~below) |
           (all_if(test->value & IS_EQUAL) & flags.zero & ~flags.sign) |
           (all_if(test->value & IS_UNORDERED) & flags.zero & flags.sign);
}

// A result that is only wanted for its flags goes to R0 for a moment.
void run_and_set_flags(Step *step) {
    Operation operation = *step->operation;
    bool discards = operation.result.reg == ZERO_REGISTER;
    operation.result.reg = discards ? 0 : operation.result.reg;
    uint32_t *result = step->warp->registers[operation.result.reg];
    Row before;
    memcpy(before, result, sizeof before);
    Step computing = *step;
    computing.operation = &operation;
    operation.computes(&computing);
    // A comparison has already taken in the lower words, and its flags are only its truth.
    if (operation.computes == run_compare_with_flags)
        memset(operation.modifiers, 0, sizeof operation.modifiers);
    write_flags(step, flags_of_word(&computing, result));
    if (discards)
        memcpy(result, before, sizeof before);
}

// Code only puts the four bits back, so their order is our own. No sum is both zero and negative,
// which can therefore stand for a second carry.
void run_save_flags(Step *step) {
    Flags flags = step->warp->flags;
    const uint32_t saved[] = {flags.zero | flags.second_carry, flags.sign | flags.second_carry,
                              flags.carry, flags.overflow};
    Row result;
    read_bits(step, 0, result);
    FOR_EACH_BIT(index, read_scalar(step, 1) & 0xf)
        EACH_LANE result[lane] =
            choose_bits(lane_bits[index], all_if(in_mask(saved[index], lane)), result[lane]);
    write_result(step, result);
}

void run_restore_flags(Step *step) {
    Flags old = step->warp->flags;
    uint32_t saved[] = {old.zero, old.sign, old.carry, old.overflow};
    Row bits;
    read_bits(step, 0, bits);
    FOR_EACH_BIT(index, read_scalar(step, 1) & 0xf) {
        saved[index] = 0;
        EACH_LANE saved[index] |= bit_if(bits[lane] >> index & 1, lane);
    }
    uint32_t twice = saved[0] & saved[1];
    write_flags(step, (Flags){saved[0] & ~twice, saved[1] & ~twice, saved[2], twice, saved[3]});
}

void write_truth(const Step *step, uint32_t holds) {
    if (step->operation->result.kind == TERM_NONE)
        write_comparison(step, holds, ~holds);
    else
        write_as_number(step, combine(step, holds));
}

void run_test_flags(Step *step) {
    write_truth(step, test_flags(step, source(step, 0)));
}

void run_combine_predicates(Step *step) {
    uint32_t a = read_condition(step, 0, 0);
    uint32_t b = read_condition(step, 1, 0);
    unsigned table = step->operation->comparison;
    Operation joining = *step->operation;
    joining.conditions[0] = joining.conditions[2];
    Step last = *step;
    last.operation = &joining;
    write_truth(&last, (all_if(table & 8) & a & b) | (all_if(table & 2) & (a ^ b)));
}
