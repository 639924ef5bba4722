// The lab on launches. It replays one trace with its commands handed over in four ways.
#include "sim/lab/lab.h"
#include "sim/system/replay.h"

#include <math.h>

typedef enum { ROW_HOST, ROW_TO_GPU, ROW_KERNELS, ROW_TO_HOST, ROW_COUNT } Row;

typedef struct {
    Row row;
    double begin, end; // in nanoseconds
    uint64_t stream;
} Piece;

typedef struct {
    ARRAY(Piece) pieces;
    double end;
} Schedule;

static void add_piece(Schedule *schedule, Piece piece) {
    ARRAY_PUSH(&schedule->pieces, piece);
    schedule->end = fmax(schedule->end, piece.end);
}

static void add_kernel(void *context, const KernelResult *result) {
    add_piece(context, (Piece){ROW_KERNELS, result->begin_ns, result->end_ns, result->stream});
}

static void add_transfer(void *context, const Transfer *transfer) {
    Row row = transfer->kind == TRANSFER_TO_DEVICE ? ROW_TO_GPU
              : transfer->kind == TRANSFER_TO_HOST ? ROW_TO_HOST
                                                   : ROW_KERNELS;
    add_piece(context, (Piece){row, transfer->begin_ns, transfer->end_ns, transfer->stream});
}

static void add_handover(void *context, uint64_t stream, Picoseconds begin, Picoseconds end) {
    add_piece(context, (Piece){ROW_HOST, (double)begin / 1000, (double)end / 1000, stream});
}

// Streams are lettered in the order that the host first uses them.
static char letter_of(NameTable *streams, uint64_t stream) {
    return (char)('a' + name_table_add(streams, label_count(stream).text) % 26);
}

static void draw_schedule(Text *picture, const Schedule *schedule, double longest,
                          NameTable *streams) {
    static const char *const names[ROW_COUNT] = {"host", "to GPU", "kernels", "to host"};
    for (Row row = 0; row < ROW_COUNT; row++) {
        Strip strip = empty_strip(0, longest);
        ARRAY_FOR_EACH(const Piece, piece, &schedule->pieces) {
            if (piece->row == row)
                strip_mark(&strip, piece->begin, piece->end, letter_of(streams, piece->stream));
        }
        text_add(picture, "    %-8s %s\n", names[row], strip.cells);
    }
}

static void run_streams(Experiment *experiment, const Trace *trace, const Config *config,
                        Error *error) {
    static const struct {
        Handover handover;
        const char *name;
    } ways[] = {{HANDOVER_WAITING, "waiting after each"},
                {HANDOVER_ONE_QUEUE, "in one stream"},
                {HANDOVER_AS_RECORDED, "in its own streams"},
                {HANDOVER_GRAPH, "as one graph"}};
    Selection all = {0};
    ReplayPlan plan = {0};
    NameTable streams = {0};
    double slowest = 0;
    plan_replay(trace, config, &all, &plan, error);
    text_add(&experiment->picture,
             "What is busy, over time; each letter is one of the program's streams\n");
    for (size_t i = 0; i < COUNT_OF(ways) && !failed(error); i++) {
        Schedule schedule = {0};
        ReplayOptions options = {.gpu.threads = 1,
                                 .handover = ways[i].handover,
                                 .on_result = add_kernel,
                                 .on_transfer = add_transfer,
                                 .on_handover = add_handover,
                                 .context = &schedule};
        if (run_replay(trace, config, &plan, &options, error)) {
            slowest = i ? slowest : schedule.end;
            add_summary_row(experiment, copy_string(ways[i].name), schedule.end)->speedup =
                slowest / schedule.end;
            text_add(&experiment->picture, "  %s\n", ways[i].name);
            draw_schedule(&experiment->picture, &schedule, slowest, &streams);
        }
        free(schedule.pieces.items);
    }
    name_table_free(&streams);
    replay_plan_free(&plan);
    selection_free(&all);
}

const Lab streams_lab = {
    .name = "streams",
    .topic = "Launches, streams and graphs",
    .question = "Four chunks are each copied to the GPU, put through three short kernels and "
                "copied back. How much does it matter how the "
                "host hands over those twenty pieces of work?",
    .explanation = "The host takes microseconds to hand over each piece. If it waits for each, "
                   "that and the GPU's time add up. In a stream it runs "
                   "ahead, but the pieces still go one at a time. Several streams let copies in "
                   "both directions overlap the kernels, until the host "
                   "cannot keep up. A graph is handed over once.",
    .gpus = {"h100"},
    .columns = {TIME_COLUMN, {"speedup", "Speed-up", 2, NULL, speedup_of}},
    .run = run_streams,
};
