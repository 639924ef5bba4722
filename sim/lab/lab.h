// A lab: a question, a kernel in traces/labs, and how to show what its launches did.
#pragma once

#include "isa/lanes.h"
#include "sim/cli/arguments.h"
#include "sim/config/config.h"
#include "sim/source/launch.h"
#include "sim/stats/finding.h"
#include "sim/stats/metrics.h"
#include "sim/trace/trace.h"

#include <jansson.h>

enum { MOST_LAB_GPUS = 2, MOST_LAB_COLUMNS = 7, MOST_RERUNS = 3, MOST_RERUN_SETTINGS = 2 };

// So many instructions in a row with the same lanes.
typedef struct {
    LaneMask active, enabled;
    uint64_t count;
} MaskRun;

// A row of the table: usually one launch.
typedef struct {
    char *name;
    const Config *config;
    KernelResult result; // without its strings, notes and detail
    MetricValues metrics;
    double speedup; // over the first row of its GPU

    // Of the first warp.
    Addresses loads[SPACE_SHARED + 1]; // its first from each space
    ARRAY(MaskRun) masks;

    // Of SM 0, if the lab asks for them.
    SmEvents events;
    bool events_were_cut;
    Notes code; // by index

    // These are set only if the lab checks its launches.
    Findings mistakes;
    Notes unchecked;       // what the checker could not look for
    double shipped_cycles; // of the lab's own kernel of this name, if this is a student's; or 0
} Trial;

typedef struct Lab Lab;

typedef struct {
    const Lab *lab;
    Config configs[MOST_LAB_GPUS + MOST_RERUNS];
    size_t config_count;
    ARRAY(Trial) trials;
    size_t first_repeated; // the row of the first launch that is run again; its reruns follow it

    Text picture;  // for a terminal
    Text chart;    // in SVG, if bars will not do
    json_t *facts; // what the picture shows, for --json
} Experiment;

typedef struct {
    const char *field, *heading; // the latter may have two lines
    int decimals;
    const char *metric; // or NULL, and then:
    double (*value)(const Trial *trial);
} Column;

// Another GPU to run a launch on. The label is added to the launch's name.
typedef struct {
    const char *label;
    const char *settings[MOST_RERUN_SETTINGS];
} Rerun;

struct Lab {
    const char *name, *topic;
    // {KEY} stands for the value that the GPU has. In the explanation, a newline ends a paragraph.
    const char *question, *explanation;
    // Its trace is NAME.lst, or with two GPUs NAME-GPU.lst. With none it is the one that fits.
    const char *gpus[MOST_LAB_GPUS];
    unsigned sms; // with their share of L2, DRAM and power; 0 for the whole GPU
    bool starts_cold, keeps_events;
    bool checks; // looks for mistakes, and compares a student's kernels with the lab's own
    unsigned repeated_launches; // so many of the last launches get a row for each of `reruns`
    Rerun reruns[MOST_RERUNS];
    Column columns[MOST_LAB_COLUMNS];
    size_t charted; // the column that bars show
    // NULL for a row for each launch.
    void (*run)(Experiment *experiment, const Trace *trace, const Config *config, Error *error);
    void (*draw)(Experiment *experiment); // and may change the rows
};

// Ends with NULL.
extern const Lab *const all_labs[];
extern const Lab latency_lab, occupancy_lab, utilisation_lab, coalescing_lab, banks_lab,
    divergence_lab, roofline_lab, tensor_lab, pipeline_lab, streams_lab, decode_lab, waves_lab,
    races_lab, power_lab, step_lab;

// experiment.c. `file` is a source or a trace, or NULL for the lab's own. Free it even on failure.
bool experiment_run(Experiment *experiment, const char *file, const Arguments *arguments,
                    Error *error);
void experiment_free(Experiment *experiment);
void trial_free(Trial *trial);
// A row that is no launch. It takes over `name`.
Trial *add_summary_row(Experiment *experiment, char *name, double nanoseconds);
// One that is shipped; newly allocated, or NULL.
char *lab_file(const Lab *lab, const char *suffix, Error *error);

// sheet.c
void print_sheet(FILE *out, const Experiment *experiment);
void write_sheet_json(FILE *out, const Experiment *experiment);
void write_sheet_page(FILE *out, const Experiment *experiment);
double value_in_column(const Column *column, const Trial *trial);
// On one line; newly allocated.
char *heading_of(const Column *column);

// columns.c. Rates leave out the fixed cost of a launch.
double microseconds(const Trial *trial);
double working_cycles(const Trial *trial);
double speedup_of(const Trial *trial);
double flop_per_cycle(const Trial *trial);
double flop_per_byte(const Trial *trial);
double percent_of_dram(const Trial *trial);

#define TIME_COLUMN                                                                                \
    { "time_us", "Time,\nus", 2, NULL, microseconds }
#define CYCLES_COLUMN                                                                              \
    { "cycles", "Cycles", 0, NULL, working_cycles }
#define DRAM_COLUMN                                                                                \
    { "dram_pct", "DRAM\nbusy, %", 0, NULL, percent_of_dram }
#define INTENSITY_COLUMN                                                                           \
    { "flop_per_byte", "FLOP\na byte", 1, NULL, flop_per_byte }
#define FLOP_COLUMN                                                                                \
    { "flop_per_cycle", "FLOP\na cycle", 1, NULL, flop_per_cycle }
#define INSTRUCTIONS_COLUMN                                                                        \
    { "warp_instructions", "Warp\ninstructions", 0, "smsp__inst_executed.sum", NULL }

// pictures.c
enum { STRIP_WIDTH = 72 };

// A line of time, of which each character is an equal part.
typedef struct {
    double begin, end;
    char cells[STRIP_WIDTH + 1];
} Strip;

Strip empty_strip(double begin, double end);
void strip_mark(Strip *strip, double begin, double end, char mark);
int widest_name(const Experiment *experiment);
void draw_bars(Experiment *experiment);
// Adds lines that each have the indent and then at most `width` characters.
void add_wrapped(Text *text, const char *indent, size_t width, const char *words);
// '#' for a lane that works, '-' for one that is predicated off, and '.' for the others.
void add_lanes(Text *text, unsigned lanes, LaneMask active, LaneMask enabled);

// step.c. It asks before each step if there is a terminal.
void walk_cycles(FILE *out, const Experiment *experiment);
