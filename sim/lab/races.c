// The lab on races and waits. It shows what the checker finds in each launch.
#include "sim/lab/lab.h"
#include "sim/report/finding_text.h"

#include <inttypes.h>
#include <math.h>

enum { ADVICE_WIDTH = 86 };

static double mistakes(const Trial *trial) {
    return (double)trial->mistakes.count;
}

static double cycles_added(const Trial *trial) {
    return trial->shipped_cycles ? working_cycles(trial) - trial->shipped_cycles : NAN;
}

static double cycles_for_each_warp(const Trial *trial, Stall stall) {
    return (double)trial->result.counters.total.stalls[stall] /
           metric_named(&trial->metrics, "smsp__warps_launched.sum");
}

static double barrier_cycles(const Trial *trial) {
    return cycles_for_each_warp(trial, STALL_BARRIER);
}

static double memory_cycles(const Trial *trial) {
    return cycles_for_each_warp(trial, STALL_LONG_SCOREBOARD);
}

// Code that was compiled without lines has only a PC to show.
static json_t *draw_access(Text *picture, const Party *party, FindingStyle style) {
    Text action = {0};
    add_party_action(&action, party, style);
    text_add(picture, "      ");
    if (party->line)
        text_add(picture, "Line %u: ", party->line);
    else if (party->kernel)
        text_add(picture, "PC 0x%04" PRIx64 ": ", party->pc);
    text_add(picture, "%s\n", text_string(&action));
    json_t *access = json_pack("{so? ss}", "line", party->line ? json_integer(party->line) : NULL,
                               "action", text_string(&action));
    text_free(&action);
    return access;
}

static json_t *draw_mistake(Text *picture, const Trial *trial, const Finding *finding) {
    FindingStyle style = {.is_amd = trial->result.is_amd};
    const char *kind = finding_kind_name(finding->kind);
    json_t *accesses = json_array();
    Text advice = {0};
    text_add(picture, "  %s: %s\n", trial->name, kind);
    for (unsigned i = 0; i < finding->party_count; i++)
        json_array_append_new(accesses, draw_access(picture, &finding->parties[i], style));
    add_finding_advice(&advice, finding, style);
    add_wrapped(picture, "      ", ADVICE_WIDTH, text_string(&advice));
    json_t *mistake = json_pack("{ss ss so ss}", "row", trial->name, "kind", kind, "accesses",
                                accesses, "message", text_string(&advice));
    text_free(&advice);
    return mistake;
}

static void draw_findings(Experiment *experiment) {
    Text *picture = &experiment->picture;
    json_t *findings = json_array();
    text_add(picture, "What --check finds\n");
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        if (!trial->mistakes.count)
            text_add(picture, "  %s: nothing\n", trial->name);
        ARRAY_FOR_EACH(const Finding, finding, &trial->mistakes)
            json_array_append_new(findings, draw_mistake(picture, trial, finding));
        ARRAY_FOR_EACH(char *const, limit, &trial->unchecked)
            add_wrapped(picture, "      ", ADVICE_WIDTH, *limit);
    }
    json_object_set_new(experiment->facts, "findings", findings);
}

const Lab races_lab = {
    .name = "races",
    .topic = "Races and waits",
    .question = "A tiled product, an exchange within a warp, a histogram and an asynchronous copy "
                "each have one mistake, yet all but the histogram give the right answer here. What "
                "is missing "
                "from each, and what does it cost to put in?",
    .explanation =
        "One access happens before another if the same thread makes them in that order, or if a "
        "chain of barriers and waits leads from the first to the second. __syncthreads() makes "
        "such a link for a block, and __syncwarp() for a warp, whose lanes need not run in step. "
        "An asynchronous copy is like another thread: only a wait for it makes the link, and a "
        "barrier does not.\n"
        "Two accesses to one place race if either writes, they are not both atomic, and neither "
        "happens before the other. The answer then depends on timing, so a test that passes proves "
        "little. The checker looks for the chain, and finds the race whichever access came first. "
        "Shared memory also starts with whatever was left there, which on a GPU may be zero by "
        "luck; lanesim makes sure that it is not.\n"
        "To mend the kernels, get them with --copy DIR and give the file back to this lab. The "
        "findings go, and the cycles added are the price of your barriers and waits.",
    .gpus = {"h100"},
    .sms = 1,
    .checks = true,
    .columns = {{"mistakes", "Mistakes", 0, NULL, mistakes},
                CYCLES_COLUMN,
                {"cycles_added", "Cycles\nadded", 0, NULL, cycles_added},
                {"barrier_cycles", "A warp's wait\nat barriers", 0, NULL, barrier_cycles},
                {"memory_cycles", "A warp's wait\nfor memory", 0, NULL, memory_cycles}},
    .charted = 1,
    .draw = draw_findings,
};
