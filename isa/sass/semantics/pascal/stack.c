// How a Pascal warp splits and comes together again: by a stack of tokens. SSY, PBK, PCNT and calls
// push the lanes that are to meet and the place. SYNC, BRK, CONT and RET make lanes wait for the
// newest token of their kind. A branch that splits the warp pushes the lanes that take it. When no
// lane is left running, the top token is popped.
#include "isa/sass/semantics/pascal/flags.h"
#include "isa/sass/semantics/paths.h"

enum { TOKEN_SYNC, TOKEN_BREAK, TOKEN_CONTINUE, TOKEN_RETURN, TOKEN_BRANCH };
enum { MOST_TOKENS = 1 << 16 };

static uint32_t kind_of(const Step *step) {
    return has(step, MOD_BREAK)      ? TOKEN_BREAK
           : has(step, MOD_CONTINUE) ? TOKEN_CONTINUE
           : has(step, MOD_RETURN)   ? TOKEN_RETURN
                                     : TOKEN_SYNC;
}

static uint32_t chosen_lanes(Step *step) {
    const Term *test = &step->operation->conditions[0];
    return step->lanes &= test->kind == TERM_FLAGS ? test_flags(step, test) : UINT32_MAX;
}

static uint32_t index_of(const Step *step, uint64_t pc) {
    uint64_t index = sass_index_at(as_sass(step->machine)->arch, pc);
    if (pc % PASCAL_INSTRUCTION_BYTES == 0 && index < step->machine->instruction_count)
        return (uint32_t)index;
    machine_fault(step->machine, FAULT_BAD_PC, lowest_bit(step->lanes),
                  "it jumps to an address that has no code");
    return 0;
}

static void push(const Step *step, Token token) {
    if (step->warp->tokens.count == MOST_TOKENS)
        machine_fault(step->machine, FAULT_ILLEGAL_ADDRESS, lowest_bit(token.lanes),
                      "its warp's stack of calls and branches overflows");
    else
        ARRAY_PUSH(&step->warp->tokens, token);
}

static void pop_if_idle(SassWarp *warp) {
    while (!warp->paths[0].lanes && warp->tokens.count) {
        Token top = warp->tokens.items[--warp->tokens.count];
        warp->paths[0] = (SassPath){.next = top.next, .lanes = top.lanes & warp->live};
    }
}

static void jump(const Step *step, uint32_t lanes, uint32_t next) {
    SassWarp *warp = step->warp;
    if (warp->steered || lanes == warp->paths[0].lanes) {
        paths_split(warp, lanes)->next = next;
    } else {
        warp->paths[0].lanes &= ~lanes;
        push(step, (Token){TOKEN_BRANCH, next, lanes});
    }
}

static void drop_empty_tokens(SassWarp *warp) {
    size_t kept = 0;
    ARRAY_FOR_EACH(const Token, token, &warp->tokens) {
        if (token->lanes & warp->live)
            warp->tokens.items[kept++] = *token;
    }
    warp->tokens.count = kept;
}

// The lanes leave every newer token. Those of a steered warp do not wait, but go straight on.
static void await_token(const Step *step, uint32_t lanes, uint32_t kind) {
    SassWarp *warp = step->warp;
    for (size_t i = warp->tokens.count; lanes && i-- > 0;) {
        Token *token = &warp->tokens.items[i];
        uint32_t members = token->kind == kind ? token->lanes & lanes : 0;
        token->lanes &= warp->steered ? ~lanes : ~lanes | members;
        if (warp->steered && members)
            jump(step, members, token->next);
        else
            warp->paths[0].lanes &= ~members;
        lanes &= ~members;
    }
    if (lanes)
        machine_fault(step->machine, FAULT_BAD_PC, lowest_bit(lanes),
                      "nothing on its warp's stack says where it goes");
    else if (warp->steered)
        drop_empty_tokens(warp);
    else
        pop_if_idle(warp);
}

void run_push_token(Step *step) {
    push(step, (Token){kind_of(step), index_of(step, source(step, 0)->value), step->lanes});
}

void run_await_token(Step *step) {
    await_token(step, chosen_lanes(step), kind_of(step));
}

// With .U it is only a short cut, for when all lanes agree.
void run_branch_and_push(Step *step) {
    const SassPath *running = &step->warp->paths[0];
    if (!chosen_lanes(step) || (has(step, MOD_U) && step->lanes != running->lanes))
        return;
    uint32_t next = index_of(step, source(step, 0)->value);
    if (next + 1 == running->next)
        machine_fault(step->machine, FAULT_HANG, lowest_bit(step->lanes),
                      "it branches to itself, and so never ends");
    jump(step, step->lanes, next);
}

static void go_to(const Step *step, uint32_t lanes, uint64_t target) {
    const SassMachine *machine = as_sass(step->machine);
    if (!has(step, MOD_ABS))
        jump(step, lanes, index_of(step, target));
    else if (machine->call_system(step->machine, target, step->warp, lanes))
        await_token(step, lanes, TOKEN_RETURN);
    else
        jump(step, lanes, index_of(step, machine->pc_of_address(step->machine, target)));
}

void run_jump_and_push(Step *step) {
    uint64_t own_pc = sass_offset_of(as_sass(step->machine)->arch, step->warp->paths[0].next - 1);
    uint32_t base = (uint32_t)(source(step, 1)->value +
                               (has(step, MOD_ABS) ? 0 : own_pc + PASCAL_INSTRUCTION_BYTES));
    Row targets;
    read_bits(step, 0, targets);
    for (uint32_t left = chosen_lanes(step); left && !step->machine->fault;) {
        uint32_t target = targets[lowest_bit(left)];
        uint32_t lanes = 0;
        EACH_LANE lanes |= left & bit_if(targets[lane] == target, lane);
        go_to(step, lanes, base + target);
        left &= ~lanes;
    }
}

void run_push_and_call(Step *step) {
    push(step, (Token){TOKEN_RETURN, step->warp->paths[0].next, step->lanes});
    go_to(step, step->lanes, source(step, 0)->value);
}

void run_exit_and_pop(Step *step) {
    SassWarp *warp = step->warp;
    if (!chosen_lanes(step))
        return;
    warp->live &= ~step->lanes;
    warp->paths[0].lanes &= ~step->lanes;
    if (!warp->steered)
        pop_if_idle(warp);
    else if (paths_reschedule(step))
        block_barrier_arrive(warp, true);
    if (!warp->live)
        block_warp_exited(warp->block);
}
