#include "sim/report/html/listing.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"
#include "sim/report/html/page.h"
#include "sim/report/insights.h"
#include "sim/report/kernel_charts.h"
#include "sim/report/vocabulary.h"

#include <inttypes.h>
#include <string.h>

enum { LINES_OF_A_HEADING = 12, COLUMNS = 9, LONGEST_LISTING = 5000 };

#define PC_CELL "<td class=\"pc\">0x%04" PRIx64

static int by_pc(const void *a, const void *b) {
    const HotInstruction *first = a;
    const HotInstruction *second = b;
    return first->pc != second->pc ? (first->pc > second->pc) - (first->pc < second->pc)
                                   : strcmp(first->text, second->text);
}

static int by_heat(const void *a, const void *b) {
    const HotInstruction *first = a;
    const HotInstruction *second = b;
    return first->warp_cycles != second->warp_cycles
               ? (first->warp_cycles < second->warp_cycles ? 1 : -1)
               : by_pc(a, b);
}

// A trace has lines but no file. The kernel's is the one that has its name where its code begins.
static const SourceFile *file_of(const KernelSources *sources, const char *mangled, uint32_t line) {
    char *full = demangle_short(mangled);
    full[strcspn(full, "<")] = '\0';
    char *call = format_string("%s(", strrchr(full, ':') ? strrchr(full, ':') + 1 : full);
    const SourceFile *found = NULL;
    ARRAY_FOR_EACH(const SourceFile, file, &sources->files) {
        for (uint64_t at = line - min_u64(line, LINES_OF_A_HEADING);
             at < min_u64(line, file->lines.count); at++)
            found = !found && strstr(file->lines.items[at], call) ? file : found;
    }
    free(call);
    free(full);
    return found || !sources->is_named ? found : sources->files.items;
}

static void add_source_line(Text *out, const SourceFile *file, uint32_t line) {
    const char *text = file && line <= file->lines.count ? file->lines.items[line - 1] : "";
    text_add(out, "<tr class=\"source\"><td>line %u<td colspan=\"%d\">", line, COLUMNS - 1);
    add_escaped(out, text + strspn(text, " \t"));
}

static void add_stack(Text *out, const HotInstruction *instruction, uint64_t hottest) {
    text_add(out, "<td class=\"stack\">");
    for (Stall stall = 0; stall < STALL_COUNT; stall++) {
        double width = percent(instruction->counters.stalls[stall], hottest);
        if (width >= 0.5)
            text_add(out, "<i style=\"width:%.1f%%;background:%s\" title=\"%s: %s\"></i>",
                     0.98 * width, stall_colour(stall), stall_name(stall), stall_meaning(stall));
    }
}

static void add_mean(Text *out, uint64_t total, uint64_t executed, bool is_bad) {
    text_add(out, is_bad ? "<td class=\"bad\">" : "<td>");
    if (total)
        text_add(out, "%.3g", ratio(total, executed));
}

static void begin_row(Text *out, const HotInstruction *instruction) {
    text_add(out, PC_CELL, instruction->pc);
    add_element(out, "td class=\"code\"", "%s", instruction->text);
    text_add(out, "<td>%s", label_count(instruction->counters.executed).text);
}

static void add_row(Text *out, const KernelResult *result, const HotInstruction *instruction,
                    uint64_t hottest) {
    const InstructionCounters *counters = &instruction->counters;
    double share = percent(instruction->warp_cycles, result->counters.warp_cycles);
    begin_row(out, instruction);
    add_mean(out, counters->enabled_lanes, counters->executed,
             2 * counters->active_lanes <= counters->executed * result->lanes);
    add_mean(out, counters->sectors, counters->executed,
             (double)counters->sectors > 1.5 * ideal_sectors(instruction));
    add_mean(out, counters->passes, counters->executed, 3 * counters->conflicts > counters->passes);
    text_add(out, "<td>%s", share >= 0.05 ? label_percent(share).text : "");
    size_t own_words = out->count;
    add_stack(out, instruction, hottest);
    reword_from(out, own_words, result->is_amd);
    text_add(out, "<td class=\"left\">%s", share >= 1 ? stall_name(main_stall(counters)) : "");
}

void add_listing(Text *out, const KernelResult *result, const KernelSources *sources,
                 uint64_t launch) {
    size_t most = LONGEST_LISTING;
    size_t count = result->detail ? result->detail->instructions.count : 0;
    if (!count)
        return;
    HotInstruction *rows = memcpy(NEW_ARRAY(HotInstruction, count),
                                  result->detail->instructions.items, count * sizeof *rows);
    qsort(rows, count, sizeof *rows, by_pc);
    const SourceFile *file = file_of(sources, result->mangled, rows->line);
    size_t own_words = out->count;
    text_add(out, "<h3>Listing</h3>");
    if (count > most) {
        add_element(out, "p class=\"about\"",
                    "The %zu of its %zu instructions where warps wait longest.", most, count);
        qsort(rows, count, sizeof *rows, by_heat);
        qsort(rows, count = most, sizeof *rows, by_pc);
    }
    add_element(out, "p class=\"about\"",
                "A cycle is charged to the instruction that a warp is about to issue, so a slow "
                "load shows at its first user. %s",
                file         ? ""
                : rows->line ? "--source FILE would add the text of each line."
                             : "The code has no line numbers.");
    reword_from(out, own_words, result->is_amd);
    text_add(out,
             "<div class=\"table\"><table><tr><th class=\"left\">PC<th "
             "class=\"left\">Instruction<th>Executed"
             "<th>Lanes<th>Sectors<th>Bank passes<th>Time<th class=\"left\" colspan=\"2\">Stalls");
    for (size_t i = 0; i < count; i++) {
        if (rows[i].line && (!i || rows[i].line != rows[i - 1].line))
            add_source_line(out, file, rows[i].line);
        text_add(out, "\n<tr id=\"" ROW_ID "\">", launch, rows[i].index);
        add_row(out, result, &rows[i], result->hot->warp_cycles);
    }
    text_add(out, "</table></div>\n");
    free(rows);
}

// Only a listing's rows have an attribute, and escaping keeps names and source from looking like
// one.
bool annotate_row(Text *section, uint64_t pc, const char *id, const char *style, const char *note) {
    char *opening = format_string("\">" PC_CELL "<", pc);
    const char *end = strstr(text_string(section), opening);
    free(opening);
    if (!end)
        return false;
    while (*end && !starts_with(end, "<tr") && !starts_with(end, "</table>"))
        end++;
    char *rest = copy_string(end);
    section->count = (size_t)(end - section->items);
    text_add(section, "<tr class=\"note %s\" id=\"%s\"><td><td colspan=\"%d\">%s%s", style, id,
             COLUMNS - 1, note, rest);
    free(rest);
    return true;
}

void add_splits(Text *out, const KernelResult *result) {
    if (!result->branch_count)
        return;
    text_add(
        out,
        "<h3>Costliest splits</h3><div class=\"table\"><table><tr><th class=\"left\">PC"
        "<th class=\"left\">Branch<th>Executed<th>Line<th>Splits<th>Share of idle lane-cycles");
    for (const HotInstruction *branch = result->branches;
         branch < result->branches + result->branch_count; branch++) {
        text_add(out, "\n<tr>");
        begin_row(out, branch);
        text_add(out, "<td>%.0u<td>%s<td>%s", branch->line,
                 label_count(branch->counters.splits).text,
                 label_percent(percent(branch->counters.lost_lane_cycles,
                                       result->counters.total.lost_lane_cycles))
                     .text);
    }
    text_add(out, "</table></div>\n");
}
