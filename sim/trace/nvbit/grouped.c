// The body of a .traceg file: blocks between #BEGIN_TB and #END_TB, one warp after another.
#include "sim/trace/nvbit/kernel.h"
#include "sim/trace/nvbit/scan.h"

#include <inttypes.h>
#include <string.h>

// The text after "key =", or NULL if the line is something else.
static const char *value_of(Line line, const char *key) {
    const char *text = skip_blanks(line.text);
    if (!starts_with(text, key))
        return NULL;
    text = skip_blanks(text + strlen(key));
    return *text == '=' ? text + 1 : NULL;
}

static bool number_of(Line line, const char *key, uint64_t *number) {
    const char *text = value_of(line, key);
    return text && scan_at_most(&text, UINT64_MAX, number) && !*text;
}

static bool is_marker(Line line, const char *marker) {
    return strcmp(skip_blanks(line.text), marker) == 0;
}

static bool expected(KernelImport *kernel, const char *what, Line line) {
    return nvbit_expected(what, line.text, line_reader_place(kernel->reader), kernel->error);
}

static bool next_line_of_block(KernelImport *kernel, Line *line) {
    return kernel_next_line(kernel, line) ||
           FAIL(kernel->error, line_reader_place(kernel->reader),
                "the file ends inside a block, with no #END_TB: the trace is truncated");
}

static bool check_prefix(KernelImport *kernel, LinePrefix prefix, uint64_t block, unsigned warp) {
    uint64_t named = 0;
    if (!kernel_block_index(kernel, prefix.block, &named))
        return false;
    return (named == block && prefix.warp == warp) ||
           FAIL(kernel->error, line_reader_place(kernel->reader),
                "the line belongs to block %s warp %u, not to the warp that it is listed under",
                label_dim3(prefix.block).text, prefix.warp);
}

// An asynchronous copy has a line for its shared address and then one for its global address. The
// post-processor means to drop the first, but misses it in files with line numbers or core ids. So
// a line that could be a first one is held back until the next has been seen.
typedef struct {
    Record record;
    bool present;
} HeldLine;

static bool add_line(KernelImport *kernel, OpenBlock *block, unsigned warp, Record *record,
                     HeldLine *held) {
    if (record->instruction == REPLAY_MARKER)
        return true;
    if (held->present) {
        held->present = false;
        if (record->instruction == held->record.instruction && record->guard == held->record.guard)
            return kernel_add_record(kernel, block, warp, record);
        if (!kernel_add_record(kernel, block, warp, &held->record))
            return false;
    }
    bool may_be_doubled = kernel->parser.format.has_source_lines || kernel->parser.prefix_numbers;
    if (!may_be_doubled ||
        kernel->launch->code.items[record->instruction].action != ACTION_ASYNC_COPY)
        return kernel_add_record(kernel, block, warp, record);
    *held = (HeldLine){*record, true};
    return true;
}

static bool read_warp(KernelImport *kernel, OpenBlock *block, unsigned warp) {
    Line line;
    uint64_t count = 0;
    if (!next_line_of_block(kernel, &line))
        return false;
    if (!number_of(line, "insts", &count))
        return expected(kernel, "'insts = N'", line);
    uint64_t count_line = line_reader_place(kernel->reader).line;
    LinePrefix prefix;
    Record record;
    HeldLine held;
    held.present = false;
    for (uint64_t done = 0; done < count; done++) {
        if (!next_line_of_block(kernel, &line))
            return false;
        Place place = line_reader_place(kernel->reader);
        if (line.text[0] == '#' || line.text[0] == 'w')
            return FAIL(kernel->error, place,
                        "warp %u has %" PRIu64 " instructions, but line %" PRIu64 " says %" PRIu64,
                        warp, done, count_line, count);
        if (!nvbit_parse_line(&kernel->parser, line, &prefix, &record, place, kernel->error) ||
            (prefix.present && !check_prefix(kernel, prefix, block->index, warp)) ||
            !add_line(kernel, block, warp, &record, &held))
            return false;
    }
    return !held.present || kernel_add_record(kernel, block, warp, &held.record);
}

static bool read_warps(KernelImport *kernel, OpenBlock *block) {
    bool listed[MAX_BLOCK_THREADS / 32] = {false};
    unsigned listed_count = 0;
    Line line;
    while (next_line_of_block(kernel, &line) && !is_marker(line, "#END_TB")) {
        uint64_t warp = 0;
        if (starts_with(line.text, "cluster "))
            continue;
        if (!number_of(line, "warp", &warp))
            return expected(kernel, "'warp = N' or #END_TB (is 'insts =' above too small?)", line);
        if (!kernel_check_warp(kernel, warp))
            return false;
        if (listed[warp])
            return FAIL(kernel->error, line_reader_place(kernel->reader),
                        "warp %" PRIu64 " is listed twice in this block", warp);
        listed[warp] = true;
        listed_count++;
        if (!read_warp(kernel, block, (unsigned)warp))
            return false;
    }
    return listed_count == kernel->warps ||
           kernel_tolerate(kernel, "block %s lists %u of its %u warps",
                           label_block(kernel->launch, block->index).text, listed_count,
                           kernel->warps);
}

static bool read_block(KernelImport *kernel) {
    Line line;
    if (!next_line_of_block(kernel, &line))
        return false;
    const char *text = value_of(line, "thread block");
    Dim3 position;
    uint64_t index = 0;
    if (!text || !nvbit_parse_dim3(text, &position))
        return expected(kernel, "'thread block = x,y,z'", line);
    if (!kernel_block_index(kernel, position, &index))
        return false;
    OpenBlock *block = kernel_open_block(kernel, index);
    if (!block)
        return false;
    read_warps(kernel, block);
    return kernel_close_block(kernel, block);
}

bool nvbit_read_grouped(KernelImport *kernel, Line first_line) {
    Line line = first_line;
    do {
        if (!is_marker(line, "#BEGIN_TB"))
            return expected(kernel, "#BEGIN_TB", line);
    } while (read_block(kernel) && kernel_next_line(kernel, &line));
    return !failed(kernel->error);
}
