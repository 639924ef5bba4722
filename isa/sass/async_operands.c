#include "isa/sass/async_operands.h"

#include "isa/matrix/matrix.h"
#include "isa/record_operands.h"

SignalForm sass_signal_form(const char *opcode) {
    static const struct {
        const char *modifier;
        SignalForm form;
    } forms[] = {
        {"A1T0", {.fixed.arrivals = 1}},   {"ART0", {.scaled.arrivals = 1}},
        {"A0T1", {.fixed.bytes = 1}},      {"A0TR", {.scaled.bytes = 1}},
        {"A0TX", {.scaled.bytes = -1}},    {"ARVCNT", {.fixed.arrivals = 1}},
        {"TRANSCNT", {.fixed.bytes = -1}},
    };
    SignalForm form = {.fixed.arrivals = 1, .scaled.bytes = 1};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        form = sass_has_modifier(opcode, forms[i].modifier) ? forms[i].form : form;
    if (sass_has_modifier(opcode, "OPTOUT")) {
        form.fixed.drops = form.fixed.arrivals;
        form.scaled.drops = form.scaled.arrivals;
    }
    return form;
}

MbarrierUpdate update_of_form(SignalForm form, uint32_t value) {
    return mbarrier_sum(form.fixed,
                        (MbarrierUpdate){form.scaled.arrivals * value, form.scaled.drops * value,
                                         (int32_t)((uint32_t)form.scaled.bytes * value)});
}

LaneSignals merge_signals(SignalForm form, uint32_t lanes, const uint32_t *addresses,
                          const uint32_t *values) {
    unsigned first = lowest_bit(lanes);
    MbarrierUpdate total = {0};
    bool same_values = true;
    bool one_barrier = true;
    FOR_EACH_BIT(lane, lanes) {
        total = mbarrier_sum(total, update_of_form(form, values[lane]));
        same_values &= values[lane] == values[first];
        one_barrier &= addresses[lane] == addresses[first];
    }
    return (LaneSignals){one_barrier ? total : update_of_form(form, values[first]), one_barrier,
                         one_barrier || same_values};
}

uint8_t put_signal(uint64_t *operands, uint32_t address, uint32_t multicast,
                   MbarrierUpdate update) {
    operands[OPERAND_MBARRIER] = address;
    operands[OPERAND_MULTICAST] = multicast;
    operands[OPERAND_ARRIVALS] = update.arrivals;
    operands[OPERAND_DROPS] = update.drops;
    operands[OPERAND_BYTES_EXPECTED] = update.bytes > 0 ? (uint32_t)update.bytes : 0;
    operands[OPERAND_BYTES_DELIVERED] = update.bytes < 0 ? 0 - (uint32_t)update.bytes : 0;
    return OPERAND_BYTES_DELIVERED + 1;
}

uint8_t put_group_mma(uint64_t *operands, const SassMma *mma, GroupMmaForm form) {
    uint64_t stored_k = mma->sparse ? mma->k / 2U : mma->k;
    uint64_t bits = form.is_empty ? 0 : mma->input_bits;
    operands[OPERAND_MMA_TYPE] = mma->type;
    operands[OPERAND_MMA_M] = mma->m;
    operands[OPERAND_MMA_N] = form.is_empty ? 0 : mma->n;
    operands[OPERAND_MMA_K] = mma->products / (mma->m * mma->n);
    operands[OPERAND_A_BYTES] = form.a_in_registers ? 0 : mma->m * stored_k * bits / 8;
    operands[OPERAND_B_BYTES] = bits * mma->n * mma->k / 8 / WARPGROUP_WARPS;
    operands[OPERAND_ENDS_GROUP] = form.ends_group;
    return OPERAND_ENDS_GROUP + 1;
}
