// The labs on lanes that stand idle.
#include "sim/lab/lab.h"

#include <inttypes.h>

enum { RUNS_DRAWN = 6 };

static void add_run(Text *picture, const Trial *trial, const MaskRun *run) {
    add_lanes(picture, (unsigned)trial->result.lanes, run->active, run->enabled);
    text_add(picture, " %5" PRIu64 " instruction%s\n", run->count, plural(run->count));
}

static void draw_masks(Experiment *experiment) {
    Text *picture = &experiment->picture;
    text_add(
        picture,
        "The first warp's lanes, over time: # works, - is predicated off, . is on another path\n");
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        for (size_t i = 0; i < trial->masks.count && i < RUNS_DRAWN; i++) {
            text_add(picture, "  %-*s  ", widest_name(experiment), i ? "" : trial->name);
            add_run(picture, trial, &trial->masks.items[i]);
        }
        if (trial->masks.count > RUNS_DRAWN)
            text_add(picture, "  %*s  and so on\n", widest_name(experiment), "");
    }
}

const Lab divergence_lab = {
    .name = "divergence",
    .topic = "Divergence and predication",
    .question = "Half of the threads take each arm of a branch. Does it matter which half?",
    .explanation = "A warp issues one instruction for all its lanes. If whole warps take different "
                   "arms, nothing is lost. If the lanes of one "
                   "warp do, it splits and runs the arms in turn, each with the others' lanes "
                   "idle. The compiler does not branch round a short "
                   "arm: it guards the instructions with a predicate. The warp then stays whole, "
                   "though a lane that is off still does no work.",
    .gpus = {"h100"},
    .sms = 1,
    .columns = {{"active_lanes", "Active\nlanes", 1,
                 "smsp__thread_inst_executed_per_inst_executed.ratio", NULL},
                {"working_lanes", "Working\nlanes", 1,
                 "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio", NULL},
                {"splits", "Splits", 0, "lanesim__warp_splits.sum", NULL},
                INSTRUCTIONS_COLUMN,
                CYCLES_COLUMN},
    .draw = draw_masks,
};

static double lanes_in_a_warp(const Trial *trial) {
    return (double)trial->result.lanes;
}

static void draw_waves(Experiment *experiment) {
    Text *picture = &experiment->picture;
    ARRAY_FOR_EACH(Trial, trial, &experiment->trials) {
        char *name = format_string("%s on %s", trial->name, trial->config->name);
        free(trial->name);
        trial->name = name;
    }
    text_add(picture,
             "The first warp's or wave's lanes in its longest stretch: # works, . does not\n");
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        MaskRun longest = {0};
        ARRAY_FOR_EACH(const MaskRun, run, &trial->masks)
            longest = run->count > longest.count ? *run : longest;
        text_add(picture, "  %-*s  ", widest_name(experiment), trial->name);
        add_lanes(picture, (unsigned)trial->result.lanes, longest.enabled, longest.enabled);
        text_add(picture, "\n");
    }
}

const Lab waves_lab = {
    .name = "waves",
    .topic = "A 64-lane wave against a 32-lane warp",
    .question = "The same kernels run on NVIDIA's warps of 32 lanes and on AMD's waves of 64. "
                "Which of them leave lanes idle on only one?",
    .explanation =
        "A wave does twice the work for each instruction, so it needs about half as many. But its "
        "lanes must agree over twice the "
        "width: a branch between groups of 32 threads is free on a warp, and splits a wave. "
        "Likewise a block of 96 threads is three "
        "full warps, and a wave and a half. Code for both should think in multiples of 64.",
    .gpus = {"h100", "mi300a"},
    .columns = {{"lanes", "Lanes", 0, NULL, lanes_in_a_warp},
                {"working_pct", "Working\nlanes, %", 0, "lanesim__lane_efficiency_pred_on.pct",
                 NULL},
                INSTRUCTIONS_COLUMN},
    .charted = 1,
    .draw = draw_waves,
};
