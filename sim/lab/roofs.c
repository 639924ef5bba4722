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

const Lab decode_lab = {
    .name = "decode",
    .topic = "Decoding as a memory-bound job",
    .question = "To make one token, a language model reads all its weights. How much longer does a "
                "step take if it makes a token for each of 8 "
                "sequences? And for each of 32?",
    .explanation = "One sequence uses each two-byte weight for a single multiply-add, far to the "
                   "left of the ridge, so the time is that of reading "
                   "the weights. A batch uses them again while they are in registers, and costs "
                   "little more until it nears the ridge. Tensor cores "
                   "move that to a batch of hundreds. Servers therefore batch requests, shrink "
                   "weights and verify drafted tokens together; lanesim model "
                   "decode works this out for a whole model.",
    .gpus = {"h100"},
    .sms = 1,
    .starts_cold = true,
    .columns = {INTENSITY_COLUMN, FLOP_COLUMN, CYCLES_COLUMN, DRAM_COLUMN},
    .charted = 1,
    .draw = draw_roof,
};
