#include "isa/sass/decode.h"
#include "sim/source/launch.h"

static bool can_poll(const Launch *launch) {
    bool loads = false;
    bool sees_others = false;
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        bool is_load = instruction->action == ACTION_LOAD &&
                       (instruction->space == SPACE_GLOBAL || instruction->space == SPACE_GENERIC);
        loads |= is_load;
        // Once the L1 has been emptied, a plain load sees another SM's store too.
        sees_others |= (is_load && instruction->bypasses_l1) ||
                       instruction->action == ACTION_INVALIDATE ||
                       (instruction->action == ACTION_FENCE && instruction->scope != SCOPE_BLOCK);
    }
    return loads && sees_others;
}

// A capture that lacks the control bits also lacks the immediates, and is taken to use one.
static unsigned barriers_used(const Launch *launch) {
    unsigned count = 0;
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->action == ACTION_BARRIER || instruction->action == ACTION_BARRIER_ARRIVE)
            count = (unsigned)max_u64(
                count, launch->has_control_bits ? sass_highest_barrier(instruction) + 1 : 1);
    }
    return count;
}

static bool keeps_permit(const Launch *launch) {
    bool takes = false;
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->gives_up_permit)
            return false;
        takes |= instruction->action == ACTION_TAKE_COLUMNS;
    }
    return takes;
}

void function_survey(Function *function, const Launch *launch) {
    function->is_surveyed = true;
    function->barriers = barriers_used(launch);
    function->keeps_permit = keeps_permit(launch);
    function->may_wait = function->can_poll = can_poll(launch);
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code)
        function->may_wait |= instruction->acts_in_order;
}

void function_free(Function *function) {
    if (function->timing)
        function->free_timing(function->timing);
    *function = (Function){0};
}
