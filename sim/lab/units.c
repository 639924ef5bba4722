// The labs on the tensor cores and the TMA.
#include "sim/lab/lab.h"

#include <math.h>

enum { WAYS_TO_MULTIPLY = 2 };

static void draw_layers(Experiment *experiment) {
    size_t launches = experiment->trials.count;
    double rest = 0;
    for (size_t i = WAYS_TO_MULTIPLY; i < launches; i++) {
        rest += experiment->trials.items[i].result.nanoseconds;
        experiment->trials.items[i].speedup = NAN;
    }
    double first = experiment->trials.items->result.nanoseconds + rest;
    double longest = first;
    for (size_t way = 0; way < WAYS_TO_MULTIPLY && way < launches; way++) {
        double whole = experiment->trials.items[way].result.nanoseconds + rest;
        add_summary_row(experiment,
                        format_string("the layer, the %s way", way ? "second" : "first"), whole)
            ->speedup = first / whole;
        longest = fmax(longest, whole);
    }
    text_add(&experiment->picture, "The layer's time: # is the product, and = is the rest\n");
    for (size_t i = launches; i < experiment->trials.count; i++) {
        const Trial *layer = &experiment->trials.items[i];
        Strip strip = empty_strip(0, longest);
        strip_mark(&strip, 0, layer->result.nanoseconds, '=');
        strip_mark(&strip, 0, layer->result.nanoseconds - rest, '#');
        text_add(&experiment->picture, "  %s\n    %s\n", layer->name, strip.cells);
    }
}

const Lab tensor_lab = {
    .name = "tensor",
    .topic = "Tensor cores, and the part of a layer that they do not speed up",
    .question = "A layer is a matrix product, an activation and a normalisation. If tensor cores "
                "make the product several times as fast, how "
                "much faster is the layer?",
    .explanation = "Tensor cores only multiply matrices. The other kernels, and the cost of each "
                   "launch, stay as they were and become a larger "
                   "share, so the layer gains much less than its product: that is Amdahl's law. "
                   "The product itself soon waits for its operands. "
                   "Fast libraries therefore stage those in shared memory, and fuse the small "
                   "kernels into the large one.",
    .gpus = {"h100"},
    .sms = 1,
    .columns = {TIME_COLUMN,
                {"speedup", "Speed-up", 2, NULL, speedup_of},
                {"tensor_pct", "Tensor cores\nbusy, %", 0,
                 "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active", NULL},
                INSTRUCTIONS_COLUMN},
    .draw = draw_layers,
};

static double percent_at_mbarrier(const Trial *trial) {
    return percent(trial->result.counters.total.stalls[STALL_MBARRIER],
                   trial->result.counters.warp_cycles);
}

static void draw_stages(Experiment *experiment) {
    enum { CYCLES_IN_CELL = 60 };
    text_add(&experiment->picture,
             "%d cycles from the middle: the copies in flight, and # where the first warp is not "
             "waiting for one\n",
             CYCLES_IN_CELL * STRIP_WIDTH);
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        double begin = (double)(trial->result.launch_cycles + trial->result.cycles) / 2;
        Strip copies = empty_strip(begin, begin + CYCLES_IN_CELL * STRIP_WIDTH);
        Strip work = copies;
        strip_mark(&work, 0, (double)trial->result.cycles, '#');
        ARRAY_FOR_EACH(const SmEvent, event, &trial->events) {
            if (event->kind == EVENT_STALL && event->value == STALL_MBARRIER && !event->place)
                strip_mark(&work, (double)event->begin, (double)event->end, '.');
            if (event->kind != EVENT_COPY)
                continue;
            Strip one = empty_strip(copies.begin, copies.end);
            strip_mark(&one, (double)event->begin, (double)event->end, '#');
            for (size_t cell = 0; cell < STRIP_WIDTH; cell++) {
                if (one.cells[cell] == '#' && copies.cells[cell] != '9')
                    copies.cells[cell] =
                        (char)(copies.cells[cell] == '.' ? '1' : copies.cells[cell] + 1);
            }
        }
        int width = widest_name(experiment);
        text_add(&experiment->picture, "  %-*s  %s\n  %*s  %s\n", width, trial->name, copies.cells,
                 width, "", work.cells);
    }
}

const Lab pipeline_lab = {
    .name = "pipeline",
    .topic = "A TMA pipeline with one to four stages",
    .question = "A block has tiles copied into shared memory, and works on each. How many buffers "
                "does it need before the copies cost no time?",
    .explanation = "With one stage the block waits for each copy, and the copy for the block. With "
                   "more, the next tiles travel while this one "
                   "is worked on. Two are enough only if a copy is no longer than a tile's work; "
                   "otherwise it takes as many as cover DRAM's latency. "
                   "After that a stage only costs shared memory.",
    .gpus = {"h100"},
    .sms = 1,
    .starts_cold = true,
    .keeps_events = true,
    .columns = {{"shared_bytes", "Shared\nbytes", 0, "lanesim__shared_mem_per_block", NULL},
                CYCLES_COLUMN,
                {"waiting_pct", "Waiting for\na copy, %", 0, NULL, percent_at_mbarrier},
                DRAM_COLUMN},
    .charted = 1,
    .draw = draw_stages,
};
