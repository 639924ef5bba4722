// A sweep's page: the best point and why it is, the figures, and tables of points and kernels.
#include "sim/study/pass.h"

#include "isa/arch.h"
#include "sim/base/files.h"
#include "sim/report/difference.h"
#include "sim/report/html/page.h"
#include "sim/report/html/section.h"
#include "sim/report/vocabulary.h"

#include <math.h>

enum { MOST_ROWS = 2000 };

typedef struct {
    const Pass *pass;
    size_t *ranked, count; // the points that have every result
    Text text;
} Page;

static const StudyPoint *point_at(const Page *page, size_t point) {
    return &page->pass->study->points.items[point];
}

static const char *limiter_at(const Page *page, size_t point, const char *name) {
    return limiter_word(isa_of(point_at(page, point)->arch) == ISA_AMDGPU, name);
}

// By the launch that changes most, in the workload that gains most.
static void add_reason(Page *page, size_t point) {
    const Pass *pass = page->pass;
    size_t most = 0;
    for (size_t workload = 0; workload < pass->study->workloads.count; workload++)
        most = speedup_on(pass, point, workload) > speedup_on(pass, point, most) ? workload : most;
    char *paths[] = {
        task_file(pass, task_at(pass, point_at(page, point)->baseline, most), "results", ".json"),
        task_file(pass, task_at(pass, point, most), "results", ".json")};
    Difference difference;
    Error unpaired = {0};
    add_element(&page->text, "span", "%s gains most: %.2f times. ",
                base_name(pass->study->workloads.items[most].name), speedup_on(pass, point, most));
    if (difference_read(&difference, (const char *const *)paths, &unpaired)) {
        const LaunchPair *largest = largest_difference(&difference);
        json_t *pair = describe_pair(&difference, largest);
        char *name = kernel_heading(difference.words.names.items[largest->sides[0]->name]);
        add_element(&page->text, "span",
                    "In its kernel %s, with the baseline as A and this point as B: %s", name,
                    string_of(json_object_get(pair, "explanation")));
        free(name);
        json_decref(pair);
    }
    difference_free(&difference);
    error_free(&unpaired);
    free(paths[0]);
    free(paths[1]);
}

static void add_verdict(Page *page, size_t best) {
    size_t baseline = point_at(page, best)->baseline;
    double speedup = mean_speedup(page->pass, best);
    text_add(&page->text, "<div>");
    if (isnan(speedup)) {
        add_element(&page->text, "b", "Best point: %s", point_at(page, best)->name);
        add_element(&page->text, "span", "The baseline, %s, has no result.",
                    point_at(page, baseline)->name);
    } else if (speedup <= 1) {
        add_element(&page->text, "b", "Best point: %s, the baseline",
                    point_at(page, baseline)->name);
        add_element(&page->text, "span", "No point is faster.");
    } else {
        add_element(&page->text, "b", "Best point: %s, with a speed-up of %.3f",
                    point_at(page, best)->name, speedup);
        add_element(&page->text, "span", "That is the geometric mean over the baseline, %s. ",
                    point_at(page, baseline)->name);
        Spread spread = spread_of_speedups(page->pass, best, EVERY_WORKLOAD);
        if (page->pass->study->seeds > 1)
            add_element(&page->text, "span", "Over the seeds it is from %.3f to %.3f%s. ",
                        spread.least, spread.most, spread.least <= 1 ? ", so it may be noise" : "");
        add_reason(page, best);
    }
    text_add(&page->text, "</div>");
}

// One for each baseline.
static void add_verdicts(Page *page) {
    bool *is_done = NEW_ARRAY(bool, page->pass->study->points.count);
    text_add(&page->text, "<div class=\"insights\">");
    for (size_t i = 0; i < page->count; i++) {
        size_t baseline = point_at(page, page->ranked[i])->baseline;
        if (!is_done[baseline])
            add_verdict(page, page->ranked[i]);
        is_done[baseline] = true;
    }
    text_add(&page->text, "</div>\n");
    free(is_done);
}

static void add_notices_to_page(Page *page) {
    enum { SHOWN_OPEN = 4 };
    Notes notices = notices_of(page->pass);
    if (notices.count)
        text_add(&page->text, "<details%s><summary>%zu notice%s from the runs</summary>",
                 notices.count <= SHOWN_OPEN ? " open" : "", notices.count, plural(notices.count));
    ARRAY_FOR_EACH(char *const, notice, &notices)
        add_element(&page->text, "p class=\"about\"", "%s", *notice);
    text_add(&page->text, "%s", notices.count ? "</details>\n" : "");
    notes_free(&notices);
}

static Label label_speedup(double speedup) {
    Label label = {"-"};
    if (isfinite(speedup))
        snprintf(label.text, sizeof label.text, "%.3f", speedup);
    return label;
}

static void add_point_row(Page *page, size_t index) {
    const StudyPoint *point = point_at(page, index);
    text_add(&page->text, "\n<tr>");
    add_element(&page->text, "td class=\"name\"", "%s%s", point->name,
                point->baseline == index ? " (the baseline)" : "");
    add_element(&page->text, "td", "%s", label_speedup(mean_speedup(page->pass, index)).text);
    for (Measure measure = COST_IN_ENERGY; measure <= COST_IN_ENERGY_DELAY; measure++)
        add_element(&page->text, "td", "%s",
                    label_speedup(relative_cost(page->pass, index, EVERY_WORKLOAD, measure)).text);
    for (size_t workload = 0; workload < page->pass->study->workloads.count; workload++) {
        const Task *task = task_at(page->pass, index, workload);
        if (!task || !task->is_done) {
            add_element(&page->text, "td class=\"bad\"", "failed");
            continue;
        }
        text_add(&page->text, "<td>%s ",
                 label_speedup(speedup_on(page->pass, index, workload)).text);
        add_element(&page->text, "span", "%s, %s", label_time(task->nanoseconds).text,
                    limiter_at(page, index, task->limiter));
    }
}

static void add_points(Page *page) {
    const Study *study = page->pass->study;
    bool *is_ranked = NEW_ARRAY(bool, study->points.count);
    size_t rows = 0;
    add_element(&page->text, "h3", "Points in the mode %s, from the fastest down",
                mode_name(page->pass->mode));
    add_element(&page->text, "p class=\"about\"",
                "Energy and energy-delay are relative to the baseline's. Each workload has its "
                "speed-up, its time and the limiter of its longest launch. A "
                "heading sorts the table.");
    text_add(&page->text,
             "<div class=\"table\"><table class=\"sorts\"><tr><th class=\"left\">Point<th>Speed-up"
             "<th>Energy<th>Energy-delay");
    ARRAY_FOR_EACH(const Workload, workload, &study->workloads)
        add_element(&page->text, "th", "%s", base_name(workload->name));
    for (size_t i = 0; i < page->count; i++) {
        is_ranked[page->ranked[i]] = true;
        if (rows++ < MOST_ROWS)
            add_point_row(page, page->ranked[i]);
    }
    for (size_t i = 0; i < study->points.count; i++) {
        if (!is_ranked[i] && (point_at(page, i)->failure || task_at(page->pass, i, 0)) &&
            rows++ < MOST_ROWS)
            add_point_row(page, i);
    }
    text_add(&page->text, "</table></div>\n");
    if (rows > MOST_ROWS)
        add_element(&page->text, "p class=\"about\"", "points.csv has the other %zu.",
                    rows - MOST_ROWS);
    free(is_ranked);
}

// A kernel's launches in one run.
typedef struct {
    uint64_t launches;
    double nanoseconds;
    KernelTime longest;
} Sum;

// By the number of the kernel's name; newly allocated.
static Sum *sums_of(const Pass *pass, const Task *task) {
    Sum *sums = NEW_ARRAY(Sum, pass->words.names.count);
    for (size_t i = 0; task && i < task->kernels.count; i++) {
        const KernelTime *time = &task->kernels.items[i];
        Sum *sum = &sums[time->name];
        if (!sum->launches++ || time->nanoseconds > sum->longest.nanoseconds)
            sum->longest = *time;
        sum->nanoseconds += time->nanoseconds;
    }
    return sums;
}

// Returns how many it adds.
static size_t add_kernel_rows(Page *page, size_t point, size_t workload) {
    const Pass *pass = page->pass;
    char *const *words = pass->words.names.items;
    Sum *sums = sums_of(pass, task_at(pass, point, workload));
    Sum *before = sums_of(pass, task_at(pass, point_at(page, point)->baseline, workload));
    size_t rows = 0;
    for (size_t i = 0; i < pass->words.names.count; i++) {
        if (!sums[i].launches)
            continue;
        char *name = kernel_heading(words[i]);
        text_add(&page->text, "\n<tr>");
        add_element(&page->text, "td class=\"name\"", "%s", point_at(page, point)->name);
        add_element(&page->text, "td class=\"left\"", "%s",
                    base_name(pass->study->workloads.items[workload].name));
        add_element(&page->text, "td class=\"name\"", "%s", name);
        add_element(
            &page->text, "td", "%s",
            label_speedup(before[i].launches ? before[i].nanoseconds / sums[i].nanoseconds : NAN)
                .text);
        add_sorted_cell(&page->text, sums[i].nanoseconds, label_time(sums[i].nanoseconds).text);
        add_element(&page->text, "td class=\"left\"", "%s",
                    limiter_at(page, point, words[sums[i].longest.limiter]));
        free(name);
        rows++;
    }
    free(sums);
    free(before);
    return rows;
}

static void add_kernels(Page *page) {
    size_t points = 0;
    text_add(
        &page->text,
        "<h3>Kernels</h3><div class=\"table\"><table class=\"sorts\"><tr><th class=\"left\">Point"
        "<th class=\"left\">Workload<th class=\"left\">Kernel<th>Speed-up<th>Time<th "
        "class=\"left\">Limited by");
    for (size_t rows = 0; points < page->count && rows < MOST_ROWS; points++) {
        for (size_t workload = 0; workload < page->pass->study->workloads.count; workload++)
            rows += add_kernel_rows(page, page->ranked[points], workload);
    }
    text_add(&page->text, "</table></div>\n");
    if (points < page->count)
        add_element(&page->text, "p class=\"about\"",
                    "These are of the %zu fastest points; results.csv has every launch.", points);
}

void write_study_page(const Pass *drawn, const Pass *last, const char *also, Error *error) {
    const Study *study = drawn->study;
    Page page = {.pass = last};
    page.ranked = fastest_first(last, &page.count);
    char *about = format_string("%zu point%s and %zu workload%s", study->points.count,
                                plural(study->points.count), study->workloads.count,
                                plural(study->workloads.count));
    char *path = format_string("%s/report.html", study->folder);
    page_begin(&page.text, base_name(study->path), about);
    add_verdicts(&page);
    add_notices_to_page(&page);
    add_study_figures(&page.text, drawn, last, error);
    add_points(&page);
    add_kernels(&page);
    text_add(&page.text, "</main>\n");
    page_end(&page.text);
    if (publish_text(page.text.items, path, error) && also)
        publish_text(page.text.items, also, error);
    text_free(&page.text);
    free(page.ranked);
    free(path);
    free(about);
}
