// The host's side of hostcalls. A wave takes a packet from one stack, fills it, pushes it on
// another and interrupts. The layout is the one that ROCm's device library expects.
#include "sim/exec/amdgpu/running.h"
#include "sim/exec/printf.h"

enum {
    SERVICE_PRINTF = 2,
    SERVICE_MEMORY = 3,
    SLOT_WORDS = 8,
    SLAB_BYTES = 2 << 20,
    PAGE_BYTES = 4096
};

// The first word of each piece of a message.
enum { PIECE_BEGINS = 1, PIECE_ENDS = 2, PIECE_LENGTH_SHIFT = 5, PIECE_ID_SHIFT = 8 };

typedef struct {
    uint64_t next, lanes;
    uint32_t service, awaits_answer;
} Header;

typedef uint64_t Payload[WAVE_LANES][SLOT_WORDS];

typedef struct {
    uint64_t headers, payloads, doorbell;
    uint64_t free_stack, ready_stack; // the bits above a packet's index count its uses
    uint64_t index_mask;
    struct {
        uint64_t kind, value, mailbox; // with no mailbox, a wave does not interrupt
        uint64_t event, mailbox_contents;
    } signal;
} Buffer;

// One for each wave that may be running, after a first that stands for none.
static uint64_t packet_count(const Executor *executor) {
    const Source *source = &executor->base;
    uint64_t waves = min_u64(volume(source->launch.grid), source->resident_blocks) *
                     warps_per_block(&source->launch);
    uint64_t count = 2;
    while (count <= waves)
        count *= 2;
    return count;
}

// Kernels can write to the buffer, so the host goes by its own idea of where things are.
static Header *headers_of(const AmdExecutor *executor) {
    return host_pointer(executor->hostcalls + sizeof(Buffer));
}

static Payload *payloads_of(const AmdExecutor *executor) {
    return (Payload *)(headers_of(executor) + packet_count(&executor->base));
}

uint64_t hostcall_buffer_bytes(const Executor *executor) {
    return sizeof(Buffer) + packet_count(executor) * (sizeof(Header) + sizeof(Payload));
}

void set_up_hostcalls(AmdExecutor *executor, uint64_t address) {
    executor->hostcalls = address;
    Buffer *buffer = host_pointer(address);
    Header *headers = headers_of(executor);
    uint64_t count = packet_count(&executor->base);
    *buffer =
        (Buffer){.headers = (uintptr_t)headers,
                 .payloads = (uintptr_t)payloads_of(executor),
                 .doorbell = (uintptr_t)&buffer->signal,
                 .free_stack = 1,
                 .index_mask = count - 1,
                 .signal = {.kind = 1, .mailbox = (uintptr_t)&buffer->signal.mailbox_contents}};
    for (uint64_t i = 1; i + 1 < count; i++)
        headers[i].next = i + 1;
}

// A message is whole words: which stream, the format, and the arguments. Strings stand in place.
typedef struct {
    PrintArguments base;
    ByteReader rest;
} Message;

static uint64_t take_number(PrintArguments *arguments, unsigned bytes) {
    return get_fixed(&((Message *)arguments)->rest, sizeof(uint64_t)) & low_bits(8 * bytes);
}

static void take_string(PrintArguments *arguments, Text *string) {
    ByteReader *rest = &((Message *)arguments)->rest;
    size_t length = rest->left ? strnlen((const char *)rest->next, rest->left) : 0;
    text_add(string, "%.*s", (int)length, length ? (const char *)rest->next : "");
    get_slice(rest, round_up(length + 1, sizeof(uint64_t)));
}

// Only a failed assertion writes to standard error, and it traps next. Returns the length.
static uint64_t print(AmdExecutor *executor, unsigned lane, const Bytes *bytes) {
    Message message = {{take_number, take_string}, read_bytes(bytes)};
    Text format = {0};
    Text text = {0};
    bool to_standard_error = take_number(&message.base, 1) & 1;
    take_string(&message.base, &format);
    device_printf(text_string(&format), &message.base, &text);
    const char *printed = text_string(&text);
    if (to_standard_error)
        machine_fault(executor->caller, FAULT_ASSERT, lane, "%.*s", (int)strcspn(printed, "\n"),
                      printed);
    else
        fwrite(printed, 1, text.count, executor->base.request.printed);
    uint64_t length = text.count;
    text_free(&format);
    text_free(&text);
    return length;
}

static size_t begin_message(AmdExecutor *executor) {
    if (executor->spare_messages.count)
        return executor->spare_messages.items[--executor->spare_messages.count];
    ARRAY_PUSH(&executor->messages, (Bytes){0});
    return executor->messages.count - 1;
}

// Returns the word with which the message goes on, or after its end printf's result.
static uint64_t take_piece(AmdExecutor *executor, unsigned lane, const uint64_t *slot) {
    uint64_t id = slot[0] & PIECE_BEGINS ? begin_message(executor) : slot[0] >> PIECE_ID_SHIFT;
    if (id >= executor->messages.count) {
        machine_fault(executor->caller, FAULT_ILLEGAL_ADDRESS, lane,
                      "its message to the host is damaged");
        return 0;
    }
    Bytes *message = &executor->messages.items[id];
    put_bytes(message, slot + 1, (slot[0] >> PIECE_LENGTH_SHIFT) % SLOT_WORDS * sizeof *slot);
    if (!(slot[0] & PIECE_ENDS))
        return id << PIECE_ID_SHIFT;
    uint64_t length = print(executor, lane, message);
    message->count = 0;
    ARRAY_PUSH(&executor->spare_messages, id);
    return length;
}

// The device library tells a slab of small blocks from one large block by its alignment.
static uint64_t serve_lane(AmdExecutor *executor, uint32_t service, unsigned lane,
                           const uint64_t *slot) {
    if (service == SERVICE_PRINTF)
        return take_piece(executor, lane, slot);
    if (service == SERVICE_MEMORY && !slot[0])
        return heap_allocate(executor->base.memory, executor->base.request.heap_bytes, slot[1],
                             slot[1] == SLAB_BYTES ? SLAB_BYTES : PAGE_BYTES);
    if (service == SERVICE_MEMORY)
        heap_free(executor->caller, lane, slot[0]);
    else
        machine_fault(executor->caller, FAULT_ILLEGAL_INSTRUCTION, lane,
                      "hostcall service %u is not supported", service);
    return 0;
}

void serve_hostcalls(Machine *machine) {
    AmdExecutor *executor = (AmdExecutor *)executor_behind(machine);
    executor->caller = machine;
    if (!executor->hostcalls || !may_call_host(machine))
        return;
    Buffer *buffer = host_pointer(executor->hostcalls);
    uint64_t count = packet_count(&executor->base);
    machine->disturbed = true;
    for (uint64_t left = count; buffer->ready_stack && left; left--) {
        Header *header = &headers_of(executor)[buffer->ready_stack % count];
        Payload *payload = &payloads_of(executor)[buffer->ready_stack % count];
        FOR_EACH_BIT(lane, header->lanes)
            (*payload)[lane][0] =
                serve_lane(executor, header->service, (unsigned)lane, (*payload)[lane]);
        header->awaits_answer = 0;
        buffer->ready_stack = header->next;
    }
}
