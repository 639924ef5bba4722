// A plug-in that is wrong gets a message with its file and the cause.
#include "tests/exec/cuda.h"
#include "tests/plugin/plugins.h"

#define PICK(choice)                                                                               \
    "static uint32_t pick(NODE, const LanesimWarps *warps, uint64_t ready) { " choice " }"
#define SCHEDULER ".kind = LANESIM_SCHEDULER, .pick_warp = pick"

static const TestKernel sample = {
    .warps = {"/1ffff 1 R2 LDG.E 1 R4 4 1 0x1000 128; /1ffff 0 MOV 1 R2 0; 0 EXIT 0 0"},
    .threads = 256,
    .blocks = 2};

static void check_mistake(const char *plugin, const char *words, const char *cause) {
    Finished finished = run_plugged(sample, plugin, words);
    CHECK_REFUSED(finished, cause);
    CHECK_CONTAINS(finished.err, plugin);
}

TEST(a_file_that_cannot_be_loaded_is_named_with_the_cause) {
    const char *good = read_whole(write_plugin("good", PICK("return 0;"), SCHEDULER), NULL);
    check_mistake(write_scratch("typo.c", replaced(good, "return 0", "return zero")), "",
                  "typo.c:4");
    check_mistake(write_scratch("old.c", replaced(good, "PLUGIN(1", "PLUGIN(7")), "", "version 7");
    check_mistake(write_scratch("none.c", "int unused;"), "", "lists no policies");
    check_mistake(write_scratch("empty.c", ""), "", "lists no policies");
    check_mistake(write_scratch("text.so", good), "", "shared object");
    check_mistake(scratch("absent.c"), "", "cannot open");
    CHECK_REFUSED(run_plugged(sample, "ccsw", ""), "examples");
}

TEST(a_plug_in_saved_on_windows_or_compiled_beforehand_is_the_same) {
    uint64_t cycles = count_in(plugged(sample, "ccws", ""), "cycles");
    const char *text = all_replaced(read_whole("traces/plugins/ccws.c", NULL), "\n", "\r\n");
    const char *source = write_scratch("ccws.c", formatted("\xef\xbb\xbf%s", text));
    CHECK_EQUAL(count_in(plugged(sample, source, ""), "cycles"), cycles);
    const char *library = scratch("ccws.so");
    Finished compiler = run_process((const char *const[]){"cc", "-shared", "-fPIC", "-Isim/plugin",
                                                          source, "-o", library, NULL},
                                    NULL);
    keep(compiler.out);
    CHECK_STRING(keep(compiler.err), "");
    CHECK_EQUAL(count_in(plugged(sample, library, ""), "cycles"), cycles);
    size_t size;
    const char *image = read_whole(library, &size);
    write_bytes_to(library, image, size / 2);
    check_mistake(library, "", "shared object");
}

TEST(a_declaration_that_could_not_work_is_refused) {
    static const char *const rows[][3] = {
        {"a", ".kind = LANESIM_DRAM", "lacks the hook pick_request"},
        {"b", ".pick_warp = pick", "needs a kind"},
        {"c", ".kind = LANESIM_OBSERVER, .pick_warp = pick", "never called"},
        {"d", SCHEDULER ", .parameters = {{\"size\", 9, 1, 8}}", "not from 1 to 8"},
        {"e", SCHEDULER ", .counters = {\"a,b\"}", "needs a name"},
        {"f", SCHEDULER ", .parameters = {{\"x\", 1, 1, 8}, {\"x\", 1, 1, 8}}", "f.x"},
        {"l2", SCHEDULER ", .parameters = {{\"size\", 1, 1, 8}}", "l2."},
        {"gto", SCHEDULER, "built-in"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        check_mistake(write_plugin(rows[i][0], PICK("return 0;"), rows[i][1]), "", rows[i][2]);
    check_mistake(write_plugin("g", PICK("return 0;"), SCHEDULER), "--mode=analytic",
                  "needs the cycle model");
}

TEST(an_impossible_choice_stops_the_run) {
    check_mistake(write_plugin("a", PICK("return 63;"), SCHEDULER), "", "not one of the ready");
    check_mistake(write_plugin("b",
                               "static uint32_t place(NODE, const LanesimBlock *b) { return 5; }",
                               ".kind = LANESIM_PLACEMENT, .place = place"),
                  "", "SM 5");
    check_mistake(write_plugin("c",
                               "static uint32_t list(NODE, REQUEST, LanesimOutcome outcome,"
                               "                     LanesimPrefetch *lines) { return 17; }",
                               ".kind = LANESIM_PREFETCH, .prefetch = list"),
                  "", "17 prefetches");
    check_mistake(write_plugin("d",
                               "static void insert(NODE, void *set, uint32_t way, REQUEST) {}"
                               "static uint32_t victim(NODE, void *set, REQUEST) { return 2; }",
                               ".kind = LANESIM_REPLACEMENT, .units = LANESIM_L2, .insert = insert,"
                               ".victim = victim"),
                  "l2.size=256B l2.slices=1 l2.ways=2 l2.dirty_ways=2", "way 2");
    check_mistake(write_plugin("e",
                               "static uint32_t pick(NODE, const LanesimDramQueue *queue) {"
                               "    return queue->count; }",
                               ".kind = LANESIM_DRAM, .pick_request = pick"),
                  "", "chose entry");
    check_mistake(write_plugin("f",
                               "static uint64_t pick(NODE, const LanesimWarp *warp) {"
                               "    return ~UINT64_C(0); }",
                               ".kind = LANESIM_RECONVERGENCE, .pick_lanes = pick"),
                  "", "picked");
}

static void check_starves(Finished finished, const char *plugin) {
    CHECK(finished.status == 1 || finished.status == 2);
    CHECK_CONTAINS(finished.err, "deadlock");
    CHECK_CONTAINS(finished.err, plugin);
}

TEST(a_policy_that_starves_a_warp_or_a_block_is_named_in_the_deadlock_report) {
    const char *scheduler =
        write_plugin("first", PICK("return ready & 1 ? 0 : LANESIM_NONE;"), SCHEDULER);
    check_starves(run_plugged(sample, scheduler, ""), scheduler);
    const char *placement = write_plugin(
        "never", "static uint32_t place(NODE, const LanesimBlock *b) { return LANESIM_NONE; }",
        ".kind = LANESIM_PLACEMENT, .place = place");
    check_starves(run_plugged(sample, placement, ""), placement);
}

TEST(a_program_ends_in_the_same_way) {
    if (!have_cuda_tools())
        return;
    const char *program = compiled_from("traces/reduction.cu", hopper);
    const char *wrong = write_plugin("wrong", PICK("return 63;"), SCHEDULER);
    CHECK_REFUSED(LANESIM("exec", "--plugin", wrong, "--", program), wrong);
    const char *first =
        write_plugin("first", PICK("return ready & 1 ? 0 : LANESIM_NONE;"), SCHEDULER);
    check_starves(LANESIM("exec", "--plugin", first, "--", program), first);
}

TEST(plugin_new_overwrites_nothing) {
    const char *path = write_scratch("mine.c", "// Mine.\n");
    CHECK_REFUSED(LANESIM("plugin", "new", "scheduler", path), "exists already");
    CHECK_STRING(read_whole(path, NULL), "// Mine.\n");
    CHECK_REFUSED(LANESIM("plugin", "new", "cache", scratch("other.c")), "replacement");
}
