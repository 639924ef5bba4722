#include "sim/gpu/calendar.h"

Tick calendar_next(const Calendar *calendar) {
    const Network *network = calendar->network;
    Tick next = NEVER;
    for (size_t first = 0; first < network->node_count; first += 64) {
        FOR_EACH_BIT(offset, network->awake[first / 64])
            next = min_u64(next, network->due[first + offset]);
    }
    return next;
}

void calendar_run_window(const Calendar *calendar, Tick start) {
    Network *network = calendar->network;
    Tick until = start + calendar->window;
    for (size_t first = 0; first < network->node_count; first += 64) {
        FOR_EACH_BIT(offset, network->awake[first / 64]) {
            NodeId node = (NodeId)(first + offset);
            if (network->due[node] >= until)
                continue;
            network->due[node] = calendar->run_node(calendar->context, node, until);
            if (network->due[node] == NEVER)
                network->awake[first / 64] &= ~bit((unsigned)offset);
        }
    }
}
