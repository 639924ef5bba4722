// Instructions that work across the lanes of a warp.
#include "isa/sass/semantics/operands.h"

// The third source holds the last lane in its low byte, and in the next the lane bits that stay.
void run_shuffle(Step *step) {
    Row values;
    Row distances;
    Row bounds;
    Row result;
    read_bits(step, 0, values);
    read_bits(step, 1, distances);
    read_bits(step, 2, bounds);
    uint32_t in_range = 0;
    EACH_LANE {
        int self = (int)lane;
        int distance = (int)(distances[lane] & 31);
        int fixed = (int)(bounds[lane] >> 8 & 31);
        int limit = (self & fixed) | ((int)(bounds[lane] & 31) & ~fixed);
        int from = has(step, MOD_UP)     ? self - distance
                   : has(step, MOD_DOWN) ? self + distance
                   : has(step, MOD_BFLY) ? self ^ distance
                                         : (self & fixed) | (distance & ~fixed);
        bool valid = has(step, MOD_UP) ? from >= limit : from <= limit;
        result[lane] = values[valid ? from : self];
        in_range |= bit_if(valid, lane);
    }
    write_result(step, result);
    write_predicate(step, 0, in_range);
}

void run_vote(Step *step) {
    uint32_t ballot = read_condition(step, 0, 0) & step->lanes;
    bool all = ballot == step->lanes;
    bool holds = has(step, MOD_ALL) ? all : has(step, MOD_ANY) ? ballot != 0 : all || !ballot;
    write_scalar(step, 0, ballot);
    write_predicate(step, 0, holds ? UINT32_MAX : 0);
}

void run_match(Step *step) {
    Row low;
    Row high = {0};
    Row peers = {0};
    read_bits(step, 0, low);
    if (step->operation->types[0].bits == 64)
        read_word(step, source(step, 0), 1, high);
    FOR_EACH_BIT(other, step->lanes) {
        EACH_LANE peers[lane] |=
            bit_if(low[lane] == low[other] && high[lane] == high[other], (unsigned)other);
    }
    bool all_equal = peers[lowest_bit(step->lanes)] == step->lanes;
    if (has(step, MOD_ALL))
        EACH_LANE peers[lane] = all_equal ? step->lanes : 0;
    write_result(step, peers);
    write_predicate(step, 0, all_equal ? UINT32_MAX : 0);
}

// With no modifier the operation is AND.
void run_reduce(Step *step) {
    Row values;
    read_bits(step, 0, values);
    uint32_t bias = step->operation->types[0].kind == 'S' ? SIGN_BIT : 0;
    uint32_t total = values[lowest_bit(step->lanes)];
    FOR_EACH_BIT(lane, step->lanes & (step->lanes - 1)) {
        uint32_t value = values[lane];
        if (has(step, MOD_MIN) || has(step, MOD_MAX))
            total = ((value ^ bias) < (total ^ bias)) == has(step, MOD_MIN) ? value : total;
        else
            total = has(step, MOD_SUM)   ? total + value
                    : has(step, MOD_OR)  ? total | value
                    : has(step, MOD_XOR) ? total ^ value
                                         : total & value;
    }
    write_scalar(step, 0, total);
}
