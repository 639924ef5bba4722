// Each seeded mistake must be found at a line that is marked for it, and everything else must be
// clean. cases.cuh describes the programs and their marks. CASE=TEXT picks the cases whose name has
// TEXT, and ALL_VARIANTS=1 adds more GPUs.
#include "sim/base/files.h"
#include "tests/check/checked.h"

enum { MOST_MARKS = 8 };

typedef struct {
    const char *source, *binary;
    Target target;
    const char *sort, *name; // The sort is "mistake", "correct" or "deliberate".
} Case;

typedef struct {
    const char *kinds;          // such as "race", or "race or unfinished-copy"
    unsigned lines[MOST_MARKS]; // 0 stands for a finding that has no line
    size_t count;
} Marks;

static bool is_listed(const char *list, const char *name) {
    return strstr(formatted(", %s,", list), formatted(", %s,", name));
}

static Marks marks_of(const Case *seeded) {
    Marks marks = {0};
    char *rest = read_whole(seeded->source, NULL);
    bool is_pending = false;
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, "\n"), *comment = strstr(line, "// ");
        char *colon = comment ? strstr(comment, ": ") : NULL;
        if (colon && is_listed(colon + 2, seeded->name)) {
            *colon = '\0';
            marks.kinds = comment + strlen("// ");
            is_pending = true;
        }
        if (is_pending && comment != line + strspn(line, " ")) {
            REQUIRE(marks.count < MOST_MARKS);
            marks.lines[marks.count++] = ends_with(marks.kinds, "with no line") ? 0 : number;
            is_pending = false;
        }
    }
    if (!marks.count)
        fail_now(formatted("%s has no mark for %s", seeded->source, seeded->name), __FILE__,
                 __LINE__);
    return marks;
}

// `place` is a finding, or one of its accesses.
static bool is_at(const json_t *place, const char *source, unsigned line) {
    const char *file = json_string_value(json_object_get(place, "file"));
    return json_integer_value(json_object_get(place, "line")) == line &&
           (!line || (file && ends_with(file, base_name(source))));
}

static bool is_marked(const json_t *finding, const char *source, const Marks *marks) {
    const char *kind = json_string_value(json_object_get(finding, "kind"));
    if (!kind || !strstr(marks->kinds, kind))
        return false;
    const json_t *accesses = json_object_get(finding, "accesses");
    for (const unsigned *line = marks->lines; line < marks->lines + marks->count; line++) {
        if (is_at(finding, source, *line))
            return true;
        for (size_t i = 0; *line && i < json_array_size(accesses); i++) {
            if (is_at(json_array_get(accesses, i), source, *line))
                return true;
        }
    }
    return false;
}

static const char *describe(const Case *seeded, const char *how, const char *problem) {
    return formatted("%s %s on %s (%s) %s", base_name(seeded->source), seeded->name,
                     seeded->target.gpu, how, problem);
}

static void check_found(const Case *seeded, const char *how, const Checked *checked) {
    Marks marks = marks_of(seeded);
    bool found = false;
    for (size_t i = 0; i < json_array_size(checked->findings); i++)
        found |= is_marked(json_array_get(checked->findings, i), seeded->source, &marks);
    const char *problem = formatted("lacks '%s' near line %u", marks.kinds, marks.lines[0]);
    check_outcome(found && checked->finished.status == 1, describe(seeded, how, problem), checked);
}

// Releases the result.
static void check_clean(const Case *seeded, const char *how, Checked checked) {
    check_outcome(is_clean(&checked), describe(seeded, how, "is not clean"), &checked);
    if (strcmp(seeded->sort, "deliberate") == 0)
        check_outcome(json_array_size(checked.deliberate) > 0,
                      describe(seeded, how, "has no deliberate race"), &checked);
    json_decref(checked.result);
}

// The limit turns a kernel that hangs into a failure.
static Checked run_case(const Case *seeded, const char *mode, const char *threads, bool mended) {
    return CHECKED("exec", "--gpu", seeded->target.gpu, "--mode", mode, "--threads", threads,
                   "--max-cycles", "20000000", "--", seeded->binary, seeded->name,
                   mended ? "mended" : NULL);
}

static bool is_mistake(const Case *seeded) {
    return strcmp(seeded->sort, "mistake") == 0;
}

// For sm_80 a __syncwarp() of any mask ends in the same NOP as one of the whole warp.
static bool shows_in_code(const Case *seeded) {
    return strcmp(seeded->name, "half_warp_sync") != 0 || strcmp(seeded->target.gpu, "a100") != 0;
}

static void try_untimed(const Case *seeded) {
    if (is_mistake(seeded) && shows_in_code(seeded)) {
        Checked checked = run_case(seeded, "functional", "2", false);
        Checked alone = run_case(seeded, "functional", "1", false);
        check_found(seeded, "functional", &checked);
        check_outcome(json_equal(alone.findings, checked.findings),
                      describe(seeded, "functional", "has other findings with 1 thread"), &alone);
        json_decref(alone.result);
        json_decref(checked.result);
    }
    check_clean(seeded, is_mistake(seeded) ? "mended" : "functional",
                run_case(seeded, "functional", "2", true));
}

static void try_timed(const Case *seeded) {
    if (is_mistake(seeded)) {
        Checked alone = run_case(seeded, "cycle", "1", false);
        Checked shared = run_case(seeded, "cycle", "4", false);
        check_found(seeded, "cycle", &alone);
        check_outcome(json_equal(alone.findings, shared.findings),
                      describe(seeded, "cycle", "has other findings with 4 threads"), &shared);
        json_decref(alone.result);
        json_decref(shared.result);
    }
    check_clean(seeded, is_mistake(seeded) ? "cycle, mended" : "cycle",
                run_case(seeded, "cycle", "4", true));
}

// The trace is saved without --check, as one that a colleague sends would have been.
static Checked replay_case(const Case *seeded, bool mended) {
    const char *trace = scratch("case.lst"), *gpu = seeded->target.gpu;
    remove(trace);
    LANESIM("exec", "--gpu", gpu, "--mode", "functional", "--save-trace", trace, "--",
            seeded->binary, seeded->name, mended ? "mended" : NULL);
    return CHECKED("run", trace, "--gpu", gpu);
}

static void try_replayed(const Case *seeded) {
    if (is_mistake(seeded)) {
        Checked checked = replay_case(seeded, false);
        check_found(seeded, "trace", &checked);
        json_decref(checked.result);
    }
    check_clean(seeded, is_mistake(seeded) ? "trace, mended" : "trace", replay_case(seeded, true));
}

// `names` has a comma and a blank between them, or is NULL for all of the program's cases.
static void try_cases(void (*try)(const Case *), const char *program, Target target,
                      const char *names) {
    if (!have_tools_for(target))
        return;
    Case seeded = {.source = formatted("tests/check/%s.cu", program), .target = target};
    seeded.binary = compiled_from(seeded.source, target);
    char *rest = LANESIM("exec", "--gpu", target.gpu, "--", seeded.binary).out;
    const char *wanted = getenv("CASE");
    size_t chosen = 0;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (strcmp(strsep(&line, " "), "case") != 0)
            continue;
        seeded.sort = strsep(&line, " ");
        seeded.name = line;
        if (names && !is_listed(names, seeded.name))
            continue;
        chosen++;
        if (!wanted || strstr(seeded.name, wanted))
            try(&seeded);
    }
    size_t named = 1;
    for (const char *letter = names; letter && *letter; letter++)
        named += *letter == ',';
    CHECK(names ? chosen == named : chosen > 0);
}

static void try_on_both_vendors(const char *program, Target nvidia, Target amd) {
    const Target all[] = {ampere, hopper, blackwell, cdna2, cdna3}, usual[] = {nvidia, amd};
    for (size_t i = 0; i < (runs_everything() ? COUNT_OF(all) : COUNT_OF(usual)); i++)
        try_cases(try_untimed, program, runs_everything() ? all[i] : usual[i], NULL);
}

TEST(races_within_a_launch_are_found) {
    try_on_both_vendors("races", hopper, cdna3);
}

TEST(a_warp_before_volta_is_in_lockstep) {
    try_cases(try_untimed, "races", pascal, "sum_in_lockstep, reversal, tree_sum, no_fence");
}

TEST(races_between_streams_and_with_the_host_are_found) {
    try_on_both_vendors("streams", hopper, cdna3);
}

TEST(unwritten_memory_and_accesses_out_of_bounds_are_found) {
    try_on_both_vendors("memory", ampere, cdna3);
}

TEST(divergent_barriers_and_wrong_masks_are_found) {
    try_on_both_vendors("barriers", hopper, cdna2);
}

TEST(correct_kernels_are_clean_and_deliberate_races_are_told_apart) {
    try_on_both_vendors("correct", hopper, cdna3);
}

TEST(mistakes_with_cp_async_and_mbarriers_are_found) {
    try_cases(try_untimed, "ampere", ampere, NULL);
    try_cases(try_untimed, "ampere", hopper, NULL);
    if (runs_everything())
        try_cases(try_untimed, "ampere", blackwell, NULL);
}

TEST(mistakes_with_clusters_bulk_copies_and_wgmma_are_found) {
    try_cases(try_untimed, "hopper", hopper, NULL);
}

TEST(mistakes_with_tensor_memory_are_found) {
    try_cases(try_untimed, "blackwell", blackwell, NULL);
}

static void try_every_case_timed(void) {
    static const char *const portable[] = {"races", "streams", "memory", "barriers", "correct"};
    for (size_t i = 0; i < COUNT_OF(portable); i++) {
        try_cases(try_timed, portable[i], hopper, NULL);
        try_cases(try_timed, portable[i], cdna3, NULL);
    }
    try_cases(try_timed, "ampere", ampere, NULL);
    try_cases(try_timed, "hopper", hopper, NULL);
    try_cases(try_timed, "blackwell", blackwell, NULL);
}

TEST(a_timed_run_finds_the_same_with_any_number_of_threads) {
    if (runs_everything())
        try_every_case_timed();
    try_cases(try_timed, "races", hopper, "no_second_barrier, plain_total, block_fence");
    try_cases(try_timed, "races", cdna3, "tree_sum, lock_without_fence");
    try_cases(try_timed, "streams", hopper, "no_wait_for_event, managed_result");
    try_cases(try_timed, "memory", ampere, "set_in_one_block, past_dynamic_shared");
    try_cases(try_timed, "barriers", hopper, "half_a_block");
    try_cases(try_timed, "correct", hopper, "last_block_sums, spin_lock, all_raise_one_flag");
    try_cases(try_timed, "ampere", ampere, "one_group_short");
    try_cases(try_timed, "hopper", hopper, "cluster_histogram, dependent_without_wait");
    try_cases(try_timed, "blackwell", blackwell, "sums_read_early");
}

TEST(a_saved_trace_can_be_checked) {
    try_cases(try_replayed, "races", hopper, "no_first_barrier, lanes_exchange, plain_total");
    try_cases(try_replayed, "races", cdna3, "reversal");
    try_cases(try_replayed, "memory", ampere, "unzeroed_histogram, unloaded_halo");
    try_cases(try_replayed, "barriers", hopper, "half_a_block, half_a_warp");
    try_cases(try_replayed, "ampere", ampere, "unawaited_copy, one_group_short");
    try_cases(try_replayed, "hopper", hopper, "unawaited_bulk_load, operands_overwritten");
}
