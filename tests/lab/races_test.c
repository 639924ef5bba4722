// The lab on races finds each of its mistakes, and none once a student has mended them.
#include "tests/exec/cuda.h"
#include "tests/support/browser.h"

#include <inttypes.h>

#define RACES(...) run_for_json((const char *const[]){"lab", "races", __VA_ARGS__})

static const char source_path[] = "traces/labs/races.cu";

static const json_t *item(const json_t *object, const char *list, size_t index) {
    const json_t *found = json_array_get(json_object_get(object, list), index);
    REQUIRE(found);
    return found;
}

static const char *line_of_access(const json_t *finding, size_t index) {
    const char *line = read_whole(source_path, NULL);
    for (uint64_t left = count_in(item(finding, "accesses", index), "line"); left > 1; left--)
        line += strcspn(line, "\n") + 1;
    return formatted("%.*s", (int)strcspn(line, "\n"), line);
}

static double cycles_added(const json_t *lab, size_t row) {
    const json_t *value = json_object_get(item(lab, "rows", row), "cycles_added");
    REQUIRE(json_is_number(value));
    return json_number_value(value);
}

TEST(each_kernel_of_the_races_lab_has_one_mistake_at_the_right_lines) {
    static const struct {
        const char *row, *kind, *advice, *lines[2];
    } expected[] = {
        {"product", "race", "__syncthreads()", {"sum += a_tile", "_tile[row][column] = "}},
        {"exchange", "race", "__syncwarp()", {"= slots[", "slots[threadIdx.x] = "}},
        {"histogram", "uninitialised", "write this part first", {"atomicAdd"}},
        {"reverse", "unfinished-copy", "cp.async.wait_group", {"= staged[", "cp.async.ca"}}};
    json_t *lab = RACES(NULL);
    const char *sheet = LANESIM("lab", "races").out;
    CHECK_EQUAL(json_array_size(json_object_get(lab, "findings")), COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const json_t *finding = item(lab, "findings", i);
        CHECK_EQUAL(count_in(item(lab, "rows", i), "mistakes"), 1);
        CHECK_STRING(string_in(finding, "row"), expected[i].row);
        CHECK_STRING(string_in(finding, "kind"), expected[i].kind);
        CHECK_CONTAINS(string_in(finding, "message"), expected[i].advice);
        for (size_t j = 0; j < 2 && expected[i].lines[j]; j++)
            CHECK_CONTAINS(line_of_access(finding, j), expected[i].lines[j]);
        CHECK_CONTAINS(sheet,
                       formatted("%s: %s\n      Line %" PRIu64 ": ", expected[i].row,
                                 expected[i].kind, count_in(item(finding, "accesses", 0), "line")));
    }
    json_decref(lab);
}

TEST(kernels_that_are_not_changed_add_no_cycles_on_any_gpu) {
    json_t *lab = RACES("traces/labs/races.lst", "--set", "shared.banks=16", NULL);
    for (size_t row = 0; row < 4; row++)
        CHECK_NEAR(cycles_added(lab, row), 0, 0);
    json_decref(lab);
}

TEST(all_but_the_histogram_give_the_right_answer_unmended) {
    if (have_cuda_tools())
        CHECK_CONTAINS(LANESIM("lab", "races", source_path).err,
                       "product: right\nexchange: right\nhistogram: wrong\nreverse: right\n");
}

TEST(a_mended_copy_has_no_findings_and_pays_for_its_waits) {
    static const char *const mends[][2] = {
        {"* b_tile[k][column];\n", "__syncthreads();"},
        {"slots[threadIdx.x] = in[threadIdx.x];\n", "__syncwarp();"},
        {"int bins[BINS];\n", "if (threadIdx.x < BINS) bins[threadIdx.x] = 0; __syncthreads();"},
        {"commit_group;\" ::: \"memory\");\n",
         "asm volatile(\"cp.async.wait_group 0;\" ::: \"memory\");"}};
    if (!have_cuda_tools())
        return;
    REQUIRE(LANESIM("lab", "races", "--copy", scratch("work")).status == 0);
    const char *source = read_whole(scratch("work/races.cu"), NULL);
    for (size_t i = 0; i < COUNT_OF(mends); i++)
        source = replaced(source, mends[i][0], formatted("%s%s\n", mends[i][0], mends[i][1]));
    Finished finished = LANESIM("lab", "races", write_scratch("work/races.cu", source), "--json",
                                scratch("lab.json"));
    CHECK_EQUAL(occurrences(finished.err, ": right\n"), 4);
    CHECK_EQUAL(occurrences(finished.out, ": nothing\n"), 4);
    json_t *lab = json_load_file(scratch("lab.json"), 0, NULL);
    CHECK_EQUAL(json_array_size(json_object_get(lab, "findings")), 0);
    CHECK(cycles_added(lab, 0) > 0 && cycles_added(lab, 2) > 0);
    // A warp that has not split has no lane to wait for, but a copy has to come from memory.
    CHECK_NEAR(cycles_added(lab, 1), 0, 10);
    CHECK(cycles_added(lab, 3) > 0);
    json_decref(lab);
}
