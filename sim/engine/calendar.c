#include "sim/engine/calendar.h"

// The side's awake nodes among the 64 from `first`, which is a multiple of 64.
static uint64_t awake_in(const Network *network, const Side *side, size_t first) {
    uint64_t before = side->first_node > first ? low_bits((unsigned)(side->first_node - first)) : 0;
    return network->awake[first / 64] & ~before & low_bits((unsigned)(side->end_node - first));
}

static Tick next_on(const Network *network, const Side *side) {
    Tick next = NEVER;
    for (size_t first = side->first_node / 64 * 64; first < side->end_node; first += 64) {
        FOR_EACH_BIT(offset, awake_in(network, side, first))
            next = min_u64(next, network->due[first + offset]);
    }
    return next;
}

Tick calendar_next(const Calendar *calendar) {
    return min_u64(next_on(calendar->network, &calendar->sides[0]),
                   next_on(calendar->network, &calendar->sides[1]));
}

static Tick after(Tick time, Tick latency) {
    return time + min_u64(latency, NEVER - time);
}

static void run_window(Calendar *calendar, const Side *side, Tick until) {
    Network *network = calendar->network;
    size_t count = 0;
    for (size_t first = side->first_node / 64 * 64; first < side->end_node; first += 64) {
        FOR_EACH_BIT(offset, awake_in(network, side, first)) {
            if (network->due[first + offset] >= until)
                continue;
            network->due[first + offset] = NEVER;
            network->awake[first / 64] &= ~bit((unsigned)offset);
            calendar->list[count++] = (NodeId)(first + offset);
        }
    }
    calendar->horizon = max_u64(calendar->horizon, until);
    calendar->run_nodes(calendar->context, calendar->list, count, until);
}

static void run_side(Calendar *calendar, const Side *side, const Side *other, Tick stop) {
    Tick next = next_on(calendar->network, side);
    // The other side acts next either of its own accord or in answer to this one.
    Tick other_acts = min_u64(next_on(calendar->network, other), after(next, side->to_other_side));
    Tick horizon = min_u64(after(other_acts, other->to_other_side), stop);
    for (; next < horizon; next = next_on(calendar->network, side))
        run_window(calendar, side, min_u64(after(next, side->within), horizon));
}

void calendar_advance(Calendar *calendar, Tick stop) {
    run_side(calendar, &calendar->sides[0], &calendar->sides[1], stop);
    run_side(calendar, &calendar->sides[1], &calendar->sides[0], stop);
}
