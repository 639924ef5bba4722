// The labs on arithmetic against bandwidth.
#include "sim/lab/lab.h"

#include "sim/config/peaks.h"
#include "sim/report/kernel_charts.h"

#include <math.h>
#include <string.h>

// The picture's axes are in powers of two, from a quarter of a FLOP for each byte.
enum { ROWS = 12, COLUMNS = 61, COLUMNS_IN_OCTAVE = 6, LEAST_OCTAVE = -2 };

#define OCTAVES_IN_ROW 0.6

static void plot_point(char grid[ROWS][COLUMNS + 1], double intensity, double share_of_peak,
                       char mark) {
    double column = round((log2(intensity) - LEAST_OCTAVE) * COLUMNS_IN_OCTAVE);
    double row = round(-log2(share_of_peak) / OCTAVES_IN_ROW);
    if (column >= 0 && column < COLUMNS && row >= 0 && row < ROWS)
        grid[(size_t)row][(size_t)column] = mark;
}

static void chart_roof(Experiment *experiment) {
    const Config *config = experiment->configs;
    Plot plot = {.title = "Roofline"};
    plot_roofs(&plot, config,
               &(Bar){"FP32 roof", lane_peak(config, MMA_FP32) / 1e12, .colour = INK}, 1);
    for (size_t i = 0; i < experiment->trials.count; i++) {
        const Trial *trial = &experiment->trials.items[i];
        Series *mark = plot_add(&plot, trial->name, series_colour(i), DRAW_MARKS);
        ARRAY_PUSH(&mark->points,
                   (Point){flop_per_byte(trial),
                           flop_per_cycle(trial) * (double)config->core_clock / 1e12});
    }
    chart_plot(&experiment->chart, &plot);
}

static void draw_roof(Experiment *experiment) {
    const Config *config = experiment->configs;
    double ridge = lane_peak(config, MMA_FP32) / (double)config->dram_bandwidth;
    double peak = lane_peak(config, MMA_FP32) / (double)config->core_clock;
    char grid[ROWS][COLUMNS + 1] = {0};
    for (size_t row = 0; row < ROWS; row++)
        memset(grid[row], ' ', COLUMNS);
    for (size_t column = 0; column < COLUMNS; column++) {
        double intensity = exp2((double)column / COLUMNS_IN_OCTAVE + LEAST_OCTAVE);
        plot_point(grid, intensity, fmin(intensity / ridge, 1), '.');
    }
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials)
        plot_point(grid, flop_per_byte(trial), flop_per_cycle(trial) / peak, 'O');
    text_add(&experiment->picture,
             "FLOP a cycle against FLOP a byte: each O is a row, and the ridge is at %.1f\n",
             ridge);
    for (size_t row = 0; row < ROWS; row++)
        text_add(&experiment->picture, "  %5.0f |%s\n", peak / exp2((double)row * OCTAVES_IN_ROW),
                 grid[row]);
    text_add(&experiment->picture, "         ");
    for (int octave = 0; octave * COLUMNS_IN_OCTAVE < COLUMNS; octave++)
        text_add(&experiment->picture, "%-*g", COLUMNS_IN_OCTAVE, exp2(octave + LEAST_OCTAVE));
    text_add(&experiment->picture, "\n");
    json_object_set_new(experiment->facts, "ridge_point", json_real(ridge));
    chart_roof(experiment);
}

const Lab roofline_lab = {
    .name = "roofline",
    .topic = "The roofline",
    .question = "Each kernel reads the same floats, and does from 1 to 256 multiply-adds on each. "
                "How many can it do before it takes longer?",
    .explanation =
        "A kernel takes at least as long as its bytes need, and at least as long as its arithmetic "
        "needs. Left of the ridge, where "
        "the two are equal, DRAM sets the time and more arithmetic is free. Right of it the FP32 "
        "pipe does, and DRAM has time to spare. "
        "So on the left only fewer bytes help, and on the right only fewer or cheaper operations.",
    .gpus = {"h100"},
    .sms = 1,
    .starts_cold = true,
    .columns = {INTENSITY_COLUMN, FLOP_COLUMN, CYCLES_COLUMN, DRAM_COLUMN},
    .charted = 1,
    .draw = draw_roof,
};

static double percent_of_slots(const Trial *trial, double instructions) {
    const Config *config = trial->config;
    return 100 * instructions / working_cycles(trial) /
           (double)(config->sm_count * config->sm_subcores * config->sm_issue_width);
}

static double percent_issuing(const Trial *trial) {
    return percent_of_slots(trial, (double)trial->result.counters.total.executed);
}

static double percent_multiplying(const Trial *trial) {
    return percent_of_slots(trial, (double)trial->result.counters.arithmetic[ARITHMETIC_FP32_FMA] /
                                       (double)trial->result.lanes);
}

static void draw_decode(Experiment *experiment) {
    enum { SLOTS_DRAWN = 50 };
    Text *picture = &experiment->picture;
    draw_roof(experiment);
    text_add(picture, "\nIssue slots: # a multiply-add, + another instruction, . empty\n");
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        text_add(picture, "  %-*s  ", widest_name(experiment), trial->name);
        for (int slot = 0; slot < SLOTS_DRAWN; slot++) {
            double place = 100 * (slot + 0.5) / SLOTS_DRAWN;
            text_add(picture, "%c",
                     place < percent_multiplying(trial) ? '#'
                     : place < percent_issuing(trial)   ? '+'
                                                        : '.');
        }
        text_add(picture, "\n");
    }
}

const Lab decode_lab = {
    .name = "decode",
    .topic = "Decoding as a memory-bound job",
    .question = "To make one token, a language model reads all its weights. How much longer does a "
                "step take if it makes a token for each of 8 sequences? And why does a batch of 32 "
                "reach only half of the arithmetic peak?",
    .explanation =
        "One sequence uses each two-byte weight for a single multiply-add, far to the left of the "
        "ridge, so the time is that of reading the weights. A batch uses them again while they are "
        "in registers, and costs little more until it nears the ridge.\n"
        "The rate then levels off below the roof, though DRAM has time to spare. The roof needs a "
        "multiply-add in every issue slot. Some slots go to unpacking weights and loading inputs, "
        "and more stay empty, for two reasons. The sums of a batch of 32 take so many registers "
        "that a scheduler has only two warps, and often both are waiting for weights. And a "
        "register bank gives one operand a cycle, so multiply-adds whose operands share one of "
        "the {sm.register_banks} banks hold up the next. The last rows take these causes away in "
        "turn, with four times the registers and then with 8 banks too.\n"
        "Tensor cores do thousands of multiply-adds for one slot, and move the ridge to a batch of "
        "hundreds. Servers therefore batch requests, shrink weights and verify drafted tokens "
        "together; lanesim model decode works this out for a whole model.",
    .gpus = {"h100"},
    .sms = 1,
    .starts_cold = true,
    .repeated_launches = 1,
    .reruns = {{"4x registers", {"sm.registers=262144"}},
               {"and 8 banks", {"sm.registers=262144", "sm.register_banks=8"}}},
    .columns = {INTENSITY_COLUMN,
                FLOP_COLUMN,
                CYCLES_COLUMN,
                DRAM_COLUMN,
                {"warps", "Warps at a\nscheduler", 1, "smsp__warps_active.avg.per_cycle_active",
                 NULL},
                {"issue_pct", "Slots\nused, %", 0, NULL, percent_issuing},
                {"fma_pct", "Slots for\nFMAs, %", 0, NULL, percent_multiplying}},
    .charted = 1,
    .draw = draw_decode,
};
