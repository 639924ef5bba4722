// --html, as a browser sees it.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"
#include "tests/support/browser.h"
#include "tests/support/capture.h"
#include "tests/support/kernel.h"

#define PAGE_OF(...)                                                                               \
    (CHECK_EQUAL(LANESIM("run", __VA_ARGS__, "--html", scratch("page.html")).status, 0),           \
     read_whole(scratch("page.html"), NULL))

static void check_stands_alone(const char *page) {
    static const char *const references[] = {"src=",   "stylesheet", "@import", "url(", "href=\"h",
                                             "fetch(", "nan",        "inf%",    "\"inf"};
    for (size_t i = 0; i < COUNT_OF(references); i++)
        CHECK_STRING(strstr(page, references[i]) ? references[i] : "", "");
}

TEST(a_report_has_every_view_and_needs_no_other_file) {
    static const char *const views[] = {"Share of peak", "Stall stack", "Occupancy", "Memory",
                                        "Activity over time", "Divergence", "All metrics",
                                        // A finding, and the source line that it is about.
                                        "ank conflicts", "= tile[x][y + row];"};
    CHECK_CONTAINS(PAGE_OF("traces/saxpy"), "Roofline");
    const char *page = PAGE_OF("traces/transpose.lst", "--kernel=tiled");
    check_stands_alone(page);
    CHECK(!strstr(page, "Roofline")); // it has no floating-point work
    if (!have_browser())
        return;
    const char *shown = open_in_browser(scratch("page.html"), "", NULL);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        CHECK_CONTAINS(shown, views[i]);
}

TEST(every_mode_and_vendor_has_a_report) {
    static const char *const options[] = {"--mode=analytic", "--mode=both", "--mode=functional",
                                          "--sample"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *page = PAGE_OF("traces/gemm_mfma.lst", options[i]);
        check_stands_alone(page);
        CHECK_EQUAL(occurrences(page, "Analytical model: ") != 0, i < 2);
        CHECK_EQUAL(occurrences(page, "Stall stack") != 0, i % 2);
    }
    const char *page = PAGE_OF(CAPTURE(.waves = {"4* v_add_f32_e32 v0, v0, v0"}), "--gpu=mi300x");
    check_stands_alone(page);
    CHECK_CONTAINS(page, "v_add_f32_e32");
}

TEST(observing_a_run_does_not_change_it) {
    static const char *const traces[] = {"traces/gemm_wgmma.lst", "traces/mandelbrot.lst",
                                         "traces/wave_sum.lst"};
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        CHECK(same_results(RESULT_OF(traces[i]),
                           RESULT_OF(traces[i], "--html", scratch("page.html"), "--timeline",
                                     scratch("timeline.json"), "--timeline-sms=0:7")));
    const char *alone = PAGE_OF("traces/mandelbrot.lst", "--threads=1");
    CHECK_STRING(PAGE_OF("traces/mandelbrot.lst", "--threads=2"), alone);
}

TEST(of_a_thousand_kernels_only_the_chosen_one_is_built_and_names_stay_text) {
    const char *hostile = "</script><img/src=x/onerror=console.log(1)><!--\"'&amp;";
    Text list = {0};
    write_scratch("plain.traceg", kernel_text(KERNEL(.warps = {"20* 1 R1 FADD 2 R1 R2 0"})));
    write_scratch("odd.traceg", kernel_text(KERNEL(.warps = {"0 NOP 0 0"}, .name = hostile)));
    write_scratch("long.traceg",
                  kernel_text(KERNEL(.warps = {"300* 1 R1 FADD 2 R1 R2 0"}, .name = hostile)));
    for (int i = 1; i <= 1000; i++)
        text_add(&list, "%s.traceg\n", i == 1 ? "odd" : i == 900 ? "long" : "plain");
    const char *page = PAGE_OF(write_scratch("kernelslist.g", keep(list.items)));
    CHECK(strlen(page) < 10000000);
    CHECK_CONTAINS(page, "1,000 launches of 2 kernels");
    CHECK_CONTAINS(page, "This page has room for");
    if (!have_browser())
        return;
    const char *shown = open_in_browser(
        scratch("page.html"), "#k900",
        "const all = selector => [...document.querySelectorAll(selector)];"
        "const shown = all('section:not([hidden]) h2').map(heading => heading.textContent);"
        "const search = document.querySelector('nav input');"
        "search.value = 'IMG'; search.dispatchEvent(new Event('input', {bubbles: true}));"
        "document.body.textContent = [all('section').length, all('img').length,"
        "  all('nav a:not([hidden])').length, shown.length, encodeURI(shown[0])].join(' ');");
    CHECK_CONTAINS(
        strstr(shown, "<body"),
        ">10 0 3 1 %3C/script%3E%3Cimg/src=x/onerror=console.log(1)%3E%3C!--%22'&amp;amp;");
}

TEST(a_chart_is_saved_as_a_picture_that_stands_alone) {
    CHECK_CONTAINS(PAGE_OF("traces/saxpy"), "<svg xmlns=");
    if (!have_browser())
        return;
    const char *shown = open_in_browser(
        scratch("page.html"), "",
        "let saved = []; window.Blob = function(parts) { saved.push(parts[0]); }; "
        "URL.createObjectURL = () => '#';"
        "let name; HTMLAnchorElement.prototype.click = function() { name = this.download; };"
        "document.querySelector('.save').click();"
        "const picture = new DOMParser().parseFromString(saved[0], 'image/svg+xml');"
        "document.body.textContent = [picture.documentElement.namespaceURI, "
        "picture.querySelectorAll('parsererror').length, "
        "picture.documentElement.getAttribute('width'), name, picture.title].join(' ');");
    CHECK_CONTAINS(strstr(shown, "<body"), "http://www.w3.org/2000/svg 0 600 stall-stack-");
    CHECK_CONTAINS(strstr(shown, "<body"), "-saxpy-k1-1.svg saxpy: Stall stack");
}

TEST(a_programs_report_has_its_source_beside_the_listing) {
    if (!have_cuda_tools())
        return;
    const char *source = write_scratch(
        "odd.cu", "__global__ void halve(float *x) {\n  if (threadIdx.x & 1) for (int i = 0; i < "
                  "threadIdx.x; i++) x[i] = x[i] < 1 ? 0 : x[i] / 2;\n}\n"
                  "int main() { float *x; cudaMalloc(&x, 400); halve<<<1, 32>>>(x); return "
                  "cudaDeviceSynchronize(); }\n");
    CHECK_EQUAL(LANESIM("exec", "--html", scratch("page.html"), "--", source).status, 0);
    const char *page = read_whole(scratch("page.html"), NULL);
    check_stands_alone(page);
    CHECK_CONTAINS(page, "x[i] = x[i] &lt; 1");
    CHECK_CONTAINS(page, "Activity over time");
    CHECK_CONTAINS(page, "<td>line 2<td");
}

TEST(a_finding_cites_and_links_to_the_instruction_that_has_its_stall) {
    // The barrier holds warps longest, but most of their time is in the many dependent sums.
    const char *trace = write_scratch(
        "two.traceg",
        kernel_text(
            KERNEL(.warps = {
                       "40* 1 R2 DADD 2 R2 R4 0; 1 R8 MUFU.SIN 1 R2 0; 1 R8 FADD 2 R8 R8 0"})));
    json_t *result = RESULT_OF(trace, "--gpu=tests/data/plain.cfg", "--set=sm.sfu_latency=60");
    CHECK_CONTAINS(
        string_in(json_array_get(json_object_get(kernel_at(result, 0), "hot_instructions"), 0),
                  "text"),
        "FADD");
    json_decref(result);
    const char *page = PAGE_OF(trace, "--gpu=tests/data/plain.cfg", "--set=sm.sfu_latency=60");
    const char *link = strstr(page, "most of all at PC ");
    REQUIRE(link && strstr(link, "href=\"#"));
    const char *pc = formatted("%.6s", link + strlen("most of all at PC "));
    link = strstr(link, "href=\"#") + strlen("href=\"#");
    CHECK_CONTAINS(page, formatted("<tr id=\"%.*s\"><td class=\"pc\">%s<td class=\"code\">DADD",
                                   (int)strcspn(link, "\""), link, pc));
}

TEST(an_amd_report_has_amds_words_and_flags_no_wide_access_that_is_free_of_conflicts) {
    static const char *const others[] = {"warp",         "Warp",      " SM",       "block",
                                         "hared memory", "registers", "ensor core"};
    const char *page = PAGE_OF("traces/gemm_mfma.lst");
    const char *own =
        formatted("%.*s%s", (int)(strstr(page, "<h3>Listing") - strstr(page, "<body")),
                  strstr(page, "<body"), LANESIM("run", "traces/gemm_mfma.lst").out);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK_STRING(strstr(own, others[i]) ? others[i] : "", "");
    CHECK_CONTAINS(own, "workgroups of");
    CHECK_CONTAINS(own, "VGPRs");
    size_t flagged[2] = {0};
    for (const char *row = page; (row = strstr(row + 1, "class=\"code\">ds_"));)
        flagged[starts_with(strchr(row, '>'), ">ds_write")] +=
            occurrences(formatted("%.*s", (int)strcspn(row, "\n"), row), "class=\"bad\"");
    CHECK_CONTAINS(page, ">ds_read2_b64");
    CHECK_EQUAL(flagged[0], 0);
    CHECK_EQUAL(flagged[1], 4); // its writes do conflict
}

TEST(nothing_is_clipped_in_a_wide_font) {
    CHECK(!strstr(PAGE_OF("traces/gemm_mfma.lst", "--mode=both"), "...<"));
    if (!have_browser())
        return;
    const char *shown = open_in_browser(
        scratch("page.html"), "",
        "document.head.insertAdjacentHTML('beforeend', '<style>* { font-family: monospace "
        "!important; }</style>');"
        "const all = selector => [...document.querySelectorAll(selector)];"
        "const outside = all('svg text').filter(text => { const a = text.getBoundingClientRect(), "
        "b = text.closest('svg').getBoundingClientRect();"
        "  return a.left < b.left || a.right > b.right || a.top < b.top || a.bottom > b.bottom; });"
        "const cut = all('td, h2, .tiles b').filter(cell => cell.scrollWidth > cell.clientWidth + "
        "1);"
        "document.body.textContent = [all('svg text').length > 50, outside.length, "
        "cut.length].join(' ');");
    CHECK_CONTAINS(strstr(shown, "<body"), ">true 0 0");
}

TEST(a_reload_keeps_the_filter_and_the_place) {
    CHECK_CONTAINS(PAGE_OF("traces/reduction.lst"), "Filter 3 launches");
    if (!have_browser())
        return;
    const char *shown = open_in_browser(
        scratch("page.html"), "#k2",
        "const search = document.querySelector('nav input');"
        "if (performance.getEntriesByType('navigation')[0].type !== 'reload') {"
        "  search.value = 'no such name'; scrollTo(0, 300); location.reload(); }"
        "else addEventListener('load', () => document.body.textContent = [search.value, scrollY,"
        "  document.querySelectorAll('nav a:not([hidden])').length,"
        "  document.querySelector('section:not([hidden])').dataset.id].join(' '));");
    CHECK_CONTAINS(strstr(shown, "<body"), ">no such name 300 1 k2");
}

TEST(a_finding_also_gives_the_share_that_the_chart_has) {
    const char *page = PAGE_OF("traces/gemm_mfma.lst");
    json_t *result = RESULT_OF("traces/gemm_mfma.lst");
    const json_t *busy = json_object_get(json_object_get(kernel_at(result, 0), "busy_pct"), "l1");
    CHECK_CONTAINS(page, formatted("while the kernel runs (%.0f%% over the whole GPU, launch",
                                   json_number_value(busy)));
    json_decref(result);
}
