#include "sim/report/html/run_page.h"

#include "isa/arch.h"
#include "sim/base/demangle.h"
#include "sim/report/html/findings.h"
#include "sim/report/html/page.h"
#include "sim/report/html/section.h"
#include "sim/report/kernel_text.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/limiter.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    KERNELS_AT_ONCE = 8, // that are there without the script
    MOST_TOTALS = 300,
    SECTION_BYTES = 8 << 20, // of them all
};

void run_page_begin(RunPage *page, FILE *out, const RunInfo *run, const char *subject) {
    const Config *config = page->config = run->config;
    Text text = {0};
    Text about = {0};
    text_add(&about, "on %s: %s, %" PRIu64 " %s at %.6g MHz", config->name,
             config->description ? config->description : "a custom GPU", config->sm_count,
             isa_of(config->gpu_arch) == ISA_AMDGPU ? "CUs" : "SMs",
             (double)config->core_clock / 1e6);
    for (KeyId key = 0; key < config_key_count(config); key++) {
        bool names_plugin =
            config_key(config, key).type.kind == VALUE_POLICY && config_policy(config, key).file;
        if (!names_plugin && !starts_with(config->provenance[key].place, "--set"))
            continue;
        text_add(&about, ", %s=", config_key(config, key).name);
        config_format(config, key, config_value(config, key), &about);
    }
    if (config->seed)
        text_add(&about, ", seed %" PRIu64, config->seed);
    page_begin(&text, subject, text_string(&about));
    ARRAY_FOR_EACH(char *const, note, run->notes)
        add_element(&text, "p class=\"about\"", "Notice: %s", *note);
    write_text(page->out = out, &text);
    text_free(&about);
}

// The list has a name without its template's arguments, which can fill a screen.
static char *link_to(const KernelResult *result, uint64_t launch) {
    char *name = demangle_short(result->mangled);
    Text link = {0};
    text_add(&link, "<a href=\"#k%" PRIu64 "\" title=\"", launch);
    add_escaped(&link, name);
    text_add(&link, "\">");
    free(name);
    name = unscoped_kernel_name(result->mangled);
    add_element(&link, "b", "%" PRIu64 " %.*s", result->id,
                (int)(*name ? 1 + strcspn(name + 1, "<") : 0), name);
    if (is_given_a_time(result))
        add_element(&link, "span", "%s, %s", label_time(result->nanoseconds).text,
                    limiter_word(result->is_amd, find_limiter(result).name));
    free(name);
    return link.items;
}

void run_page_add_kernel(RunPage *page, const KernelResult *result, const KernelTotal *total) {
    uint64_t launch = ++page->launches;
    long offset = ftell(page->sections);
    if (total->number == page->longest.count)
        ARRAY_PUSH(&page->longest, page->entries.count);
    else if (result->nanoseconds >
             page->entries.items[page->longest.items[total->number]].nanoseconds)
        page->longest.items[total->number] = page->entries.count;
    else if (offset >= SECTION_BYTES)
        return;
    Text section = {0};
    add_section(&section, page->config, result, &page->sources, launch);
    ARRAY_PUSH(&page->entries, (PageEntry){launch, offset, section.count, link_to(result, launch),
                                           result->nanoseconds, false, result->id, total->number});
    write_text(page->sections, &section);
}

static PageEntry *longest_of(const RunPage *page, const KernelTotal *total) {
    return &page->entries.items[page->longest.items[total->number]];
}

// Each kernel's longest launch comes first, and then the earliest. Returns how many are kept.
static size_t choose_entries(RunPage *page, const KernelTotal *sorted) {
    size_t kernels = page->longest.count;
    size_t bytes = 0;
    size_t kept = 0;
    for (size_t i = 0; i < kernels + page->entries.count; i++) {
        PageEntry *entry =
            i < kernels ? longest_of(page, &sorted[i]) : &page->entries.items[i - kernels];
        size_t own = entry->bytes + strlen(entry->link);
        if (entry->is_kept || (kept && bytes + own > SECTION_BYTES))
            continue;
        entry->is_kept = true;
        bytes += own;
        kept++;
    }
    return kept;
}

static void add_total(Text *out, const RunPage *page, const Totals *totals,
                      const KernelTotal *total, const char *name) {
    const PageEntry *longest = longest_of(page, total);
    double share = 100 * share_of_time(totals, total->nanoseconds);
    text_add(out, "\n<tr>");
    if (total->limiter) {
        text_add(out, "<td><b>%.1f%%</b><td class=\"share\"><i style=\"width:%.1f%%\"></i>", share,
                 share);
        add_sorted_cell(out, total->nanoseconds, label_time(total->nanoseconds).text);
    } else {
        text_add(out, "<td>-<td><td>-");
    }
    add_sorted_cell(out, (double)total->launches, label_count(total->launches).text);
    add_element(out, "td class=\"left\"", "%s",
                total->limiter
                    ? limiter_word(isa_of(page->config->gpu_arch) == ISA_AMDGPU, total->limiter)
                    : "-");
    text_add(out, "<td class=\"name\">");
    if (longest->is_kept)
        text_add(out, "<a href=\"#k%" PRIu64 "\">", longest->launch);
    add_escaped(out, name);
    text_add(out, "%s", longest->is_kept ? "</a>" : "");
    add_whole_name(out, total->mangled);
}

static void add_ranges(Text *out, const Totals *totals, const Notes *names) {
    RangeList ranges = list_ranges(&totals->by_range, MOST_TOTALS);
    if (ranges.count)
        text_add(out,
                 "<h3>By NVTX range</h3><div class=\"table\"><table class=\"sorts\"><tr><th>Time"
                 "<th>Launches<th class=\"left\">Range<th class=\"left\">Its costliest kernel");
    ARRAY_FOR_EACH(const RangeTotal *const, entry, &ranges) {
        const RangeTotal *range = *entry;
        text_add(out, "\n<tr>");
        add_sorted_cell(out, range->nanoseconds,
                        totals->nanoseconds > 0 ? label_time(range->nanoseconds).text : "-");
        add_sorted_cell(out, (double)range->launches, label_count(range->launches).text);
        add_element(out, "td class=\"name\"", "%s", range->path);
        add_element(out, "td class=\"name\"", "%s",
                    names->items[costliest_in(&totals->by_range, range)->kernel]);
    }
    text_add(out, "%s", ranges.count ? "</table></div>" : "");
    free(ranges.items);
}

static void add_overview(Text *out, const RunPage *page, const Totals *totals,
                         const KernelTotal *sorted, size_t kept) {
    size_t count = totals->kernels.count;
    text_add(out,
             "<section data-id=\"all\"><h2>Where the time goes</h2><p class=\"about\">%s launches "
             "of %s kernel%s",
             label_count(totals->launches).text, label_count(count).text, plural(count));
    if (totals->nanoseconds > 0)
        text_add(out, " take %s", label_time(totals->nanoseconds).text);
    text_add(out, ". A name leads to its longest launch.");
    if (kept < totals->launches)
        text_add(out,
                 " This page has room for %s launches: the longest of the costliest kernels, and "
                 "then the earliest. "
                 "--kernel and --launch-skip choose others, and --json has the metrics of all.",
                 label_count(kept).text);
    if (count > MOST_TOTALS)
        text_add(out, " The table has the %d costliest kernels.", MOST_TOTALS);
    text_add(out,
             "</p><div class=\"table\"><table class=\"sorts\"><tr><th>Share<th><th>Time<th>Launches"
             "<th class=\"left\">Limited by<th class=\"left\">Kernel");
    Notes names = names_of_kernels(totals, LONGEST_HEADING);
    for (size_t i = 0; i < count && i < MOST_TOTALS; i++)
        add_total(out, page, totals, &sorted[i], names.items[sorted[i].number]);
    text_add(out, "</table></div>");
    add_ranges(out, totals, &names);
    text_add(out, "</section>\n");
    notes_free(&names);
}

static bool read_section(const RunPage *page, const PageEntry *entry, Text *section) {
    char *bytes = ARRAY_RESERVE(section, entry->bytes + 1);
    bool is_whole = fseek(page->sections, entry->offset, SEEK_SET) == 0 &&
                    fread(bytes, entry->bytes, 1, page->sections) == 1;
    section->count = is_whole ? entry->bytes : 0;
    bytes[section->count] = '\0';
    return is_whole;
}

// A finding may name an earlier launch, or be dropped for a later one that explains it. So the
// listings are marked last of all, as the sections are copied to `out`.
static bool copy_sections(Text *out, const RunPage *page, const Totals *totals,
                          PageFindings *findings) {
    bool is_whole = fflush(page->sections) == 0 && !ferror(page->sections);
    size_t copied = 0;
    Text section = {0};
    ARRAY_FOR_EACH(const PageEntry, entry, &page->entries) {
        if (!entry->is_kept)
            continue;
        bool waits = copied++ >= KERNELS_AT_ONCE;
        is_whole = is_whole && read_section(page, entry, &section);
        mark_findings(
            findings, &section,
            (MarkedLaunch){totals->kernels.items[entry->kernel].mangled, entry->id, entry->launch});
        if (waits)
            text_add(out, "<script type=\"text/html\" id=\"text-k%" PRIu64 "\">", entry->launch);
        text_add(out, "%s%s\n", text_string(&section), waits ? "</script>" : "");
    }
    text_free(&section);
    return is_whole;
}

static void add_list(Text *out, const RunPage *page, size_t kept, const CheckReport *check) {
    double longest = 1e-9;
    ARRAY_FOR_EACH(const PageEntry, entry, &page->entries)
        longest = fmax(longest, entry->nanoseconds);
    text_add(out,
             "<nav><input type=\"search\" placeholder=\"Filter %zu launches\" "
             "aria-label=\"Filter\">\n",
             kept);
    if (check)
        add_findings_link(out, check);
    text_add(out, "<a href=\"#all\"><b>Where the time goes</b></a>\n");
    ARRAY_FOR_EACH(const PageEntry, entry, &page->entries) {
        if (entry->is_kept)
            text_add(out, "%s<i style=\"width:%.0f%%\"></i></a>\n", entry->link,
                     100 * entry->nanoseconds / longest);
    }
    text_add(out, "</nav>\n");
}

bool run_page_end(RunPage *page, const Totals *totals, const CheckReport *check, Error *error) {
    KernelTotal *sorted = costliest_first(totals);
    size_t kept = choose_entries(page, sorted);
    const CheckReport nothing = {0};
    PageFindings findings =
        page_findings_begin(check ? check : &nothing, isa_of(page->config->gpu_arch) == ISA_AMDGPU);
    Text sections = {0};
    if (!copy_sections(&sections, page, totals, &findings))
        error_set(error, in_file("--html"), "cannot write a scratch file: %s", strerror(errno));
    Text out = {0};
    if (check)
        add_findings_section(&out, &findings, &page->sources);
    page_findings_free(&findings);
    if (page->launches > 1)
        add_overview(&out, page, totals, sorted, kept);
    free(sorted);
    write_text(page->out, &out);
    write_text(page->out, &sections);
    text_add(&out, "%s</main>\n", page->launches ? "" : "<p>No kernel was launched.</p>");
    if (page->launches > 1)
        add_list(&out, page, kept, check);
    page_end(&out);
    write_text(page->out, &out);
    return !failed(error);
}

void run_page_free(RunPage *page) {
    ARRAY_FOR_EACH(const PageEntry, entry, &page->entries)
        free(entry->link);
    free(page->entries.items);
    free(page->longest.items);
    if (page->sections)
        fclose(page->sections);
    source_files_free(&page->sources.files);
}
