// The labs on keeping an SM busy.
#include "sim/lab/lab.h"

#include "sim/config/peaks.h"

#include <math.h>

enum { WARPS_DRAWN = 8 };

static double percent_waiting(const Trial *trial) {
    const Counters *counters = &trial->result.counters;
    const uint64_t *stalls = counters->total.stalls;
    return 100 -
           percent(stalls[STALL_SELECTED] + stalls[STALL_NOT_SELECTED], counters->warp_cycles);
}

// A kernel that loads nothing has no rate.
static double percent_hitting(const Trial *trial) {
    const CachedAccessCounters *loads = &trial->result.counters.global[ACCESS_LOAD];
    return loads->sectors ? percent(loads->sector_hits, loads->sectors) : NAN;
}

// One scheduler's warps, from cycle `begin` to `end`. A cell that spans many cycles shows an issue
// if any of them had one, and does not show who was ready.
static void draw_scheduler(Text *picture, const Trial *trial, Cycle begin, Cycle end) {
    uint64_t subcores = trial->result.subcores;
    bool shows_cycles = end - begin <= STRIP_WIDTH;
    double margin = shows_cycles ? 0 : (double)(end - begin) / STRIP_WIDTH / 2;
    text_add(picture, "  %s\n", trial->name);
    for (uint64_t warp = 0;
         warp < trial->result.occupancy.warps_per_block && warp < WARPS_DRAWN * subcores;
         warp += subcores) {
        Strip strip = empty_strip((double)begin, (double)end);
        ARRAY_FOR_EACH(const SmEvent, event, &trial->events) {
            bool is_ready =
                shows_cycles && event->kind == EVENT_STALL && event->value == STALL_NOT_SELECTED;
            if (event->place == warp && (is_ready || event->kind == EVENT_ISSUE) &&
                event->end > begin && event->begin < end)
                strip_mark(&strip, (double)event->begin - margin, (double)event->end + margin,
                           is_ready ? '+' : '#');
        }
        text_add(picture, "    warp %-2u  %s\n", (unsigned)warp, strip.cells);
    }
}

static void draw_middle(Text *picture, const Trial *trial) {
    Cycle middle = (trial->result.launch_cycles + trial->result.cycles) / 2;
    draw_scheduler(picture, trial, middle, middle + STRIP_WIDTH);
}

static void draw_latency(Experiment *experiment) {
    Text *picture = &experiment->picture;
    const Trial *rows = experiment->trials.items;
    text_add(picture,
             "One scheduler, cycle by cycle: # issues, + is ready but not chosen, . waits\n");
    draw_middle(picture, rows);
    if (experiment->first_repeated)
        draw_middle(picture, &rows[experiment->first_repeated]);
    text_add(picture, "\nOne scheduler, from the kernel's start to its end: # makes progress\n");
    const Trial *last = &rows[experiment->trials.count - experiment->config_count];
    for (const Trial *row = last; row <= last + 1; row++)
        draw_scheduler(picture, row, row->result.launch_cycles, row->result.cycles);
}

const Lab latency_lab = {
    .name = "latency",
    .topic = "Latency hiding and the warp scheduler",
    .question = "Each warp follows a chain in which every instruction needs the one before. How "
                "much longer do 32 such warps take than one? And should a scheduler have "
                "favourites, or let its warps take turns?",
    .explanation =
        "A lone warp spends most cycles waiting for a result. The SM has {sm.subcores} schedulers, "
        "and each can issue from another warp in those cycles, so more warps are nearly free until "
        "the issue slots are full. No warp gets faster: its latency is hidden behind the others' "
        "work.\n"
        "The GPU's greedy scheduler has favourites, and so has oldest. On the chains they lose: "
        "the favourites finish early, and leave too few warps to hide the latency of the rest. "
        "Taking turns (lrr) does not.\n"
        "On rows they win. Each warp reads its own lines again and again, and those of all 32 fit "
        "neither in the L1 nor in this SM's share of the L2. Taking turns evicts every line before "
        "its warp comes back to it. With favourites, the same few warps keep the queue of loads "
        "full, and their lines stay in the L1 until they have finished with them.",
    .gpus = {"h100"},
    .sms = 1,
    .keeps_events = true,
    .repeated_launches = 2,
    .reruns = {{"lrr", {"sm.scheduler=lrr"}}, {"oldest", {"sm.scheduler=oldest"}}},
    .columns = {CYCLES_COLUMN,
                INSTRUCTIONS_COLUMN,
                {"ipc", "Instructions\na cycle", 2, "sm__inst_executed.avg.per_cycle_active", NULL},
                {"ready_warps", "Ready warps at\na scheduler", 2,
                 "smsp__warps_eligible.avg.per_cycle_active", NULL},
                {"waiting_pct", "A warp\nwaits, %", 0, NULL, percent_waiting},
                {"l1_hit_pct", "L1 load\nhits, %", 0, NULL, percent_hitting}},
    .charted = 2,
    .draw = draw_latency,
};

static double kibibytes_shared(const Trial *trial) {
    return (double)trial->result.shared_bytes / 1024;
}

const Lab occupancy_lab = {
    .name = "occupancy",
    .topic = "Occupancy, and why more is not always faster",
    .question = "Three tiles do the same arithmetic with more and more registers, and four streams "
                "read the same bytes with more and more warps. Is the fullest SM the fastest?",
    .explanation =
        "Registers and shared memory decide how many warps fit in an SM. The large tile lets few "
        "in, but uses each value that it loads many times, and its independent sums hide latency "
        "as other warps would. The stream needs enough warps to keep DRAM busy; beyond that they "
        "only queue. Occupancy is one way to hide latency, and no aim in itself.",
    .gpus = {"h100"},
    .sms = 1,
    .starts_cold = true,
    .columns = {{"registers", "Registers\na thread", 0, "launch__registers_per_thread", NULL},
                {"shared_kib", "Shared KiB\na block", 0, NULL, kibibytes_shared},
                {"occupancy_pct", "Occupancy,\n%", 1, "sm__maximum_warps_per_active_cycle_pct",
                 NULL},
                CYCLES_COLUMN,
                FLOP_COLUMN,
                DRAM_COLUMN},
    .charted = 3,
    .draw = draw_bars,
};

// If the host launches it again and again, without waiting.
static double percent_running(const Trial *trial) {
    return 100 *
           fmin(1000 * trial->result.nanoseconds / (double)trial->config->host_launch_time, 1);
}

static double percent_of_sms(const Trial *trial) {
    return 100 * metric_named(&trial->metrics, "sm__cycles_active.avg") / working_cycles(trial);
}

static double percent_of_peak(const Trial *trial) {
    return 100 * flop_per_cycle(trial) * (double)trial->config->core_clock /
           lane_peak(trial->config, MMA_FP32);
}

const Lab utilisation_lab = {
    .name = "utilisation",
    .topic = "\"100% utilised\" against useful throughput",
    .question = "A monitor such as nvidia-smi says that the GPU is 100% utilised. How much of its "
                "arithmetic is in use?",
    .explanation =
        "That figure is the share of the time in which some kernel is running, and one thread is "
        "enough for it. A lane, a scheduler and an SM can each stand idle meanwhile. To know what "
        "a GPU does, divide the useful operations by those that it could have done.",
    .gpus = {"h100"},
    .sms = 8,
    .columns = {{"running_pct", "\"Utilised\",\n%", 0, NULL, percent_running},
                {"sms_pct", "SMs in\nuse, %", 0, NULL, percent_of_sms},
                {"lanes_pct", "Lanes of a warp\nin use, %", 0,
                 "lanesim__lane_efficiency_pred_on.pct", NULL},
                FLOP_COLUMN,
                {"peak_pct", "Of FP32\npeak, %", 2, NULL, percent_of_peak}},
    .charted = 4,
    .draw = draw_bars,
};
