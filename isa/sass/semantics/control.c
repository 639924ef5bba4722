// Branches, calls and barriers.
#include "isa/sass/semantics/paths.h"
#include "isa/sass/semantics/touches.h"

// Where a function finds its return address.
enum { RETURN_REGISTER = 20 };

static uint64_t next_pc(const Step *step) {
    return (uint64_t)step->warp->paths[0].next * SASS_INSTRUCTION_BYTES;
}

static void jump(Step *step, uint32_t lanes, uint64_t pc) {
    if (pc % SASS_INSTRUCTION_BYTES ||
        pc / SASS_INSTRUCTION_BYTES >= step->machine->instruction_count)
        machine_fault(step->machine, FAULT_BAD_PC, lowest_bit(lanes),
                      "it jumps to an address that has no code");
    else
        paths_split(step->warp, lanes)->next = (uint32_t)(pc / SASS_INSTRUCTION_BYTES);
}

static void reschedule(Step *step) {
    if (paths_reschedule(step))
        block_barrier_arrive(step->warp, true);
}

static uint32_t chosen_lanes(const Step *step) {
    return step->lanes & read_condition(step, 0, UINT32_MAX);
}

static const Term *last_source(const Step *step) {
    unsigned count = step->operation->source_count;
    return source(step, count ? count - 1 : 0);
}

void run_branch(Step *step) {
    const SassWarp *warp = step->warp;
    uint32_t taken = chosen_lanes(step);
    if (has(step, MOD_DIV) || has(step, MOD_CONV)) {
        uint32_t members = step->operation->source_count > 1 ? read_scalar(step, 0) : UINT32_MAX;
        uint32_t present = taken & read_condition(step, 1, UINT32_MAX);
        bool together = (members & warp->live) == present && present == step->lanes;
        taken = together == has(step, MOD_CONV) ? step->lanes : 0;
    }
    if (taken && has(step, MOD_ANY))
        taken = step->lanes = warp->paths[0].lanes;
    if (!taken || (has(step, MOD_U) && taken != warp->paths[0].lanes))
        return;
    if (last_source(step)->value + SASS_INSTRUCTION_BYTES == next_pc(step))
        machine_fault(step->machine, FAULT_HANG, lowest_bit(taken),
                      "it branches to itself, and so never ends");
    unsigned paths = warp->path_count;
    jump(step, taken, last_source(step)->value);
    if (warp->path_count != paths)
        paths_run_fewer_first(step->warp);
}

static uint32_t lanes_with_target(const uint64_t *targets, uint32_t among) {
    uint32_t lanes = 0;
    EACH_LANE lanes |= bit_if(targets[lane] == targets[lowest_bit(among)], lane);
    return lanes & among;
}

static void jump_each(Step *step, uint32_t among, const uint64_t *targets, bool absolute) {
    while (among) {
        uint32_t lanes = lanes_with_target(targets, among);
        uint64_t target = targets[lowest_bit(lanes)];
        jump(step, lanes,
             absolute ? as_sass(step->machine)->pc_of_address(step->machine, target) : target);
        among &= ~lanes;
    }
}

// The sum of the sources: a register pair, an immediate, or both.
static void read_targets(const Step *step, uint64_t base, uint64_t *targets) {
    WideRow addend;
    read_wide_integer(step, 0, targets);
    read_wide_integer(step, 1, addend);
    EACH_LANE targets[lane] += addend[lane] + base;
}

void run_branch_indirect(Step *step) {
    WideRow targets;
    read_targets(step, next_pc(step), targets);
    jump_each(step, chosen_lanes(step), targets, false);
}

void run_return(Step *step) {
    WideRow targets;
    read_targets(step, 0, targets);
    jump_each(step, chosen_lanes(step), targets, has(step, MOD_ABS));
}

// A call pushes nothing: the caller has put the return address in a register.
void run_call(Step *step) {
    WideRow targets;
    WideRow returns;
    read_targets(step, 0, targets);
    for (uint32_t left = has(step, MOD_ABS) ? chosen_lanes(step) : 0; left;) {
        uint32_t lanes = lanes_with_target(targets, left);
        if (as_sass(step->machine)
                ->call_system(step->machine, targets[lowest_bit(lanes)], step->warp, lanes)) {
            read_pair(step, &(Term){.kind = TERM_REGISTER, .reg = RETURN_REGISTER}, returns);
            FOR_EACH_BIT(lane, lanes)
                targets[lane] = returns[lane];
        }
        left &= ~lanes;
    }
    jump_each(step, chosen_lanes(step), targets, has(step, MOD_ABS));
}

void run_read_pc(Step *step) {
    uint64_t pc = step->operation->source_count ? source(step, 0)->value
                                                : next_pc(step) - SASS_INSTRUCTION_BYTES;
    uint64_t address = as_sass(step->machine)->address_of_pc(step->machine, pc);
    write_scalar(step, 0, (uint32_t)address);
    write_scalar(step, 1, (uint32_t)(address >> 32));
}

void run_move_return_pc(Step *step) {
    uint32_t *half = step->warp->return_pc[source(step, 0)->value % 2];
    if (step->operation->result.kind != TERM_NONE) {
        write_result(step, half);
        return;
    }
    Row values;
    read_bits(step, 1, values);
    FOR_EACH_BIT(lane, step->lanes)
        half[lane] = values[lane];
}

void run_exit(Step *step) {
    SassWarp *warp = step->warp;
    uint32_t leaving = step->lanes = chosen_lanes(step);
    if (!leaving)
        return;
    warp->live &= ~leaving;
    warp->paths[0].lanes &= ~leaving;
    reschedule(step);
    if (!warp->live)
        block_warp_exited(warp->block);
    if (!warp->block->warps_left && warp->block->tensor_units)
        machine_fault(step->machine, FAULT_TRAP, lowest_bit(leaving),
                      "its block ends without freeing %u columns of tensor memory",
                      count_bits(warp->block->tensor_units) * COLUMN_UNIT);
}

void run_trap(Step *step) {
    machine_fault(step->machine, FAULT_TRAP, lowest_bit(step->lanes), "it trapped");
}

static uint32_t *convergence_barrier(const Step *step) {
    return &step->warp->convergence[source(step, 0)->reg % COUNT_OF(step->warp->convergence)];
}

static void wait_for(Step *step, uint32_t lanes, PathWait wait, uint32_t awaited) {
    SassPath *path = paths_split(step->warp, lanes);
    path->wait = (uint8_t)wait;
    path->awaited = awaited;
    path->collective = has(step, MOD_COLLECTIVE);
    path->apart = path->collective || has(step, MOD_EXCLUSIVE);
}

void run_mark_convergence(Step *step) {
    *convergence_barrier(step) = step->lanes;
}

void run_converge(Step *step) {
    if (step->warp->steered) {
        step->warp->paths[0].apart = false;
        return;
    }
    if (step->warp->path_count == 1 && step->lanes == step->warp->live &&
        !step->warp->paths[0].apart)
        return;
    wait_for(step, step->lanes, AWAITS_CONVERGENCE,
             (uint32_t)(convergence_barrier(step) - step->warp->convergence));
    reschedule(step);
}

void run_break(Step *step) {
    step->lanes = chosen_lanes(step);
    *convergence_barrier(step) &= ~step->lanes;
}

// Functions save and restore the barriers that they use.
void run_move_barrier(Step *step) {
    uint32_t *barrier = convergence_barrier(step);
    if (step->operation->result.kind == TERM_NONE) {
        *barrier = read_scalar(step, 1);
    } else {
        write_scalar(step, 0, *barrier);
        *barrier = has(step, MOD_CLEAR) ? 0 : *barrier;
    }
}

// The lanes of a collective may be at different instructions, which name different registers. So
// each leaves the operands of its own where the others will find them.
static void offer_operands(const Step *step) {
    SassWarp *warp = step->warp;
    Step next = *step;
    next.operation++;
    Row values;
    read_bits(&next, 0, values);
    FOR_EACH_BIT(lane, step->lanes)
        warp->offered[lane] = values[lane];
    warp->offered_votes ^= (warp->offered_votes ^ read_condition(&next, 0, 0)) & step->lanes;
}

void run_end_collective(Step *step) {
    step->warp->paths[0].collective = false;
}

// Lanes may name different masks. Each group then waits for its own, and goes on by itself.
void run_sync_warp(Step *step) {
    Row masks;
    if (has(step, MOD_ALL))
        memset(masks, 0xff, sizeof masks);
    else
        read_integer(step, 0, masks);
    if (has(step, MOD_COLLECTIVE) && step->warp->paths[0].next < step->machine->instruction_count)
        offer_operands(step);
    touch_other_lanes(step, step->lanes, masks);
    WideRow wide_masks;
    EACH_LANE wide_masks[lane] = masks[lane];
    for (uint32_t left = step->lanes; left;) {
        uint32_t lanes = lanes_with_target(wide_masks, left);
        wait_for(step, lanes, AWAITS_WARP, masks[lowest_bit(lanes)]);
        left &= ~lanes;
    }
    reschedule(step);
}

void run_yield(Step *step) {
    SassWarp *warp = step->warp;
    warp->gives_way = true;
    if (warp->path_count == 1 || warp->steered)
        return;
    SassPath running = warp->paths[0];
    running.yielded = true;
    memmove(warp->paths, warp->paths + 1, (warp->path_count - 1) * sizeof running);
    warp->paths[warp->path_count - 1] = running;
    reschedule(step);
}

void run_sleep(Step *step) {
    step->operands[OPERAND_NANOSECONDS] = read_scalar(step, 0);
    step->operand_count = 1;
    run_yield(step);
}

void run_block_barrier(Step *step) {
    SassWarp *warp = step->warp;
    uint32_t threads = step->operation->source_count > 1 ? read_scalar(step, 1) : 0;
    // When both are variables, one register has the barrier's number and above it the count.
    if (source(step, 0)->kind == TERM_REGISTER && source(step, 1)->kind == TERM_REGISTER)
        threads >>= 16;
    warp->barrier = read_scalar(step, 0) % BLOCK_BARRIERS;
    warp->barrier_warps = (unsigned)divide_up(threads, SASS_LANES);
    step->operands[0] = warp->barrier;
    step->operands[1] = threads;
    step->operand_count = 2;
    if (has(step, MOD_RED)) {
        SassBarrier *barrier = &warp->block->barriers[warp->barrier];
        barrier->threads += count_bits(step->lanes);
        barrier->true_threads += count_bits(chosen_lanes(step));
        warp->reduces_with_and = has(step, MOD_AND);
    }
    step->machine->disturbed |= has(step, MOD_ARV);
    if (has(step, MOD_ARV) || warp->path_count == 1) {
        block_barrier_arrive(warp, !has(step, MOD_ARV));
        return;
    }
    wait_for(step, warp->paths[0].lanes, AWAITS_BLOCK, 0);
    reschedule(step);
}

void run_read_barrier_result(Step *step) {
    const SassWarp *warp = step->warp;
    write_scalar(step, 0, warp->reduced_count);
    write_predicate(
        step, 0,
        (warp->reduces_with_and ? warp->reduced_all : warp->reduced_count != 0) ? UINT32_MAX : 0);
}
