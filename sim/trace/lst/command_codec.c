#include "sim/trace/lst/command_codec.h"

#include "sim/base/ranges.h"

enum {
    ORDERING = 3,
    IN_GRAPH = 1 << 2,
    PROGRAMMATIC = 1 << 3,
    PAGEABLE = 1 << 4,
    HOST_ONLY = 1 << 5,
    COOPERATIVE = 1 << 6,
    HAS_DELAY = 1 << 7,
    PROFILED = 1 << 8,
    HAS_RANGES = 1 << 9,
    COMMAND_FLAGS = (1 << 10) - 1
};

// Nearly 20 minutes, which keeps a damaged trace's times from overflowing.
#define LONGEST_DELAY (UINT64_C(1) << 50)

void encode_delay(uint64_t delay, uint8_t *bytes) {
    delay = min_u64(delay, LONGEST_DELAY);
    for (unsigned i = 0; i < DELAY_BYTES; i++)
        bytes[i] = (uint8_t)((delay >> 7 * i & 0x7f) | (i + 1 < DELAY_BYTES ? 0x80 : 0));
}

void encode_queue(const QueueSpec *queue, Bytes *bytes) {
    put_number(bytes, queue->stream);
    put_number(bytes, queue->kind);
    put_number(bytes, sm_set_size(&queue->sms));
    for (size_t word = 0; word < COUNT_OF(queue->sms.words); word++) {
        FOR_EACH_BIT(sm, queue->sms.words[word])
            put_number(bytes, 64 * word + sm);
    }
}

QueueSpec decode_queue(ByteReader *reader) {
    QueueSpec queue = {.stream = get_number(reader)};
    queue.kind = (QueueKind)get_at_most(reader, QUEUE_INDEPENDENT);
    for (uint64_t left = get_at_most(reader, MAX_SMS); left; left--)
        sm_set_add(&queue.sms, get_at_most(reader, MAX_SMS - 1));
    return queue;
}

static void put_rows(Bytes *bytes, Rows rows, bool on_device) {
    put_number(bytes, on_device ? rows.address : 0);
    put_number(bytes, on_device ? rows.pitch : 0);
    put_number(bytes, on_device ? rows.slice_pitch : 0);
}

static Rows get_rows(ByteReader *reader) {
    Rows rows = {.address = get_number(reader)};
    rows.pitch = get_number(reader);
    rows.slice_pitch = get_number(reader);
    return rows;
}

static void put_ranges(Bytes *bytes, const char *ranges) {
    Range range;
    uint64_t count = 0;
    for (const char *rest = ranges; ranges_next(&rest, &range);)
        count++;
    put_number(bytes, count);
    while (ranges_next(&ranges, &range)) {
        put_number(bytes, range.number);
        put_number(bytes, (uint64_t)range.length);
        put_bytes(bytes, range.name, (size_t)range.length);
    }
}

static char *get_ranges(ByteReader *reader) {
    Text ranges = {0};
    for (uint64_t left = get_at_most(reader, MOST_OPEN_RANGES); left && !reader->bad; left--) {
        uint64_t number = get_number(reader);
        char *name = get_string(reader);
        ranges_add(&ranges, number, name);
        free(name);
    }
    return ranges.items;
}

void encode_command(const Command *command, const Link *links, size_t count, Bytes *bytes) {
    bool is_skipped = command->kind == COMMAND_LAUNCH && command->treatment == LAUNCH_SKIPPED;
    CommandKind kind = is_skipped ? COMMAND_MARK : command->kind;
    bool has_delay = kind == COMMAND_CALL || command->delay;
    bool has_ranges = kind == COMMAND_LAUNCH && command->ranges;
    put_number(bytes, kind);
    put_number(bytes, command->stream);
    put_number(bytes, command->ordering | (command->in_graph ? IN_GRAPH : 0) |
                          (command->programmatic ? PROGRAMMATIC : 0) |
                          (command->pageable ? PAGEABLE : 0) |
                          (command->host_only ? HOST_ONLY : 0) |
                          (command->cooperative ? COOPERATIVE : 0) | (has_delay ? HAS_DELAY : 0) |
                          (command->is_profiled ? PROFILED : 0) | (has_ranges ? HAS_RANGES : 0));
    put_number(bytes, count);
    for (const Link *link = links; link < links + count; link++) {
        put_number(bytes, link->command - link->earlier);
        put_number(bytes, link->relation);
    }
    if (has_delay) {
        uint8_t delay[DELAY_BYTES];
        encode_delay(command->delay, delay);
        put_bytes(bytes, delay, sizeof delay);
    }
    if (kind == COMMAND_LAUNCH)
        put_number(bytes, command->priority);
    if (has_ranges)
        put_ranges(bytes, command->ranges);
    if (kind == COMMAND_PAGES) {
        put_number(bytes, command->change);
        put_number(bytes, command->to.address);
        put_number(bytes, command->extent.width);
    }
    if (!is_transfer(command))
        return;
    put_rows(bytes, command->to, !command->host_only && kind != COMMAND_COPY_TO_HOST);
    put_rows(bytes, command->from,
             !command->host_only &&
                 (kind == COMMAND_COPY_TO_HOST || kind == COMMAND_COPY_ON_DEVICE));
    put_number(bytes, command->extent.width);
    put_number(bytes, command->extent.height);
    put_number(bytes, command->extent.depth);
}

// No GPU has a larger allocation, and each page of one takes time.
static void get_page_change(ByteReader *reader, Command *command) {
    command->change = (PageChange)get_at_most(reader, PAGE_CHANGE_COUNT - 1);
    command->to.address = get_at_most(reader, bit(56));
    command->extent = (Extent){get_at_most(reader, bit(41)), 1, 1};
}

Command decode_command(ByteReader *reader, uint64_t position, Links *links) {
    Command command = {.kind = (CommandKind)get_at_most(reader, COMMAND_KIND_COUNT - 1)};
    command.stream = get_number(reader);
    uint64_t flags = get_at_most(reader, COMMAND_FLAGS);
    command.ordering = (Ordering)(flags & ORDERING);
    command.in_graph = (flags & IN_GRAPH) != 0;
    command.programmatic = (flags & PROGRAMMATIC) != 0;
    command.pageable = (flags & PAGEABLE) != 0;
    command.host_only = (flags & HOST_ONLY) != 0;
    command.cooperative = (flags & COOPERATIVE) != 0;
    command.is_profiled = (flags & PROFILED) != 0;
    unsigned parents = 0;
    for (uint64_t left = get_number(reader); left && !reader->bad; left--) {
        uint64_t distance = get_at_most(reader, position);
        Relation relation = (Relation)get_at_most(reader, CHILD_OF);
        parents += relation == CHILD_OF;
        ARRAY_PUSH(links, (Link){position, position - distance, relation});
        reader->bad |=
            !distance || parents > 1 ||
            (parents && (command.ordering != ORDER_DETACHED || command.kind == COMMAND_HOST_WAIT));
    }
    if (flags & HAS_DELAY)
        command.delay = get_at_most(reader, LONGEST_DELAY);
    if (command.kind == COMMAND_LAUNCH)
        command.priority = (unsigned)get_at_most(reader, UINT16_MAX);
    if (command.kind == COMMAND_LAUNCH && (flags & HAS_RANGES))
        command.ranges = get_ranges(reader);
    if (command.kind == COMMAND_PAGES)
        get_page_change(reader, &command);
    if (!is_transfer(&command))
        return command;
    command.to = get_rows(reader);
    command.from = get_rows(reader);
    command.extent.width =
        get_at_most(reader, UINT64_MAX - max_u64(command.to.address, command.from.address));
    command.extent.height = get_at_most(reader, UINT32_MAX);
    command.extent.depth = get_at_most(reader, UINT32_MAX);
    return command;
}
