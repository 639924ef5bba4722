// Findings on the page.
#include "sim/base/files.h"
#include "sim/config/preset.h"
#include "sim/report/html/run_page.h"
#include "sim/system/replay.h"
#include "tests/report/findings.h"
#include "tests/support/browser.h"
#include "tests/support/kernel.h"

typedef struct {
    RunPage page;
    Totals totals;
} Collected;

static void collect(void *context, const KernelResult *result) {
    Collected *run = context;
    run_page_add_kernel(&run->page, result, totals_add(&run->totals, result));
}

// The list has launches of "first", with PCs from 0 in steps of 16, and then one of "last".
static const char *list_of(unsigned launches) {
    const char *first =
        kernel_text(KERNEL(.warps = {"1 R1 FADD 2 R1 R2 0; 1 R3 FMUL 2 R1 R2 0"}, .name = "first"));
    const char *last = kernel_text(KERNEL(.warps = {"0 NOP 0 0"}, .name = "last"));
    Text list = {0};
    for (unsigned i = 1; i <= launches; i++) {
        write_scratch(
            formatted("%u.traceg", i),
            replaced(i < launches ? first : last, "kernel id = 1", formatted("kernel id = %u", i)));
        text_add(&list, "%u.traceg\n", i);
    }
    return write_scratch("kernelslist.g", keep(list.items));
}

static const char *page_with(Finding finding, unsigned launches, Mode mode) {
    Error error = {0};
    Config config = {0};
    Selection selection = {0};
    ReplayPlan plan = {0};
    Trace *trace = trace_open(list_of(launches), &(TraceOptions){0}, &error);
    REQUIRE(trace && config_load(&config, "h100", &error) &&
            config_finish(&config, "boost", &error) &&
            selection_init(&selection, (SelectionRules){0}, &error) &&
            plan_replay(trace, &config, &selection, &plan, &error));
    Collected run = {.page.sections = open_scratch_file(&error)};
    FILE *out = require_memory(fopen(scratch("page.html"), "we"));
    source_files_read(&run.page.sources.files, write_scratch("tile.cu", "  s[i] = i < n;\n"),
                      &error);
    run_page_begin(&run.page, out, &(RunInfo){.config = &config, .notes = &plan.notes}, "trace");
    ReplayOptions options = {.gpu = {.mode = mode, .threads = 1, .observing.listing = true},
                             .on_result = collect,
                             .context = &run};
    CheckReport report = {0};
    check_report_add(&report, &finding);
    CHECK(run_replay(trace, &config, &plan, &options, &error) &&
          run_page_end(&run.page, &run.totals, &report, &error));
    fclose(out);
    check_report_free(&report);
    run_page_free(&run.page);
    totals_free(&run.totals);
    replay_plan_free(&plan);
    selection_free(&selection);
    config_free(&config);
    trace_close(trace);
    return read_whole(scratch("page.html"), NULL);
}

static Finding race_across_launches(void) {
    Finding race = race_of(thread_at("first", "src/tile.cu", 1), thread_at("last", NULL, 0));
    race.parties[0].launch = 10;
    race.parties[1].launch = 12;
    return race;
}

TEST(a_page_opens_on_its_findings_which_lead_to_their_rows) {
    const char *page = page_with(race_across_launches(), 12, MODE_CYCLE);
    CHECK_CONTAINS(page, "<section data-id=\"findings\">");
    CHECK_CONTAINS(page, "<code>s[i] = i &lt; n;</code>");
    CHECK_CONTAINS(page, "href=\"#k10-f0p0\"");
    CHECK_CONTAINS(page, "href=\"#k12-f0p1\"");
    if (!have_browser())
        return;
    const char *shown = open_in_browser(
        scratch("page.html"), "",
        "const seen = () => document.querySelector('section:not([hidden])').dataset.id;"
        "const follow = link => { location.hash = document.querySelector(link).hash; show(); };"
        "const words = [seen()]; follow('.finding a');"
        "words.push(seen(), document.querySelector('.cited').previousSibling.cells[0].textContent);"
        "follow('.cited a'); words.push(seen());"
        "document.body.dataset.seen = words.join(' ');");
    CHECK_CONTAINS(strstr(shown, "<body"), "data-seen=\"findings k10 0x0010 findings\"");
}

TEST(a_page_without_listings_has_the_finding_and_no_dead_link) {
    const char *page = page_with(race_across_launches(), 2, MODE_FUNCTIONAL);
    CHECK_CONTAINS(page, "at src/tile.cu:1, PC 0x0010 (STS [R1], R2), in first");
    CHECK(!strstr(page, "-f0p"));
}

TEST(the_words_of_a_finding_stay_text) {
    char markup[] = "</script><img>";
    Finding race = race_of(thread_at("last", markup, 0), thread_at(markup, markup, 1));
    race.advice = race.parties[0].action = race.parties[1].instruction = markup;
    const char *page = page_with(race, 1, MODE_CYCLE);
    CHECK_EQUAL(occurrences(page, "<img"), 0);
    CHECK_EQUAL(occurrences(page, "&lt;img"), 6);
}
