// lanesim trace dump
#include "sim/cli/commands.h"

#include <inttypes.h>

#define ANY UINT64_MAX

typedef struct {
    uint64_t block, warp; // those that are wanted, or ANY
    const Launch *launch;
    bool showing;
} Dump;

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    Dump *dump = context;
    dump->showing =
        (dump->block == ANY || dump->block == block) && (dump->warp == ANY || dump->warp == warp);
    if (dump->showing)
        printf("block %s warp %u\n", label_block(dump->launch, block).text, warp);
}

static bool print_record(void *context, const Record *record) {
    const Dump *dump = context;
    if (!dump->showing)
        return true;
    const Instruction *instruction = &dump->launch->code.items[record->instruction];
    int digits = (int)dump->launch->lanes / 4;
    printf("  %04" PRIx64 " %0*" PRIx64 " %0*" PRIx64 "  %s", instruction->pc, digits,
           record->active, digits, record->guard, instruction->text);
    if (instruction->line)
        printf("  line %u", instruction->line);
    for (unsigned i = 0; i < record->operand_count; i++)
        printf("%s %" PRIu64, i ? "" : "  operands", record->operands[i]);
    if (record->addresses.lanes)
        printf("  %s", space_name(record->addresses.space));
    FOR_EACH_BIT(lane, record->addresses.lanes)
        printf(" 0x%" PRIx64, lane_address(&record->addresses, (unsigned)lane));
    return putchar('\n') != EOF && !ferror(stdout);
}

static void dump_launch(Dump *dump, Source *source) {
    const Launch *launch = dump->launch = &source->launch;
    printf("kernel %" PRIu64 " %s %s stream %" PRIu64 " grid %s block %s registers %u shared %u\n",
           launch->id, launch->mangled, label_arch(launch->arch).text, launch->stream,
           label_dim3(launch->grid).text, label_dim3(launch->block).text, launch->registers,
           launch->shared_bytes);
    printf("  pc, active lanes%s, those predicated on, instruction, addresses\n",
           launch->active_masks_inferred ? " (inferred)" : "");
    source_walk(source, (RecordVisitor){begin_warp, print_record, dump, NULL});
}

static void print_command(const LstFile *file, size_t position, size_t *next_link) {
    static const char *const names[COMMAND_KIND_COUNT] = {
        [COMMAND_COPY_TO_DEVICE] = "copy-to-device",
        [COMMAND_COPY_TO_HOST] = "copy-to-host",
        [COMMAND_COPY_ON_DEVICE] = "copy-on-device",
        [COMMAND_FILL] = "fill",
        [COMMAND_MARK] = "mark",
        [COMMAND_GRAPH] = "graph",
        [COMMAND_CALL] = "call",
        [COMMAND_PAGES] = "pages",
        [COMMAND_HOST_WAIT] = "host-wait"};
    static const char *const changes[PAGE_CHANGE_COUNT] = {"allocate",
                                                           "free",
                                                           "allocate-managed",
                                                           "free-managed",
                                                           "host-touch",
                                                           "prefetch-to-gpu",
                                                           "prefetch-to-host",
                                                           "set-read-mostly",
                                                           "unset-read-mostly",
                                                           "prefer-nowhere",
                                                           "prefer-gpu",
                                                           "prefer-host",
                                                           "set-accessed-by-gpu",
                                                           "unset-accessed-by-gpu",
                                                           "reset-persisting"};
    const Command *command = &file->commands.items[position];
    fputs(names[command->kind], stdout);
    if (command->stream != HOST_STREAM)
        printf(" stream %" PRIu64, command->stream);
    if (is_transfer(command))
        printf(" to 0x%" PRIx64 " from 0x%" PRIx64 " bytes %.0f", command->to.address,
               command->from.address, transfer_bytes(command));
    if (command->kind == COMMAND_PAGES)
        printf(" %s at 0x%" PRIx64 " bytes %zu", changes[command->change], command->to.address,
               command->extent.width);
    if (command->delay)
        printf(" for %" PRIu64 " ps", command->delay);
    for (; *next_link < file->links.count && file->links.items[*next_link].command <= position;
         ++*next_link) {
        const Link *link = &file->links.items[*next_link];
        if (link->command == position)
            printf(" after %" PRIu64 " back", position - link->earlier);
    }
    putchar('\n');
}

bool command_trace_dump(const Arguments *arguments, Error *error) {
    Dump dump = {.block = ANY, .warp = ANY};
    Selection selection;
    Trace *trace = NULL;
    size_t next_link = 0;
    if (read_selection(arguments, &selection, error) &&
        number_option(arguments, OPTION_BLOCK, 0, &dump.block, error) &&
        number_option(arguments, OPTION_WARP, 0, &dump.warp, error))
        trace = open_trace(arguments, (TraceOptions){0}, error);
    for (size_t i = 0; trace && i < trace->file.commands.count && !failed(error) &&
                       !ferror(stdout) && !selection_is_done(&selection);
         i++) {
        const Command *command = &trace->file.commands.items[i];
        if (command->kind != COMMAND_LAUNCH) {
            print_command(&trace->file, i, &next_link);
            continue;
        }
        Source *source = trace_open_launch(trace, command, error);
        if (source && selection_takes(&selection, source->launch.mangled))
            dump_launch(&dump, source);
        source_close(source);
    }
    trace_close(trace);
    selection_free(&selection);
    return !failed(error);
}
