// Findings on their way from the checker to the summary and the JSON.
#include "sim/channel/encoding.h"
#include "sim/report/finding_text.h"
#include "sim/report/json.h"
#include "tests/report/findings.h"
#include "tests/support/browser.h"

static CheckReport report_of(const Finding *findings, size_t count) {
    CheckReport report = {0};
    for (size_t i = 0; i < count; i++)
        check_report_add(&report, &findings[i]);
    return report;
}

#define REPORT_OF(...) report_of((Finding[]){__VA_ARGS__}, COUNT_OF(((Finding[]){__VA_ARGS__})))

// Both of these free the report.
static const char *text_of(CheckReport report, FindingStyle style) {
    Text text = {0};
    describe_findings(&text, &report, style);
    check_report_free(&report);
    return keep(text.items);
}

static json_t *json_of(CheckReport report, bool is_amd) {
    const char *preface = keep(json_preface(&(Totals){0}, &report, is_amd));
    check_report_free(&report);
    return json_loads(formatted("%s\"end\": 0}", preface), 0, NULL);
}

TEST(one_mistake_is_kept_once_and_hides_what_it_explains) {
    Finding unwritten = finding_of(FINDING_UNINITIALISED, race_in_lines(20, 0).parties[0]);
    CheckReport report =
        REPORT_OF(unwritten, race_in_lines(14, 20), race_in_lines(21, 14),
                  deliberate(race_in_lines(14, 14)), race_in_lines(30, 31), unwritten);
    REQUIRE(report.findings.count == 2);
    CHECK_EQUAL(report.findings.items[0].kind, FINDING_RACE);
    CHECK_EQUAL(report.findings.items[0].count, 2);
    CHECK_EQUAL(report.findings.items[1].parties[0].line, 30);
    check_report_free(&report);
}

TEST(the_summary_has_a_block_for_a_mistake_and_a_line_for_a_deliberate_race) {
    Finding race = race_of(thread_at("_Z7productPf", "tile.cu", 14), host_reading());
    race.count = 4096;
    CHECK_STRING(text_of(REPORT_OF(race, deliberate(race_in_lines(3, 3))), (FindingStyle){0}),
                 "\nThese races cannot change a result (--details shows them in full):\n"
                 "Deliberate race 1, seen once: at src/tile.cu:3, in product (kernel 1)\n"
                 "\nMistake 1: race, seen 4,096 times\n"
                 "  Thread (14,1,0) of block (2,0,0) writes shared memory at 0x400\n"
                 "    at tile.cu:14, in product (kernel 1)\n"
                 "  The host reads managed memory\n"
                 "  The block needs a barrier.\n"
                 "\n--check found 1 mistake (race: 1); 1 race looks deliberate.\n");
    CHECK_CONTAINS(text_of(REPORT_OF(deliberate(race)), (FindingStyle){.in_full = true}),
                   "at tile.cu:14, PC 0x00e0 (STS [R1], R2), in product");
    CHECK_STRING(text_of((CheckReport){0}, (FindingStyle){0}), "\n--check found no mistakes.\n");
    CHECK_CONTAINS(text_of((CheckReport){0}, (FindingStyle){.is_cut_short = true}),
                   "no mistakes before the run stopped.");
}

TEST(without_lines_the_summary_gives_instructions_and_one_hint) {
    Finding race = race_of(thread_at("block", NULL, 0), thread_at("other", NULL, 0));
    const char *text = text_of(REPORT_OF(race), (FindingStyle){0});
    CHECK_CONTAINS(text, "at PC 0x0000 (STS [R1], R2), in other");
    CHECK_EQUAL(occurrences(text, "-lineinfo"), 1);
    text = text_of(REPORT_OF(race), (FindingStyle){.is_amd = true});
    CHECK_CONTAINS(text, "of workgroup (2,0,0) writes LDS");
    CHECK_CONTAINS(text, ", in block (kernel 1)");
    CHECK_CONTAINS(text, "Compile with -g ");
}

TEST(the_json_uses_amds_words_for_its_gpus) {
    json_t *result =
        json_of(REPORT_OF(race_of(thread_at("block", "warp.hip", 3), host_reading())), true);
    const json_t *finding = json_array_get(json_object_get(result, "findings"), 0);
    const json_t *access = json_array_get(json_object_get(finding, "accesses"), 0);
    CHECK_STRING(string_in(finding, "message"), "The workgroup needs a barrier.");
    CHECK_STRING(string_in(access, "action"), "writes LDS at 0x400");
    CHECK_STRING(string_in(access, "kernel"), "block");
    CHECK_STRING(string_in(access, "file"), "warp.hip");
    json_decref(result);
}

TEST(the_json_has_every_field_and_null_for_what_is_unknown) {
    Party odd = thread_at("_Z7productPf", "caf\xe9.cu", 14);
    json_t *result =
        json_of(REPORT_OF(race_of(odd, host_reading()), deliberate(race_in_lines(3, 3)),
                          finding_of(FINDING_HOST_ACCESS, host_reading())),
                false);
    const json_t *findings = json_object_get(result, "findings");
    REQUIRE(json_array_size(findings) == 2);
    CHECK_STRING(
        all_replaced(keep(json_dumps(json_array_get(findings, 0), JSON_COMPACT)), "\"", ""),
        "{kind:race,kernel:product(float*),file:caf?.cu,line:14,count:1,"
        "message:The block needs a barrier.,accesses:["
        "{action:writes shared memory at 0x400,actor:null,kernel:product(float*),file:caf?.cu,"
        "line:14,mangled:_Z7productPf,launch:1,block:[2,0,0],thread:[14,1,0],pc:0x00e0,"
        "instruction:STS [R1], R2},"
        "{action:reads managed memory,actor:the host,kernel:null,file:null,line:null,mangled:null,"
        "launch:null,block:null,thread:null,pc:null,instruction:null}]}");
    CHECK(json_is_null(json_object_get(json_array_get(findings, 1), "kernel")));
    CHECK_EQUAL(json_array_size(json_object_get(result, "deliberate_races")), 1);
    json_decref(result);
}

TEST(a_finding_comes_through_the_channel_whole_or_not_at_all) {
    Finding sent = deliberate(race_of(thread_at("_Z7productPf", "tile.cu", 14), host_reading()));
    sent.count = bit(40);
    Bytes bytes = encode_finding(&sent);
    ChannelMessage *message = decode_message(&bytes);
    REQUIRE(message && message->kind == SENT_FINDING);
    CHECK(
        same_results(json_of(REPORT_OF(message->finding), false), json_of(REPORT_OF(sent), false)));
    channel_message_free(message);
    while (bytes.count-- > 0)
        CHECK(!decode_message(&bytes));
    bytes_free(&bytes);
}

TEST(a_clean_check_says_so_and_its_result_can_be_compared) {
    static const char *const modes[] = {"cycle", "analytic", "both", "functional"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        json_t *result =
            RESULT_OF("traces/transpose.lst", "--check", "--check-memory=1GiB", "--mode", modes[i]);
        const json_t *findings = json_object_get(result, "findings");
        CHECK(json_is_array(findings) && !json_array_size(findings));
        json_decref(result);
    }
    json_t *unchecked = RESULT_OF("traces/transpose.lst", "--mode=functional");
    CHECK(!json_object_get(unchecked, "findings"));
    json_decref(unchecked);
    const char *path = scratch("checked.json");
    CHECK_CONTAINS(LANESIM("run", "traces/transpose.lst", "--check", "--json", path).out,
                   "no mistakes");
    CHECK_EQUAL(LANESIM("compare", path, path).status, 0);
    CHECK_CONTAINS(LANESIM("run", "traces/transpose.lst", "--check", "--json=-").err,
                   "no mistakes");
    CHECK_CONTAINS(LANESIM("run", "traces/transpose.lst", "--check", "--format=accelsim").err,
                   "no mistakes");
}

TEST(options_that_cannot_serve_a_check_are_refused) {
    const char *rules = write_scratch("rules", "race *\n");
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--check-memory=1GiB"), "needs --check");
    CHECK_REFUSED(LANESIM("exec", "--suppressions", rules, "--", "true"), "needs --check");
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--check", "--check-memory=0"), "not a size");
    CHECK_REFUSED(LANESIM("exec", "--check", "--rest=skip", "--", "true"), "--rest skip");
    CHECK_REFUSED(
        LANESIM("run", "traces/saxpy", "--check", "--suppressions", rules, "--csv", rules),
        "will not overwrite");
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--check", "--suppressions", scratch("absent")),
                  "cannot open");
}
