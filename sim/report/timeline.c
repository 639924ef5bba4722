#include "sim/report/timeline.h"

#include "sim/base/bits.h"
#include "sim/base/ranges.h"
#include "sim/report/kernel_text.h"
#include "sim/report/power_charts.h"
#include "sim/stats/limiter.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 200, STREAMS = 1, FIRST_SM = 2 }; // the last two are processes

// Each depth of NVTX ranges has its tracks, as if it were the stream of this number plus that.
#define FIRST_RANGE_STREAM (UINT64_MAX - 2 * MOST_OPEN_RANGES)

// Tracks are shown in this order.
typedef enum { GROUP_BLOCKS, GROUP_PIPES, GROUP_COPIES, GROUP_WARPS } Group;
enum { TRACKS_IN_GROUP = 1 << 20 };

typedef struct {
    unsigned process, number;
} Track;

typedef struct {
    TimelineFile *file;
    const KernelResult *result;
    double origin_ns, cycle_ns;
    ARRAY(Cycle) copy_tracks; // when each of the SM's is free
} Sheet;

// Perfetto multiplies by 1,000 and truncates, which would make 1.001 us into 1,000 ns.
static double microseconds(double whole_nanoseconds) {
    return (whole_nanoseconds + 0.1) / 1000;
}

static void put_event(TimelineFile *file, json_t *event) {
    fputs(file->has_events ? ",\n" : "\n", file->out);
    json_dumpf(require_memory(event), file->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    file->has_events = true;
}

static bool is_new(TimelineFile *file, const char *key, unsigned *number) {
    size_t known = file->tracks.names.count;
    *number = name_table_add(&file->tracks, key) + 1;
    return *number > known;
}

// Takes over `name`.
static Track track_named(TimelineFile *file, unsigned process, unsigned order, char *name) {
    Track track = {.process = process};
    char *owner =
        process == STREAMS ? copy_string("Streams") : format_string("SM %u", process - FIRST_SM);
    char *key = format_string("%s/%s", owner, name);
    if (is_new(file, owner, &track.number))
        put_event(file, json_pack("{ss ss si s{ss}}", "ph", "M", "name", "process_name", "pid",
                                  process, "args", "name", owner));
    bool is_first = is_new(file, key, &track.number);
    // Perfetto takes a thread with a process's number for that process's main one.
    track.number += TRACKS_IN_GROUP;
    if (is_first) {
        put_event(file, json_pack("{ss ss si si s{ss}}", "ph", "M", "name", "thread_name", "pid",
                                  process, "tid", track.number, "args", "name", name));
        put_event(file,
                  json_pack("{ss ss si si s{si}}", "ph", "M", "name", "thread_sort_index", "pid",
                            process, "tid", track.number, "args", "sort_index", order));
    }
    free(key);
    free(owner);
    free(name);
    return track;
}

// Perfetto keeps whole nanoseconds, and neighbours that it rounded itself could overlap.
static void put_slice(TimelineFile *file, Track track, const char *category, const char *name,
                      double begin_ns, double end_ns, json_t *arguments) {
    put_event(file, json_pack("{ss ss ss si si sf sf so}", "ph", "X", "cat", category, "name", name,
                              "pid", track.process, "tid", track.number, "ts",
                              microseconds(round(begin_ns)), "dur",
                              microseconds(round(end_ns) - round(begin_ns)), "args", arguments));
}

// A graph's branches and dependent launches overlap within one stream, and so need more tracks.
static Track track_of_stream(TimelineFile *file, uint64_t stream, double begin_ns, double end_ns) {
    bool is_taken[RECENT_SLICES + 1] = {0};
    for (size_t i = 0; i < min_u64(file->slices, RECENT_SLICES); i++) {
        const StreamSlice *other = &file->recent[i];
        is_taken[other->track] |= other->stream == stream &&
                                  round(other->begin_ns) < round(end_ns) &&
                                  round(begin_ns) < round(other->end_ns);
    }
    unsigned track = 0;
    while (is_taken[track])
        track++;
    file->recent[file->slices++ % RECENT_SLICES] = (StreamSlice){stream, track, begin_ns, end_ns};
    uint64_t depth = stream - FIRST_RANGE_STREAM;
    bool is_range = depth < MOST_OPEN_RANGES;
    uint64_t rank = is_range ? depth : MOST_OPEN_RANGES + min_u64(stream, TRACKS_IN_GROUP);
    Text name = {0};
    text_add(&name, "%s %" PRIu64, is_range ? "NVTX level" : "Stream",
             is_range ? depth + 1 : stream);
    if (track)
        text_add(&name, " (%u)", track + 1);
    return track_named(file, STREAMS, (unsigned)rank * RECENT_SLICES + track, name.items);
}

static void close_ranges(TimelineFile *file, size_t kept) {
    while (file->ranges.count > kept) {
        RangeSlice range = file->ranges.items[--file->ranges.count];
        put_slice(file,
                  track_of_stream(file, FIRST_RANGE_STREAM + file->ranges.count, range.begin_ns,
                                  range.end_ns),
                  "range", range.name, range.begin_ns, range.end_ns, json_object());
        free(range.name);
    }
}

// A range is drawn over the kernels that were launched in it, and not over the host's calls.
static void extend_ranges(TimelineFile *file, const KernelResult *result) {
    const char *rest = result->ranges;
    size_t depth = 0;
    for (Range range; ranges_next(&rest, &range); depth++) {
        if (depth < file->ranges.count && file->ranges.items[depth].number != range.number)
            close_ranges(file, depth);
        if (depth == file->ranges.count)
            ARRAY_PUSH(&file->ranges,
                       (RangeSlice){range.number, copy_chars(range.name, (size_t)range.length),
                                    INFINITY, 0});
        RangeSlice *slice = &file->ranges.items[depth];
        slice->begin_ns = fmin(slice->begin_ns, result->begin_ns);
        slice->end_ns = fmax(slice->end_ns, result->end_ns);
    }
    close_ranges(file, depth);
}

// One with no text if it is not known.
static const HotInstruction *instruction_of(const Detail *detail, const SmEvent *event) {
    static const HotInstruction unknown = {.text = ""};
    size_t first = 0;
    for (size_t end = detail->instructions.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (detail->instructions.items[middle].index == event->instruction)
            return &detail->instructions.items[middle];
        if (detail->instructions.items[middle].index < event->instruction)
            first = middle + 1;
        else
            end = middle;
    }
    return &unknown;
}

static Group group_of(const SmEvent *event) {
    return event->kind == EVENT_BLOCK  ? GROUP_BLOCKS
           : event->kind == EVENT_PIPE ? GROUP_PIPES
           : event->kind == EVENT_COPY ? GROUP_COPIES
                                       : GROUP_WARPS;
}

static uint64_t lane_of(const SmEvent *event) {
    return event->kind == EVENT_COPY   ? 0
           : event->kind == EVENT_PIPE ? event->value << 8 | (event->place & 0xff)
                                       : event->place;
}

// By track, and there with a warp before what it does.
static int by_track(const void *a, const void *b) {
    const SmEvent *events[] = {a, b};
    uint64_t keys[2][8];
    for (size_t i = 0; i < 2; i++) {
        const SmEvent *event = events[i];
        memcpy(keys[i],
               (uint64_t[]){event->sm, group_of(event), lane_of(event), event->begin, event->kind,
                            event->end, event->instruction, event->place},
               sizeof keys[i]);
    }
    size_t at = 0;
    while (at + 1 < COUNT_OF(keys[0]) && keys[0][at] == keys[1][at])
        at++;
    return (keys[0][at] > keys[1][at]) - (keys[0][at] < keys[1][at]);
}

// Copies overlap, so each takes the first track that is free.
static uint64_t free_copy_track(Sheet *sheet, const SmEvent *event) {
    size_t lane = 0;
    while (lane < sheet->copy_tracks.count && sheet->copy_tracks.items[lane] > event->begin)
        lane++;
    if (lane == sheet->copy_tracks.count)
        ARRAY_PUSH(&sheet->copy_tracks, 0);
    sheet->copy_tracks.items[lane] = event->end;
    return lane;
}

static Track track_of(Sheet *sheet, const SmEvent *event) {
    static const char *const nouns[] = {"Block place", "", "Asynchronous copy", "Warp place"};
    Group group = group_of(event);
    uint64_t lane = group == GROUP_COPIES ? free_copy_track(sheet, event) : lane_of(event);
    char *name = group != GROUP_PIPES ? format_string("%s %02" PRIu64, nouns[group], lane)
                 : event->place == WHOLE_SM
                     ? format_string("Pipe %s", resource_name((Resource)event->value))
                     : format_string("Pipe %s of sub-core %u",
                                     resource_name((Resource)event->value), event->place);
    return track_named(sheet->file, FIRST_SM + event->sm, group * TRACKS_IN_GROUP + (unsigned)lane,
                       name);
}

static void put_sm_event(Sheet *sheet, const SmEvent *event) {
    static const char *const categories[] = {"block", "warp", "stall", "issue", "pipe", "copy"};
    const KernelResult *result = sheet->result;
    const HotInstruction *instruction = instruction_of(result->detail, event);
    uint64_t warps = result->occupancy.warps_per_block;
    char *name = event->kind == EVENT_BLOCK ? format_string("Block %" PRIu64, event->value)
                 : event->kind == EVENT_WARP
                     ? format_string("Warp %" PRIu64 " of block %" PRIu64, event->value % warps,
                                     event->value / warps)
                 : event->kind == EVENT_STALL ? copy_string(stall_name((Stall)event->value))
                 : event->kind == EVENT_PIPE  ? copy_string(resource_name((Resource)event->value))
                                              : copy_string(instruction->text);
    json_t *arguments = json_pack("{sI sI}", "cycle", (json_int_t)event->begin, "cycles",
                                  (json_int_t)(event->end - event->begin));
    if (event->kind == EVENT_STALL)
        json_object_set_new(arguments, "before", json_string(instruction->text));
    if (event->kind == EVENT_ISSUE) {
        json_object_set_new(arguments, "pc", json_sprintf("0x%04" PRIx64, instruction->pc));
        json_object_set_new(arguments, "lanes", json_sprintf("0x%" PRIx64, event->value));
    }
    if (event->kind == EVENT_COPY && event->value)
        json_object_set_new(arguments, "bytes", json_integer((json_int_t)event->value));
    double ends[] = {(double)event->begin, (double)event->end};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        ends[i] = sheet->origin_ns +
                  fmin(fmax(ends[i], (double)result->early_cycles), (double)result->cycles) *
                      sheet->cycle_ns;
    put_slice(sheet->file, track_of(sheet, event), categories[event->kind], name, ends[0], ends[1],
              arguments);
    free(name);
}

// A pipe that stays busy is one slice, and so is one long wait.
static bool continues(const SmEvent *event, const SmEvent *next) {
    return next->kind == event->kind && next->sm == event->sm && next->place == event->place &&
           next->value == event->value && next->instruction == event->instruction &&
           next->begin <= event->end && (event->kind == EVENT_PIPE || event->kind == EVENT_STALL);
}

static void put_sm_events(Sheet *sheet, const SmEvents *events) {
    SmEvent *sorted =
        memcpy(NEW_ARRAY(SmEvent, events->count), events->items, events->count * sizeof *sorted);
    qsort(sorted, events->count, sizeof *sorted, by_track);
    for (size_t i = 0; i < events->count; i++) {
        SmEvent event = sorted[i];
        if (i && sorted[i - 1].sm != event.sm)
            sheet->copy_tracks.count = 0;
        for (; i + 1 < events->count && continues(&event, &sorted[i + 1]); i++)
            event.end = max_u64(event.end, sorted[i + 1].end);
        put_sm_event(sheet, &event);
    }
    free(sorted);
    free(sheet->copy_tracks.items);
}

void timeline_begin(TimelineFile *file, FILE *out) {
    *file = (TimelineFile){.out = out};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
}

static void put_watts(TimelineFile *file, Track track, double nanoseconds, double watts) {
    put_event(file, json_pack("{ss ss si si sf s{sf}}", "ph", "C", "name", "Power", "pid",
                              track.process, "id", track.number - TRACKS_IN_GROUP, "ts",
                              microseconds(round(nanoseconds)), "args", "W", round(watts)));
}

// Each track of kernels has a counter of its own, so that those that overlap do not mix.
static void put_power(const Sheet *sheet, Track track) {
    const KernelResult *result = sheet->result;
    PowerSteps steps = power_over_time(result);
    double begin = result->begin_ns;
    ARRAY_FOR_EACH(const Point, step, &steps) {
        put_watts(sheet->file, track, begin, step->y);
        begin = fmin(fmax(sheet->origin_ns + step->x, begin), result->end_ns);
    }
    put_watts(sheet->file, track, result->end_ns, 0);
    free(steps.items);
}

void timeline_add_kernel(TimelineFile *file, const KernelResult *result) {
    double begin = result->begin_ns;
    double cycle_ns = 1e9 / result->hertz;
    Sheet sheet = {file, result, begin - (double)result->early_cycles * cycle_ns, cycle_ns, {0}};
    extend_ranges(file, result);
    char *name = short_kernel_name(result->mangled, NAME_WIDTH);
    Track track = track_of_stream(file, result->stream, begin, result->end_ns);
    put_slice(file, track, "kernel", name, begin, result->end_ns,
              json_pack("{sI sI ss}", "id", (json_int_t)result->id, "cycles",
                        (json_int_t)result->cycles, "limiter", find_limiter(result).name));
    free(name);
    if (result->energy.is_known)
        put_power(&sheet, track);
    if (result->detail && result->detail->events.count)
        put_sm_events(&sheet, &result->detail->events);
    file->was_cut |= result->detail && result->detail->events_were_cut;
}

void timeline_add_transfer(TimelineFile *file, const Transfer *transfer) {
    static const char *const names[] = {"Copy to the GPU", "Copy to the host", "Copy on the GPU",
                                        "Fill"};
    put_slice(file, track_of_stream(file, transfer->stream, transfer->begin_ns, transfer->end_ns),
              "transfer", names[transfer->kind], transfer->begin_ns, transfer->end_ns,
              json_pack("{sI}", "bytes", (json_int_t)transfer->bytes));
}

void timeline_end(TimelineFile *file) {
    close_ranges(file, 0);
    fputs("\n]}\n", file->out);
}

void timeline_free(TimelineFile *file) {
    ARRAY_FOR_EACH(const RangeSlice, range, &file->ranges)
        free(range->name);
    free(file->ranges.items);
    name_table_free(&file->tracks);
}
