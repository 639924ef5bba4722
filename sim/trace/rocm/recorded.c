#include "sim/trace/rocm/recorded.h"

#include "isa/amdgpu/decode.h"
#include "sim/base/bits.h"

enum { TURN = 4 };

// What the stall in a record stands for.
typedef enum { STALL_BEFORE_ISSUE, STALL_WITH_ISSUE, STALL_AFTER_ISSUE } StallMeaning;

static StallMeaning stall_meaning_of(const CodeRow *row) {
    const char *problem = NULL;
    Instruction instruction = amdgpu_instruction(row->text, row->pc, 0, &problem);
    bool is_internal = instruction.unit == UNIT_NONE || instruction.action == ACTION_BARRIER;
    StallMeaning meaning = instruction.action == ACTION_COUNTER_WAIT ? STALL_WITH_ISSUE
                           : is_internal                             ? STALL_AFTER_ISSUE
                                                                     : STALL_BEFORE_ISSUE;
    instruction_free(&instruction);
    return meaning;
}

static Cycle issue_time(const WaveStep *step, StallMeaning meaning) {
    if (meaning == STALL_AFTER_ISSUE)
        return step->first_try;
    return step->first_try + step->stall -
           (meaning == STALL_WITH_ISSUE ? min_u64(step->stall, TURN) : 0);
}

static void add_wave(const TracedWave *wave, const WaveSteps *steps, const StallMeaning *meanings,
                     RecordedRow *rows) {
    Cycle charged = wave->begin;
    ARRAY_FOR_EACH(const WaveStep, step, steps) {
        bool is_last = step == steps->items + steps->count - 1;
        Cycle until =
            max_u64(charged, is_last ? wave->end : issue_time(step, meanings[step->row]) + 1);
        rows[step->row].executed++;
        rows[step->row].cycles += until - charged;
        charged = until;
    }
}

bool add_up_recorded_rows(const Dispatch *dispatch, RecordedRow *rows, Error *error) {
    StallMeaning *meanings = NEW_ARRAY(StallMeaning, dispatch->rows.count + 1);
    for (size_t i = 0; i < dispatch->rows.count; i++)
        meanings[i] = stall_meaning_of(&dispatch->rows.items[i]);
    WaveSteps steps = {0};
    ARRAY_FOR_EACH(const TracedWave, wave, &dispatch->waves) {
        if (!dispatch_read_wave(dispatch, wave, &steps, error))
            break;
        add_wave(wave, &steps, meanings, rows);
    }
    free(steps.items);
    free(meanings);
    return !failed(error);
}
