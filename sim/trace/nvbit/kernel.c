#include "sim/trace/nvbit/kernel.h"

#include "sim/base/files.h"
#include "sim/trace/nvbit/clusters.h"

#include <inttypes.h>

enum { LINES_PER_REPORT = 1 << 16, GAPS_LISTED = 5 };

static Place here(const KernelImport *kernel) {
    return line_reader_place(kernel->reader);
}

bool kernel_next_line(KernelImport *kernel, Line *line) {
    while (!failed(kernel->error) && line_reader_next(kernel->reader, line, kernel->error)) {
        if (here(kernel).line % LINES_PER_REPORT == 0)
            progress_report(kernel->progress, line_reader_progress(kernel->reader));
        if (line->length)
            return true;
    }
    return false;
}

bool kernel_block_index(KernelImport *kernel, Dim3 position, uint64_t *index) {
    Dim3 grid = kernel->launch->grid;
    if (position.x >= grid.x || position.y >= grid.y || position.z >= grid.z)
        return FAIL(kernel->error, here(kernel), "block %s is outside the grid of %s",
                    label_dim3(position).text, label_dim3(grid).text);
    *index = block_number(kernel->launch, position);
    return true;
}

bool kernel_check_warp(KernelImport *kernel, uint64_t warp) {
    return warp < kernel->warps ||
           FAIL(kernel->error, here(kernel), "there is no warp %" PRIu64 " in a block of %s", warp,
                label_dim3(kernel->launch->block).text);
}

OpenBlock *kernel_open_block(KernelImport *kernel, uint64_t index) {
    if (lst_has_block(kernel->writer, index)) {
        error_set(kernel->error, here(kernel), "block %s has already ended",
                  label_block(kernel->launch, index).text);
        return NULL;
    }
    OpenBlock *block = kernel->spare_blocks;
    if (block) {
        kernel->spare_blocks = block->next;
    } else {
        block = NEW(OpenBlock);
        block->trackers = NEW_ARRAY(WarpTracker, kernel->warps);
        block->writers = NEW_ARRAY(WarpWriter, kernel->warps);
    }
    *block = (OpenBlock){.index = index, .trackers = block->trackers, .writers = block->writers};
    for (unsigned warp = 0; warp < kernel->warps; warp++)
        block->trackers[warp] = (WarpTracker){0};
    return block;
}

static void note_gap(KernelImport *kernel, const OpenBlock *block, unsigned warp, uint64_t pc) {
    if (kernel->gaps++ >= GAPS_LISTED)
        return;
    notes_add(&kernel->launch->defects,
              "%s:%" PRIu64 ": a gap in block %s warp %u: the PC goes from 0x%04" PRIx64
              " to 0x%04" PRIx64 " with no branch, so records are missing",
              base_name(here(kernel).file), here(kernel).line,
              label_block(kernel->launch, block->index).text, warp, block->trackers[warp].pc, pc);
}

bool kernel_add_record(KernelImport *kernel, OpenBlock *block, unsigned warp, Record *record) {
    WarpTracker *tracker = &block->trackers[warp];
    const Instruction *instruction = &kernel->launch->code.items[record->instruction];
    if ((record->guard & ~tracker->seen) && (record->guard & ~lanes_of_warp(kernel->launch, warp)))
        return FAIL(kernel->error, here(kernel),
                    "mask %08" PRIx64 " has lanes that warp %u of a block of %s does not have",
                    record->guard, warp, label_dim3(kernel->launch->block).text);
    if (!tracker->records) {
        // Every thread starts at the first instruction.
        tracker->active = lanes_of_warp(kernel->launch, warp);
        tracker->next_pc = instruction->pc;
        if (!kernel->launch->warp_instructions)
            kernel->entry_pc = instruction->pc;
        kernel->entries_differ |= instruction->pc != kernel->entry_pc;
    }
    if (tracker_finds_gap(tracker, instruction, record->guard))
        note_gap(kernel, block, warp, instruction->pc);
    block->warps_ended -= tracker->ended;
    tracker_advance(tracker, instruction,
                    kernel->parser.code.shapes.items[record->instruction].steering, record);
    block->warps_ended += tracker->ended;
    if (!kernel->has_global_address && record->addresses.lanes &&
        record->addresses.space == SPACE_GLOBAL) {
        kernel->accesses_global = true;
        FOR_EACH_BIT(lane, record->addresses.lanes)
            kernel->has_global_address |= lane_address(&record->addresses, (unsigned)lane) != 0;
    }
    if (volume(kernel->launch->cluster) > 1)
        localise_shared_addresses(kernel->launch, block->index, instruction, record);
    lst_write_record(kernel->writer, &block->writers[warp], record);
    return true;
}

bool kernel_tolerate(KernelImport *kernel, const char *problem, ...) {
    if (kernel->options->allow_incomplete)
        return true;
    Text text = {0};
    va_list arguments;
    va_start(arguments, problem);
    text_add_list(&text, problem, arguments);
    va_end(arguments);
    error_set(kernel->error, here(kernel),
              "%s: the trace is truncated (--allow-incomplete takes it as it is)",
              text_string(&text));
    text_free(&text);
    return false;
}

bool kernel_close_block(KernelImport *kernel, OpenBlock *block) {
    for (unsigned warp = 0; warp < kernel->warps && !failed(kernel->error); warp++) {
        const WarpTracker *tracker = &block->trackers[warp];
        kernel->empty_warps += !tracker->records;
        kernel->thin_warps +=
            tracker->records && tracker->seen != lanes_of_warp(kernel->launch, warp);
        if (tracker->records && !tracker->ended) {
            kernel->cut_warps++;
            kernel_tolerate(
                kernel, "block %s warp %u stops at PC 0x%04" PRIx64 " before all its lanes EXIT",
                label_block(kernel->launch, block->index).text, warp, tracker->pc);
        }
    }
    if (!failed(kernel->error))
        lst_write_block(kernel->writer, block->index, block->writers);
    kernel->blocks_written++;
    kernel->highest_block = max_u64(kernel->highest_block, block->index);
    block->next = kernel->spare_blocks;
    kernel->spare_blocks = block;
    return !failed(kernel->error);
}

// Says where the capture leaves the model to assume something.
static void note_assumptions(KernelImport *kernel) {
    bool unaddressed = false;
    bool copies = false;
    for (size_t i = 0; i < kernel->launch->code.count; i++) {
        const Instruction *instruction = &kernel->launch->code.items[i];
        copies |= instruction->action == ACTION_ASYNC_COPY;
        unaddressed |= instruction->unit == UNIT_LSU && instruction->space != SPACE_NONE &&
                       !kernel->parser.code.shapes.items[i].has_addresses;
    }
    if (unaddressed)
        notes_add(&kernel->launch->notes,
                  "memory instructions that the trace gives no addresses for "
                  "(such as texture fetches) were timed as L1 hits");
    if (kernel->parser.lost_barrier_ids)
        notes_add(&kernel->launch->notes,
                  "the trace does not say which named barrier an instruction used, so they were "
                  "counted as one and waits at them may be wrong");
    if (copies && !kernel->parser.has_immediate && !kernel->parser.code.listing)
        notes_add(&kernel->launch->notes, "the trace has no immediates, so each wait for cp.async "
                                          "groups was taken to wait for all of them");
}

bool kernel_finish(KernelImport *kernel) {
    Launch *launch = kernel->launch;
    uint64_t blocks = volume(launch->grid);
    // The tracer leaves out blocks that it recorded nothing for, but a missing end means a cut.
    if (kernel->highest_block + 1 < blocks &&
        !kernel_tolerate(kernel, "the file ends after %s of the grid's %s blocks",
                         label_count(kernel->blocks_written).text, label_count(blocks).text))
        return false;
    if (!launch->warp_instructions)
        return FAIL(kernel->error, here(kernel), "the kernel has no instructions");
    if (kernel->blocks_written < blocks)
        notes_add(&launch->defects, "only %s of the grid's %s blocks are in the trace",
                  label_count(kernel->blocks_written).text, label_count(blocks).text);
    if (kernel->empty_warps)
        notes_add(&launch->notes, "the trace has no records for %s warp%s",
                  label_count(kernel->empty_warps).text, plural(kernel->empty_warps));
    if (kernel->cut_warps)
        notes_add(&launch->defects, "the records of %s warp%s stop before EXIT",
                  label_count(kernel->cut_warps).text, plural(kernel->cut_warps));
    if (kernel->thin_warps)
        notes_add(&launch->defects, "some threads never appear in %s warp%s",
                  label_count(kernel->thin_warps).text, plural(kernel->thin_warps));
    if (kernel->entries_differ)
        notes_add(&launch->defects,
                  "the warps do not all start at one PC, so some lack their first records");
    if (kernel->accesses_global && !kernel->has_global_address)
        notes_add(&launch->defects,
                  "every global address is 0, which is a known fault of the tracer; "
                  "hit rates and times would be wrong");
    if (kernel->gaps > GAPS_LISTED)
        notes_add(&launch->defects, "there are %s such gaps in all",
                  label_count(kernel->gaps).text);
    note_assumptions(kernel);
    return true;
}

void kernel_free(KernelImport *kernel) {
    while (kernel->spare_blocks) {
        OpenBlock *block = kernel->spare_blocks;
        kernel->spare_blocks = block->next;
        for (unsigned warp = 0; warp < kernel->warps; warp++)
            warp_writer_free(&block->writers[warp]);
        free(block->writers);
        free(block->trackers);
        free(block);
    }
    nvbit_code_free(&kernel->parser.code);
    free(kernel);
}
