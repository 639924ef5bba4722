// A Runner's functions. Each runner_*.c compiles them for its own vectors.
#pragma once

#include "isa/sass/shortcuts/accesses.h"

// False if it is left to the operation. A branch changes `next`.
INLINED bool take_shortcut(Go go, Machine *machine, Addresses *report, uint32_t *next) {
    switch ((Form)go.shortcut->form) {
    case FORM_GENERAL:
        return false;
    case FORM_SUM:
        go_sum(go);
        return true;
    case FORM_CARRYING_SUM:
        go_carrying_sum(go);
        return true;
    case FORM_HIGH_SUM:
        go_high_sum(go, false);
        return true;
    case FORM_SIGNED_SUM:
        go_high_sum(go, true);
        return true;
    case FORM_MULTIPLY_ADD:
        go_multiply_add(go);
        return true;
    case FORM_INDEX:
        go_index(go);
        return true;
    case FORM_BITWISE:
        go_bitwise(go);
        return true;
    case FORM_SELECT:
        go_select(go);
        return true;
    case FORM_COMPARE:
        go_compare(go);
        return true;
    case FORM_FLOAT_FMA:
        go_float_fma(go);
        return true;
    case FORM_UNIFORM_SUM:
        go_uniform_sum(go);
        return true;
    case FORM_CONSTANT:
        go_constant(go, report);
        return true;
    case FORM_THREAD_INDEX:
        go_thread_index(go);
        return true;
    case FORM_BLOCK_INDEX:
        put_common(go, 0, go.warp->block->position[go.shortcut->shift]);
        return true;
    case FORM_BRANCH:
        *next = go.shortcut->b_number;
        return go.lanes == go.warp->paths[0].lanes;
    case FORM_SHARED_LOAD:
        return go_load(go, machine, SPACE_SHARED, report);
    case FORM_SHARED_STORE:
        return go_store(go, machine, SPACE_SHARED, report);
    case FORM_GLOBAL_LOAD:
        return go_load(go, machine, SPACE_GLOBAL, report);
    case FORM_GLOBAL_STORE:
        return go_store(go, machine, SPACE_GLOBAL, report);
    }
    __builtin_unreachable();
}

INLINED Go begin_go(const Shortcut *shortcut, SassWarp *warp, uint32_t active) {
    return (Go){shortcut, warp, *warp->registers,
                active & (warp->predicates[shortcut->guard] ^ widened(shortcut->guard_flip))};
}

static void run_one(const Shortcut *shortcut, Step *step) {
    SassWarp *warp = step->warp;
    Go go = begin_go(shortcut, warp, warp->paths[0].lanes);
    uint32_t next = warp->paths[0].next + 1;
    if (go.lanes && !take_shortcut(go, step->machine, step->addresses, &next)) {
        operation_run(step);
        return;
    }
    step->lanes = go.lanes;
    warp->paths[0].next = next;
    warp->gives_way = false;
}

static bool run_many(const Shortcut *shortcuts, const Operation *operations,
                     const NativeCode *entries, Step *step, uint64_t end, Tally *tallies,
                     LastRun *last) {
    SassWarp *warp = step->warp;
    Machine *machine = step->machine;
    uint32_t active = warp->paths[0].lanes;
    uint64_t left = end - step->now;
    for (uint32_t index = warp->paths[0].next;;) {
        Go go = begin_go(&shortcuts[index], warp, active);
        uint32_t lanes = active;
        uint32_t next = index + 1;
        bool stops = false;
        if (go.lanes && !take_shortcut(go, machine, NULL, &next)) {
            warp->paths[0].next = index;
            step->operation = &operations[index];
            step->now = end - left;
            operation_run(step);
            go.lanes = step->lanes;
            next = warp->paths[0].next;
            active = warp->paths[0].lanes;
            stops = must_stop(step);
            warp->gives_way &= stops;
        }
        tally_add(&tallies[index], lanes, go.lanes);
        stops = !--left || stops || tallies[next].wants_records;
        if (stops || entries[next]) {
            warp->paths[0].next = next;
            step->now = end - left;
            *last = (LastRun){index, lanes};
            return stops;
        }
        index = next;
    }
}

static void run_straight(const Shortcut *shortcuts, const Operation *operations, Step *step,
                         uint64_t count) {
    SassWarp *warp = step->warp;
    uint32_t index = warp->paths[0].next;
    for (uint32_t ignored = 0; count--; index++) {
        Go go = {&shortcuts[index], warp, *warp->registers, warp->paths[0].lanes};
        if (take_shortcut(go, step->machine, NULL, &ignored))
            continue;
        warp->paths[0].next = index;
        step->operation = &operations[index];
        operation_run(step);
        count = step->machine->fault ? 0 : count;
    }
    warp->paths[0].next = index;
    warp->gives_way = false;
}
