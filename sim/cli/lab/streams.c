// The lab on launches. It puts a trace's commands on the timeline that programs run on.
#include "sim/cli/lab/lab.h"

#include "sim/runtime/timeline.h"

#include <math.h>

typedef enum { WAY_WAITING, WAY_ONE_STREAM, WAY_STREAMS, WAY_GRAPH, WAY_COUNT } Way;

typedef struct {
    Engine engine; // ENGINE_NONE is the host
    Picoseconds begin, end;
    size_t stream;
} Piece;

typedef struct {
    Timeline timeline;
    ARRAY(Stream) streams;
    ARRAY(Piece) pieces;
} Schedule;

static size_t stream_numbered(Schedule *schedule, uint64_t id) {
    size_t index = 0;
    while (index < schedule->streams.count && schedule->streams.items[index].id != id)
        index++;
    if (index == schedule->streams.count)
        ARRAY_PUSH(&schedule->streams,
                   (Stream){.id = id, .kind = id ? STREAM_BLOCKING : STREAM_DEFAULT});
    return index;
}

// The host's memory is taken to be pinned.
static Piece copy_of(const Config *config, const Command *command) {
    Engine engine = command->kind == COMMAND_COPY_TO_DEVICE ? ENGINE_TO_DEVICE
                    : command->kind == COMMAND_COPY_TO_HOST ? ENGINE_TO_HOST
                                                            : ENGINE_COMPUTE;
    uint64_t bandwidth = engine == ENGINE_COMPUTE
                             ? bandwidth_on_device(config, command->kind == COMMAND_FILL)
                             : config->host_link_bandwidth;
    return (Piece){engine, .end = config->host_copy_latency +
                                  time_to_move((double)command->bytes, bandwidth)};
}

static Schedule schedule_of(const Experiment *experiment, Way way) {
    const Config *config = experiment->configs;
    Schedule schedule = {0};
    Timeline *timeline = &schedule.timeline;
    size_t launches = 0;
    ARRAY_FOR_EACH(const Command, command, &experiment->commands) {
        size_t awaited = stream_numbered(
            &schedule, command->kind == COMMAND_WAIT ? command->from : command->stream);
        size_t own = stream_numbered(&schedule, command->stream);
        Stream *stream = &schedule.streams.items[way < WAY_STREAMS ? 0 : own];
        if (command->kind == COMMAND_WAIT) {
            timeline_stream_waits(timeline, stream, schedule.streams.items[awaited].done);
            continue;
        }
        Piece piece = copy_of(config, command);
        if (command->kind == COMMAND_LAUNCH) {
            piece.end = launches < experiment->trials.count
                            ? (Picoseconds)llround(
                                  1000 * experiment->trials.items[launches++].result.nanoseconds)
                            : 0;
            piece.end -= way == WAY_GRAPH ? min_u64(saved_in_graph(config), piece.end) : 0;
        }
        if (way != WAY_GRAPH || !schedule.pieces.count) {
            ARRAY_PUSH(&schedule.pieces, (Piece){ENGINE_NONE, timeline->host,
                                                 timeline->host + config->host_launch_time, own});
            timeline->host += config->host_launch_time;
        }
        Picoseconds end = timeline_add(timeline, stream, piece.engine, piece.end);
        ARRAY_PUSH(&schedule.pieces, (Piece){piece.engine, end - piece.end, end, own});
        if (way == WAY_WAITING)
            timeline_host_waits(timeline, end + config->host_wake_time);
    }
    return schedule;
}

static void draw_schedule(Text *picture, const Schedule *schedule, double longest) {
    static const char *const names[ENGINE_COUNT] = {"host", "kernels", "to GPU", "to host"};
    static const Engine order[] = {ENGINE_NONE, ENGINE_TO_DEVICE, ENGINE_COMPUTE, ENGINE_TO_HOST};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        Strip strip = empty_strip(0, longest);
        ARRAY_FOR_EACH(const Piece, piece, &schedule->pieces) {
            if (piece->engine == order[i])
                strip_mark(&strip, (double)piece->begin, (double)piece->end,
                           (char)('a' + piece->stream % 26));
        }
        text_add(picture, "    %-8s %s\n", names[order[i]], strip.cells);
    }
}

static void draw_streams(Experiment *experiment) {
    static const char *const names[WAY_COUNT] = {"waiting after each", "in one stream",
                                                 "in its own streams", "as one graph"};
    Schedule schedules[WAY_COUNT];
    for (Way way = 0; way < WAY_COUNT; way++)
        schedules[way] = schedule_of(experiment, way);
    while (experiment->trials.count)
        trial_free(&experiment->trials.items[--experiment->trials.count]);
    double slowest = (double)schedules[WAY_WAITING].timeline.all_done;
    text_add(&experiment->picture,
             "What is busy, over time; each letter is one of the program's streams\n");
    for (Way way = 0; way < WAY_COUNT; way++) {
        double time = (double)schedules[way].timeline.all_done;
        add_summary_row(experiment, copy_string(names[way]), time / 1000)->speedup = slowest / time;
        text_add(&experiment->picture, "  %s\n", names[way]);
        draw_schedule(&experiment->picture, &schedules[way], slowest);
        free(schedules[way].streams.items);
        free(schedules[way].pieces.items);
    }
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
    .draw = draw_streams,
};
