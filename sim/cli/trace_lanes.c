// lanesim trace lanes
#include "sim/cli/commands.h"
#include "sim/report/lane_picture.h"
#include "sim/source/filter.h"
#include "sim/system/replay.h"

#include <inttypes.h>
#include <string.h>

#define ANY UINT64_MAX

enum { MOST_POLICIES = 2, USUAL_ROWS = 40 };

typedef struct {
    uint64_t hash;
    LaneHistory history;
} WatchedWarp;

typedef struct {
    uint64_t hashes[MOST_POLICIES];
} WarpSummary;

typedef struct {
    Trace *trace;
    Selection selection;
    uint64_t launch_wanted, block, warp;
    Config configs[MOST_POLICIES];
    LaneHistory histories[MOST_POLICIES];
    size_t policies, side; // the one being replayed
    const Launch *launch;
    unsigned lanes, warps;
    uint64_t launch_id;
    ARRAY(WarpSummary) summaries; // of every warp, block by block
} Lanes;

static void watch_record(void *context, const SourceBlock *block, unsigned index, void *state,
                         Record *record) {
    (void)index;
    const Lanes *lanes = context;
    WatchedWarp *warp = state;
    const Instruction *instruction = &lanes->launch->code.items[record->instruction];
    warp->hash = scramble(scramble(warp->hash + instruction->pc) + record->active);
    if (block->index != lanes->block)
        return;
    LaneRow row = {instruction->pc, record->active, record->guard, ""};
    snprintf(row.opcode, sizeof row.opcode, "%.*s", (int)strcspn(instruction->opcode, "."),
             instruction->opcode);
    ARRAY_PUSH(&warp->history.rows, row);
}

static void end_block(void *context, const SourceBlock *block, void *states) {
    Lanes *lanes = context;
    WatchedWarp *warps = states;
    while (lanes->summaries.count < (block->index + 1) * lanes->warps)
        ARRAY_PUSH(&lanes->summaries, (WarpSummary){0});
    for (unsigned i = 0; i < lanes->warps; i++) {
        lanes->summaries.items[block->index * lanes->warps + i].hashes[lanes->side] = warps[i].hash;
        if (block->index == lanes->block && i == lanes->warp)
            lanes->histories[lanes->side].rows = warps[i].history.rows;
        else
            free(warps[i].history.rows.items);
    }
}

static Source *watch_launch(void *context, Source *source) {
    Lanes *lanes = context;
    if (lanes->selection.timed != lanes->launch_wanted)
        return NULL;
    lanes->launch = &source->launch;
    lanes->launch_id = source->launch.id;
    lanes->lanes = source->launch.lanes;
    lanes->warps = warps_per_block(&source->launch);
    return filter_open(source, (Filter){lanes, sizeof(WatchedWarp), watch_record, end_block, NULL});
}

// It is timed, because a policy may choose by what is stalled.
static bool replay_each_policy(Lanes *lanes, Error *error) {
    for (lanes->side = 0; lanes->side < lanes->policies && !failed(error); lanes->side++) {
        const Config *config = &lanes->configs[lanes->side];
        ReplayOptions options = {.watch = watch_launch, .context = lanes};
        ReplayPlan plan;
        if (plan_replay(lanes->trace, config, &lanes->selection, &plan, error) &&
            plan.timed_launches < lanes->launch_wanted)
            error_set(error, in_file(lanes->trace->file.name),
                      "it has %" PRIu64 " launch%s to choose from (lanesim trace info lists them)",
                      plan.timed_launches, plan.timed_launches == 1 ? "" : "es");
        if (!failed(error))
            run_replay(lanes->trace, config, &plan, &options, error);
        replay_plan_free(&plan);
    }
    return !failed(error);
}

// The first that the policies run differently, of those that the command line allows.
static bool choose_warp(Lanes *lanes, Error *error) {
    uint64_t block = lanes->block;
    lanes->block = ANY;
    if (!replay_each_policy(lanes, error))
        return false;
    size_t chosen = SIZE_MAX;
    for (size_t i = lanes->summaries.count; i-- > 0;) {
        const uint64_t *hashes = lanes->summaries.items[i].hashes;
        bool allowed = hashes[0] && (block == ANY || block == i / lanes->warps) &&
                       (lanes->warp == ANY || lanes->warp == i % lanes->warps);
        const uint64_t *best = chosen == SIZE_MAX ? NULL : lanes->summaries.items[chosen].hashes;
        if (allowed && (!best || hashes[0] != hashes[1] || best[0] == best[1]))
            chosen = i;
    }
    if (chosen == SIZE_MAX)
        return FAIL(error, in_file(lanes->trace->file.name),
                    "kernel %" PRIu64 " has no such warp; it has %zu blocks of %u",
                    lanes->launch_id, lanes->summaries.count / max_u64(lanes->warps, 1),
                    lanes->warps);
    lanes->block = chosen / lanes->warps;
    lanes->warp = chosen % lanes->warps;
    return true;
}

static bool add_policy(Lanes *lanes, const char *gpu, const Arguments *arguments,
                       const char *policy, Error *error) {
    if (lanes->policies == MOST_POLICIES)
        return FAIL(error, in_file("--policies"), "give one policy, or two with a comma between");
    Arguments with_policy = *arguments;
    char *assignment = format_string("sm.reconvergence=%s", policy);
    size_t given = arguments->overrides.count;
    with_policy.overrides.items = NEW_ARRAY(const char *, given + 1);
    for (size_t i = 0; i < given; i++)
        with_policy.overrides.items[i] = arguments->overrides.items[i];
    with_policy.overrides.items[with_policy.overrides.count++] = assignment;
    lanes->histories[lanes->policies].policy = policy;
    load_gpu(gpu, &with_policy, &lanes->configs[lanes->policies++], error);
    free(with_policy.overrides.items);
    free(assignment);
    return !failed(error);
}

static void draw(Lanes *lanes, const Arguments *arguments, uint64_t rows, Error *error) {
    const char *gpu = arguments->values[OPTION_GPU] ? arguments->values[OPTION_GPU]
                                                    : preset_for_trace(lanes->trace, error);
    char *policies = copy_string(
        arguments->values[OPTION_POLICIES] ? arguments->values[OPTION_POLICIES] : "recorded");
    for (char *rest = policies; rest && !failed(error);)
        add_policy(lanes, gpu, arguments, strsep(&rest, ","), error);
    if (!failed(error) && choose_warp(lanes, error) && replay_each_policy(lanes, error)) {
        Text text = {0};
        draw_lanes(lanes->histories, lanes->policies, lanes->lanes, rows, &text);
        printf("Kernel %" PRIu64 ", block %" PRIu64 ", warp %" PRIu64 "\n%s", lanes->launch_id,
               lanes->block, lanes->warp, text_string(&text));
        text_free(&text);
    }
    free(policies);
}

bool command_trace_lanes(const Arguments *arguments, Error *error) {
    Lanes lanes = {.launch_wanted = 1, .block = ANY, .warp = ANY};
    uint64_t rows = USUAL_ROWS;
    if (number_option(arguments, OPTION_LAUNCH, 1, &lanes.launch_wanted, error) &&
        number_option(arguments, OPTION_BLOCK, 0, &lanes.block, error) &&
        number_option(arguments, OPTION_WARP, 0, &lanes.warp, error) &&
        number_option(arguments, OPTION_ROWS, 1, &rows, error) &&
        selection_init(&lanes.selection,
                       (SelectionRules){.kernel_pattern = arguments->values[OPTION_KERNEL],
                                        .stop_after = lanes.launch_wanted},
                       error))
        lanes.trace = open_trace(arguments, (TraceOptions){0}, error);
    if (lanes.trace)
        draw(&lanes, arguments, rows, error);
    for (size_t side = 0; side < lanes.policies; side++) {
        config_free(&lanes.configs[side]);
        free(lanes.histories[side].rows.items);
    }
    free(lanes.summaries.items);
    trace_close(lanes.trace);
    selection_free(&lanes.selection);
    return !failed(error);
}
