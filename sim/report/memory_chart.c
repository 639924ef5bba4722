// The memory hierarchy from left to right, with the traffic on each link.
#include "sim/report/kernel_charts.h"

#include "sim/base/sectors.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <math.h>

enum { TOP = BELOW_TITLE + 6, LEVEL_HEIGHT = 128, SHARED_HEIGHT = 78, GAP = 14 };

typedef struct {
    const char *name;
    double hit_percent; // NaN if it is no cache, or was not used
    double busy_percent;
    double read, written; // bytes, on the link to its left
} Level;

static void draw_level(Text *out, Frame frame, Level level) {
    double middle = frame.x + frame.width / 2;
    double y = frame.y + frame.height / 2 - (isnan(level.hit_percent) ? 12 : 24);
    svg_box(out, frame, "#e9f0f8", NULL);
    svg_text(out, (Point){middle, y}, (Pen){ALIGN_MIDDLE, .size = 14, .bold = true}, level.name);
    char *hits = format_string("%s hits", label_percent(level.hit_percent).text);
    char *busy = format_string("%s busy", label_percent(level.busy_percent).text);
    if (!isnan(level.hit_percent))
        svg_text(out, (Point){middle, y += 22}, (Pen){ALIGN_MIDDLE, .size = 12}, hits);
    svg_text(out, (Point){middle, y + 20}, (Pen){ALIGN_MIDDLE, FAINT_INK, .size = 12}, busy);
    svg_box(out, (Frame){frame.x, frame.y + frame.height - 6, frame.width, 6}, RULE, NULL);
    svg_box(out,
            (Frame){frame.x, frame.y + frame.height - 6,
                    frame.width * fmin(level.busy_percent, 100) / 100, 6},
            level.busy_percent >= 60 ? ORANGE : BLUE, NULL);
    free(hits);
    free(busy);
}

// `share` is of the largest traffic. Its label is above a read, and below a write.
static void draw_arrow(Text *out, double from, double to, double y, double share,
                       const char *label) {
    const char *colour = share <= 0 ? RULE : to < from ? BLUE : GREEN;
    double head = to < from ? 9 : -9;
    svg_line(out, (Point){from, y}, (Point){to + head, y}, colour, 1.5 + 6 * share);
    text_add(out, "<path d=\"M%.1f %.1fl%.0f -7v14z\" fill=\"%s\"/>", to, y, head, colour);
    svg_text(out, (Point){(from + to) / 2, y + (to < from ? -16 : 16)},
             (Pen){ALIGN_MIDDLE, .size = 12, .room = fabs(to - from) + 4}, label);
}

static size_t list_levels(const KernelResult *result, Level *levels) {
    const Counters *counters = &result->counters;
    MetricValues values;
    compute_metrics(result, &values);
    uint64_t sectors[2] = {0};
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sectors[kind != ACCESS_LOAD] +=
            counters->global[kind].sectors + counters->local[kind].sectors;
    size_t count = 0;
    levels[count++] = (Level){
        "L1", sectors[0] + sectors[1] ? metric_named(&values, "l1tex__t_sector_hit_rate.pct") : NAN,
        percent_of_elapsed(result, RESOURCE_L1), (double)sectors[0] * SECTOR_BYTES,
        (double)sectors[1] * SECTOR_BYTES};
    levels[count++] = (Level){"L2",
                              metric_named(&values, "lts__t_sectors.sum") > 0
                                  ? metric_named(&values, "lanesim__l2_hit_rate.pct")
                                  : NAN,
                              percent_of_elapsed(result, RESOURCE_L2),
                              (double)counters->sectors_to_sms * SECTOR_BYTES,
                              (double)counters->sectors_from_sms * SECTOR_BYTES};
    if (result->has_llc)
        levels[count++] = (Level){"LLC",
                                  counters->llc_sectors_read
                                      ? metric_named(&values, "lanesim__llc_read_hit_rate.pct")
                                      : NAN,
                                  percent_of_elapsed(result, RESOURCE_LLC),
                                  (double)counters->llc_sectors_read * SECTOR_BYTES,
                                  (double)counters->llc_sectors_written * SECTOR_BYTES};
    levels[count++] = (Level){"DRAM", NAN, percent_of_elapsed(result, RESOURCE_DRAM),
                              (double)counters->dram_sectors_read * SECTOR_BYTES,
                              (double)counters->dram_sectors_written * SECTOR_BYTES};
    return count;
}

static void draw_shared(Text *out, const KernelResult *result, Frame frame, double link) {
    const Counters *counters = &result->counters;
    const SharedAccessCounters *shared = counters->shared;
    uint64_t passes[] = {shared[ACCESS_LOAD].passes, shared[ACCESS_STORE].passes +
                                                         shared[ACCESS_ATOMIC].passes +
                                                         shared[ACCESS_REDUCE].passes};
    double y = frame.y + frame.height / 2;
    draw_level(out, frame,
               (Level){result->is_amd ? "LDS" : "Shared", NAN,
                       .busy_percent = percent_of_elapsed(result, RESOURCE_SHARED)});
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        char *label = format_string("%s passes", label_number((double)passes[i]).text);
        draw_arrow(out, frame.x - (i ? link - 3 : 3), frame.x - (i ? 3 : link - 3),
                   y + (i ? 9 : -9), passes[i] ? 0.3 : 0, label);
        free(label);
    }
    char *lines[] = {format_string("Bulk copies read %s and write %s",
                                   label_bytes((double)counters->bulk_bytes_read).text,
                                   label_bytes((double)counters->bulk_bytes_written).text),
                     format_string("MMAs read %s of operands here",
                                   label_bytes((double)counters->operand_bytes).text)};
    const bool shown[] = {counters->bulk_copies != 0, counters->operand_bytes != 0};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (shown[i])
            svg_text(out, (Point){frame.x + frame.width + 12, y - 9 + 20 * (double)i},
                     (Pen){.colour = FAINT_INK, .size = 12}, lines[i]);
        free(lines[i]);
    }
}

void chart_memory(Text *out, const Config *config, const KernelResult *result) {
    (void)config;
    const Counters *counters = &result->counters;
    if (!result->timed || !(counters->total.sectors || counters->total.passes ||
                            counters->bulk_copies || counters->sectors_to_sms))
        return;
    Level levels[4];
    size_t count = list_levels(result, levels);
    double most = 1;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, fmax(levels[i].read, levels[i].written));
    double first = 40;
    double width = count > 3 ? 70 : 84;
    double link = (CHART_WIDTH - 2 * CHART_MARGIN - first) / (double)count - width;
    double height = LEVEL_HEIGHT + GAP + SHARED_HEIGHT;
    svg_begin(out, "Memory: traffic, hit rates, and time busy with the launch included",
              TOP + height + CHART_MARGIN);
    svg_box(out, (Frame){CHART_MARGIN, TOP, first, height}, INK, NULL);
    svg_text(out, (Point){CHART_MARGIN + first / 2, TOP + height / 2},
             (Pen){ALIGN_MIDDLE, "#fff", 14, true, .upright = true},
             result->is_amd ? "Waves" : "Warps");
    for (size_t i = 0; i < count; i++) {
        double left = CHART_MARGIN + first + (double)i * (link + width);
        double y = TOP + LEVEL_HEIGHT / 2.0;
        draw_arrow(out, left + link - 3, left + 3, y - 12, levels[i].read / most,
                   label_bytes(levels[i].read).text);
        draw_arrow(out, left + 3, left + link - 3, y + 12, levels[i].written / most,
                   label_bytes(levels[i].written).text);
        draw_level(out, (Frame){left + link, TOP, width, LEVEL_HEIGHT}, levels[i]);
    }
    draw_shared(
        out, result,
        (Frame){CHART_MARGIN + first + link, TOP + LEVEL_HEIGHT + GAP, width, SHARED_HEIGHT}, link);
    svg_end(out);
}
