// Instructions that work across the lanes of a warp.
#include "isa/sass/semantics/formats.h"
#include "isa/sass/semantics/touches.h"

// The lanes that take part, with their first sources and predicates.
typedef struct {
    uint32_t lanes, votes;
    Row values;
} Members;

INLINED void gather(const Step *step, Members *members) {
    const SassWarp *warp = step->warp;
    if (warp->paths[0].collective) {
        members->lanes = (warp->paths[0].awaited & warp->live) | step->lanes;
        members->votes = warp->exchanged_votes & members->lanes;
        memcpy(members->values, warp->exchanged, sizeof(Row));
    } else {
        members->lanes = step->lanes;
        members->votes = read_condition(step, 0, 0) & step->lanes;
        read_bits(step, 0, members->values);
    }
}

// The third source holds the last lane in its low byte, and in the next the lane bits that stay.
VECTORISED void run_shuffle(Step *step) {
    Members members;
    Row distances;
    Row bounds;
    Row sources;
    gather(step, &members);
    read_bits(step, 1, distances);
    read_bits(step, 2, bounds);
    int up = -(int)has(step, MOD_UP);
    int down = -(int)has(step, MOD_DOWN);
    int across = -(int)has(step, MOD_BFLY);
    uint32_t in_range = 0;
    EACH_LANE {
        int self = (int)lane;
        int distance = (int)(distances[lane] & 31);
        int fixed = (int)(bounds[lane] >> 8 & 31);
        int limit = (self & fixed) | ((int)(bounds[lane] & 31) & ~fixed);
        int from = (up & (self - distance)) | (down & (self + distance)) |
                   (across & (self ^ distance)) |
                   (~(up | down | across) & ((self & fixed) | (distance & ~fixed)));
        bool valid = (from ^ up) <= (limit ^ up);
        sources[lane] = choose_bits(all_if(valid), (uint32_t)from, lane);
        in_range |= bit_if(valid, lane);
    }
    if (logs_accesses(step))
        touch_other_lanes(step, step->lanes, sources);
    EACH_LANE sources[lane] = members.values[sources[lane]];
    write_result(step, sources);
    write_predicate(step, 0, in_range);
}

void run_vote(Step *step) {
    Members members;
    gather(step, &members);
    uint32_t ballot = members.votes;
    bool all = ballot == members.lanes;
    bool holds = has(step, MOD_ALL) ? all : has(step, MOD_ANY) ? ballot != 0 : all || !ballot;
    write_scalar(step, 0, ballot);
    write_predicate(step, 0, holds ? UINT32_MAX : 0);
}

void run_match(Step *step) {
    Members members;
    Row high = {0};
    Row peers = {0};
    gather(step, &members);
    if (step->operation->types[0].bits == 64)
        read_word(step, source(step, 0), 1, high);
    FOR_EACH_BIT(other, members.lanes) {
        EACH_LANE peers[lane] |=
            bit_if(members.values[lane] == members.values[other] && high[lane] == high[other],
                   (unsigned)other);
    }
    step->operands[OPERAND_DISTINCT_VALUES] = 0;
    FOR_EACH_BIT(lane, members.lanes)
        step->operands[OPERAND_DISTINCT_VALUES] += lowest_bit(peers[lane]) == (unsigned)lane;
    step->operand_count = 1;
    bool all_equal = peers[lowest_bit(members.lanes)] == members.lanes;
    if (has(step, MOD_ALL))
        EACH_LANE peers[lane] = all_equal ? members.lanes : 0;
    write_result(step, peers);
    write_predicate(step, 0, all_equal ? UINT32_MAX : 0);
}

static uint32_t least_or_greatest_float(const Step *step, const Members *members) {
    bool of_magnitudes = has(step, MOD_MINABS) || has(step, MOD_MAXABS);
    uint32_t kept = of_magnitudes ? ~SIGN_BIT : UINT32_MAX;
    double best = float_of_bits(members->values[lowest_bit(members->lanes)] & kept);
    FOR_EACH_BIT(lane, members->lanes)
        best = min_or_max(best, float_of_bits(members->values[lane] & kept),
                          has(step, MOD_MIN) || has(step, MOD_MINABS), has(step, MOD_NAN));
    return isnan(best) ? CANONICAL_NAN : bits_of_float((float)best);
}

// With no modifier the operation is AND.
void run_reduce(Step *step) {
    Members members;
    gather(step, &members);
    if (has(step, MOD_F32)) {
        write_scalar(step, 0, least_or_greatest_float(step, &members));
        return;
    }
    uint32_t bias = step->operation->types[0].kind == 'S' ? SIGN_BIT : 0;
    uint32_t total = members.values[lowest_bit(members.lanes)];
    FOR_EACH_BIT(lane, members.lanes & (members.lanes - 1)) {
        uint32_t value = members.values[lane];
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

void run_elect(Step *step) {
    unsigned leader = lowest_bit(step->lanes);
    write_scalar(step, 0, leader);
    // Lanes that come to a collective one path at a time must not each have a leader.
    const SassPath *path = &step->warp->paths[0];
    leader =
        path->collective ? lowest_bit((path->awaited & step->warp->live) | step->lanes) : leader;
    write_predicate(step, 0, lane_bits[leader]);
}
