#include "sim/rules/schedule.h"

#include "sim/rules/pipes.h"

// A compiler allows so many more cycles for a result to cross to another pipe.
enum { CROSSING_CYCLES = 2 };

// The last instruction to write a register, in the order of the code.
typedef struct {
    int64_t issued; // the sum of the stall counts before it
    int32_t latency, change;
} Writer;

typedef struct {
    const Config *config, *compiled;
    unsigned lanes;
    Writer writers[FILE_COUNT][MAX_REGISTERS];
} Scan;

static bool has_fixed_latency(const Instruction *instruction) {
    return instruction->action == ACTION_COMPUTE &&
           instruction->control.write_barrier >= CONTROL_BARRIERS;
}

static bool writes_predicate(const Instruction *instruction) {
    bool does = false;
    for (unsigned i = 0; i < instruction->writes.count; i++)
        does |= instruction->writes.items[i].file >= FILE_PREDICATE;
    return does;
}

// How much sooner the results that the instruction was stalled for are now there.
static int64_t cycles_saved(const Scan *scan, const Instruction *instruction, int64_t now) {
    int64_t margin = pipe_use(scan->compiled, instruction, scan->lanes).wait_margin;
    int64_t margin_saved = margin - pipe_use(scan->config, instruction, scan->lanes).wait_margin;
    int64_t saved = INT64_MAX;
    for (unsigned i = 0; i < instruction->reads.count; i++) {
        Operand read = instruction->reads.items[i];
        for (unsigned number = read.first; number < read.first + read.count; number++) {
            const Writer *writer = &scan->writers[read.file][number];
            int64_t slack = now - writer->issued - writer->latency - margin;
            if (writer->latency && slack <= CROSSING_CYCLES &&
                margin_saved - writer->change < saved)
                saved = margin_saved - writer->change;
        }
    }
    return saved == INT64_MAX || saved < 0 ? 0 : saved;
}

static void note_writes(Scan *scan, const Instruction *instruction, Writer writer) {
    for (unsigned i = 0; i < instruction->writes.count; i++) {
        Operand written = instruction->writes.items[i];
        for (unsigned number = written.first; number < written.first + written.count; number++)
            scan->writers[written.file][number] = writer;
    }
}

// A shorter latency takes cycles off the stall count before the first reader. A longer one, and a
// later reader of a shorter one, is left to the wait for the result.
Rescheduled *reschedule(const Config *config, const Instruction *code, size_t count,
                        unsigned lanes) {
    Config compiled;
    if (!config_as_compiled(config, &compiled))
        return NULL;
    Scan *scan = NEW(Scan);
    scan->config = config;
    scan->compiled = &compiled;
    scan->lanes = lanes;
    Rescheduled *schedule = NEW_ARRAY(Rescheduled, count + 1);
    int64_t now = 0;
    for (size_t i = 0; i < count; now += code[i++].control.stall) {
        const Instruction *instruction = &code[i];
        int64_t before = i ? schedule[i - 1].stall : 0;
        int64_t saved = cycles_saved(scan, instruction, now);
        if (before > 1)
            schedule[i - 1].stall = (uint8_t)(saved < before ? before - saved : 1);
        PipeUse use = pipe_use(config, instruction, lanes);
        int32_t assumed = pipe_use(&compiled, instruction, lanes).latency;
        bool margin_differs = config->sm_uniform_margin != compiled.sm_uniform_margin ||
                              (writes_predicate(instruction) &&
                               config->sm_guard_latency != compiled.sm_guard_latency);
        bool is_fixed = has_fixed_latency(instruction);
        schedule[i] =
            (Rescheduled){.stall = instruction->control.stall,
                          .is_awaited = is_fixed && (use.latency != assumed || margin_differs),
                          .margin = instruction->control.wait_mask ? 0 : use.wait_margin};
        note_writes(scan, instruction,
                    (Writer){now, is_fixed ? assumed : 0, use.latency - assumed});
    }
    free(scan);
    return schedule;
}
