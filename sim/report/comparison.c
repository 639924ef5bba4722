#include "sim/report/comparison.h"

#include "sim/base/bits.h"
#include "sim/report/kernel_text.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_WIDTH = 80, WAVES_SHOWN = 32, INSTRUCTIONS_SHOWN = 15 };

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static Cycle distance(CyclePair pair) {
    return max_u64(pair.predicted, pair.recorded) - min_u64(pair.predicted, pair.recorded);
}

static int by_recorded_start(const void *a, const void *b) {
    const ComparedWave *first = a;
    const ComparedWave *second = b;
    int order = compare(first->begin.recorded, second->begin.recorded);
    return order ? order : strcmp(first->name, second->name);
}

static int by_address(const void *a, const void *b) {
    return compare(((const ComparedInstruction *)a)->pc, ((const ComparedInstruction *)b)->pc);
}

static int by_difference(const void *a, const void *b) {
    int order = compare(distance(((const ComparedInstruction *)b)->cycles),
                        distance(((const ComparedInstruction *)a)->cycles));
    return order ? order : by_address(a, b);
}

static void sort_lists(Comparison *comparison, int (*order)(const void *, const void *)) {
    qsort(ARRAY_RESERVE(&comparison->waves, 1), comparison->waves.count, sizeof(ComparedWave),
          by_recorded_start);
    qsort(ARRAY_RESERVE(&comparison->instructions, 1), comparison->instructions.count,
          sizeof(ComparedInstruction), order);
}

static CyclePair life_of(const ComparedWave *wave) {
    return (CyclePair){wave->end.predicted - wave->begin.predicted,
                       wave->end.recorded - wave->begin.recorded};
}

static double error_percent(CyclePair pair) {
    return percent(pair.predicted, pair.recorded) - 100;
}

static Label label_error(CyclePair pair) {
    Label label = {"-"};
    if (pair.recorded)
        snprintf(label.text, sizeof label.text, "%+.1f%%", error_percent(pair));
    return label;
}

static void print_rest(FILE *out, size_t count, size_t shown) {
    if (count > shown)
        fprintf(out, "  and %s more, which --details lists\n", label_count(count - shown).text);
}

static void print_waves(FILE *out, const Comparison *comparison, size_t most) {
    fprintf(out, "\n  %-20s %23s %23s\n  %-20s %11s %11s %11s %11s %8s\n", "By wave", "Start",
            "Lifetime", "", "predicted", "recorded", "predicted", "recorded", "error");
    for (size_t i = 0; i < comparison->waves.count && i < most; i++) {
        const ComparedWave *wave = &comparison->waves.items[i];
        CyclePair life = life_of(wave);
        fprintf(out, "  %-20s %11s %11s %11s %11s %8s\n", wave->name,
                label_count(wave->begin.predicted).text, label_count(wave->begin.recorded).text,
                label_count(life.predicted).text, label_count(life.recorded).text,
                label_error(life).text);
    }
    print_rest(out, comparison->waves.count, most);
}

static void print_instructions(FILE *out, const Comparison *comparison, size_t most) {
    fprintf(out, "\n  By instruction%s: mean cycles from the issue of the one before\n",
            most == SIZE_MAX ? "" : ", where the totals differ most");
    fprintf(out, "  %-10s %9s %11s %11s %8s\n", "Address", "executed", "predicted", "recorded",
            "error");
    for (size_t i = 0; i < comparison->instructions.count && i < most; i++) {
        const ComparedInstruction *row = &comparison->instructions.items[i];
        fprintf(out, "  0x%-8" PRIx64 " %9s %11.1f %11.1f %8s  %s\n", row->pc,
                label_count(row->executed).text, ratio(row->cycles.predicted, row->executed),
                ratio(row->cycles.recorded, row->executed), label_error(row->cycles).text,
                row->text);
    }
    print_rest(out, comparison->instructions.count, most);
}

void print_comparison(FILE *out, Comparison *comparison, bool in_full) {
    sort_lists(comparison, in_full ? by_address : by_difference);
    char *name = short_kernel_name(comparison->mangled, NAME_WIDTH);
    make_printable(name, false);
    fprintf(out, "Kernel %" PRIu64 ": %s\n  Span: %s cycles predicted, %s recorded: %s\n",
            comparison->id, name, label_count(comparison->span.predicted).text,
            label_count(comparison->span.recorded).text, label_error(comparison->span).text);
    free(name);
    print_waves(out, comparison, in_full ? SIZE_MAX : WAVES_SHOWN);
    print_instructions(out, comparison, in_full ? SIZE_MAX : INSTRUCTIONS_SHOWN);
}

static json_t *pair_object(CyclePair pair) {
    return json_pack("{s:I, s:I}", "predicted", (json_int_t)pair.predicted, "recorded",
                     (json_int_t)pair.recorded);
}

json_t *comparison_as_json(Comparison *comparison) {
    sort_lists(comparison, by_address);
    json_t *waves = json_array();
    json_t *instructions = json_array();
    ARRAY_FOR_EACH(const ComparedWave, wave, &comparison->waves)
        json_array_append_new(waves,
                              json_pack("{s:s, s:o, s:o}", "name", wave->name, "begin",
                                        pair_object(wave->begin), "end", pair_object(wave->end)));
    ARRAY_FOR_EACH(const ComparedInstruction, row, &comparison->instructions)
        json_array_append_new(instructions,
                              json_pack("{s:o, s:s, s:I, s:o}", "pc",
                                        json_sprintf("0x%04" PRIx64, row->pc), "text", row->text,
                                        "executed", (json_int_t)row->executed, "warp_cycles",
                                        pair_object(row->cycles)));
    return json_pack("{s:I, s:s, s:o, s:o, s:o}", "id", (json_int_t)comparison->id, "mangled",
                     comparison->mangled, "cycles", pair_object(comparison->span), "warps", waves,
                     "instructions", instructions);
}

void comparison_free(Comparison *comparison) {
    free(comparison->waves.items);
    free(comparison->instructions.items);
}
