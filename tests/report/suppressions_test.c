// The rules of --suppressions.
#include "sim/report/check_report.h"
#include "tests/report/findings.h"
#include "tests/support/cli.h"

static Suppressions rules_of(const char *text) {
    Suppressions rules = {0};
    Error error = {0};
    suppressions_read(&rules, write_scratch("rules", text), &error);
    CHECK_STRING(text_string(&error.message), "");
    error_free(&error);
    return rules;
}

static bool suppresses(const char *text, Finding finding) {
    Suppressions rules = rules_of(text);
    bool is_matched = suppressions_match(&rules, &finding);
    suppressions_free(&rules);
    return is_matched;
}

// The second party is in ns::sum<float, 4>(float*).
static Finding two_kernels(void) {
    return race_of(thread_at("_Z7productPf", "/home/winter/src/tile.cu", 14),
                   thread_at("_ZN2ns3sumIfLi4EEEvPT_", "my lib/sum.cuh", 7));
}

TEST(a_rule_matches_either_party_by_kernel_file_or_line) {
    static const char *const matching[] = {"race product",
                                           "* prod*",
                                           "race _Z7productPf",
                                           "race product(float*)",
                                           "race sum",
                                           "race ns::sum",
                                           "race sum<float, 4>",
                                           "race tile.cu",
                                           "race src/tile.cu:14",
                                           "race ./src/*",
                                           "race my lib/sum.cuh:7",
                                           "race *.cuh",
                                           "* *",
                                           "Race *:14"};
    static const char *const others[] = {
        "barrier product", "race prod",       "race tile.cu:7", "race ile.cu",
        "race *winter*",   "race product:14", "# race product", ""};
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        CHECK_STRING(suppresses(matching[i], two_kernels()) ? "" : matching[i], "");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK_STRING(suppresses(others[i], two_kernels()) ? formatted("'%s'", others[i]) : "", "");
    CHECK(suppresses("host-access *", finding_of(FINDING_HOST_ACCESS, host_reading())));
    CHECK(!suppresses("* *.cu", finding_of(FINDING_HOST_ACCESS, host_reading())));
    CHECK(suppresses("* k[0]#1", finding_of(FINDING_BOUNDS, thread_at("k[0]#1", NULL, 0))));
}

TEST(a_rule_may_be_saved_as_any_editor_does) {
    static const char *const files[] = {"\xef\xbb\xbfrace tile.cu:14\r\n",
                                        "# known\n\n \trace\t \ttile.cu:14\t# why\n",
                                        "bounds other\r\nrace tile.cu: 14  "};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        CHECK(suppresses(files[i], two_kernels()));
}

TEST(a_bad_rule_is_refused_with_its_line) {
    static const char *const rows[][2] = {
        {"\nuninitialized k", "rules:2: 'uninitialized' is no kind of finding; did you mean "
                              "'uninitialised'?"},
        {"race # product", "rules:1: 'race' needs a place"},
        {"race a.cu:0", "rules:1: 'a.cu:0' is not FILE:LINE"},
        {"race a.cu:3-9", "is not FILE:LINE"},
        {"race a.cu:", "is not FILE:LINE"},
        {"race :3", "is not FILE:LINE"},
        {"\xff\xfer", "UTF-16"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--check", "--suppressions",
                              write_scratch("rules", rows[i][0])),
                      rows[i][1]);
}

TEST(a_suppressed_finding_hides_no_other_and_an_idle_rule_is_noted) {
    CheckReport report = {.rules = rules_of("race tile.cu:20\nrace *:20\nbounds tile.cu:3\n")};
    const Finding findings[] = {race_in_lines(14, 20), race_in_lines(14, 20),
                                race_in_lines(14, 30)};
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        check_report_add(&report, &findings[i]);
    REQUIRE(count_mistakes(&report) == 1);
    CHECK_EQUAL(report.findings.items->parties[1].line, 30);
    CHECK_EQUAL(report.findings.items->count, 1);
    CHECK_EQUAL(report.suppressed.count, 1);
    Notes notes = {0};
    note_unused_suppressions(&report.rules, &notes);
    REQUIRE(notes.count == 1);
    CHECK_CONTAINS(notes.items[0], "rules:3: the rule 'bounds tile.cu:3' matched no finding");
    notes_free(&notes);
    check_report_free(&report);
}
