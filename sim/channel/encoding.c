#include "sim/channel/encoding.h"

#include "sim/base/version.h"

#include <lz4.h>
#include <string.h>
#include <unistd.h>

// The part of a configuration that is only numbers.
#define CONFIG_VALUE_BYTES offsetof(Config, name)

// Tells a library of another build from our own.
static char *build_stamp(void) {
    return format_string("lanesim %s %zu %zu %zu %zu", LANESIM_VERSION, sizeof(Settings),
                         sizeof(Config), sizeof(KernelResult), sizeof(Party));
}

// Unlike put_string's, this text comes back exactly, with its line ends. It may be NULL.
static void put_text(Bytes *bytes, const char *text) {
    put_number(bytes, text ? strlen(text) + 1 : 0);
    if (text)
        put_bytes(bytes, text, strlen(text) + 1);
}

static char *get_text(ByteReader *reader) {
    ByteReader text = get_slice(reader, get_number(reader));
    return text.left ? copy_chars((const char *)text.next, text.left - 1) : NULL;
}

static void get_struct(ByteReader *reader, void *value, size_t size) {
    ByteReader slice = get_slice(reader, size);
    if (!reader->bad)
        memcpy(value, slice.next, size);
}

// A result is several kilobytes, of which a short kernel leaves nearly all zero.
static void put_compressed(Bytes *bytes, const void *value, int size) {
    int room = LZ4_compressBound(size);
    char *packed = require_memory(malloc((size_t)room));
    size_t length = (size_t)LZ4_compress_default(value, packed, size, room);
    put_number(bytes, length);
    put_bytes(bytes, packed, length);
    free(packed);
}

static void get_compressed(ByteReader *reader, void *value, int size) {
    ByteReader packed = get_slice(reader, get_at_most(reader, LZ4_MAX_INPUT_SIZE));
    if (LZ4_decompress_safe((const char *)packed.next, value, (int)packed.left, size) != size)
        reader->bad = true;
}

void encode_settings(Bytes *bytes, const Settings *settings, const Config *config) {
    char *stamp = build_stamp();
    put_text(bytes, stamp);
    free(stamp);
    put_bytes(bytes, settings, sizeof *settings);
    put_text(bytes, settings->rules.kernel_pattern);
    put_text(bytes, settings->rules.ranges);
    put_bytes(bytes, config, CONFIG_VALUE_BYTES);
    put_text(bytes, config->name);
    put_text(bytes, config->description);
    for (size_t i = 0; config->plugins && i < config->plugins->files.count; i++) {
        const PluginFile *file = &config->plugins->files.items[i];
        put_text(bytes, file->file);
        put_number(bytes, file->image.count);
        put_bytes(bytes, file->image.items, file->image.count);
    }
}

static void decode_plugin(ByteReader *reader, Config *config, Error *error) {
    char *file = get_text(reader);
    ByteReader slice = get_slice(reader, get_number(reader));
    Bytes image = {0};
    put_bytes(&image, slice.next, slice.left);
    if (!reader->bad)
        plugins_add(&config->plugins, file, &image, error);
    bytes_free(&image);
    free(file);
}

bool decode_settings(const Bytes *bytes, Settings *settings, Config *config, Error *error) {
    ByteReader reader = read_bytes(bytes);
    char *ours = build_stamp();
    char *theirs = get_text(&reader);
    bool same_build = theirs && strcmp(ours, theirs) == 0;
    free(ours);
    free(theirs);
    if (!same_build)
        return false;
    get_struct(&reader, settings, sizeof *settings);
    settings->rules.kernel_pattern = get_text(&reader);
    settings->rules.ranges = get_text(&reader);
    get_struct(&reader, config, CONFIG_VALUE_BYTES);
    config->name = get_text(&reader);
    config->description = get_text(&reader);
    while (reader.left && !reader.bad && !failed(error))
        decode_plugin(&reader, config, error);
    return !reader.bad && !failed(error);
}

#define PUT_ARRAY(bytes, array)                                                                    \
    put_items(bytes, (array)->items, (array)->count * sizeof *(array)->items)
#define GET_ARRAY(reader, array)                                                                   \
    ((array)->items = get_items(reader, &(array)->count, sizeof *(array)->items))

static void put_items(Bytes *bytes, const void *items, size_t size) {
    put_number(bytes, size);
    if (size)
        put_bytes(bytes, items, size);
}

static void *get_items(ByteReader *reader, size_t *count, size_t item_size) {
    ByteReader slice = get_slice(reader, get_number(reader));
    *count = slice.left / item_size;
    return *count ? memcpy(allocate(*count, item_size), slice.next, *count * item_size) : NULL;
}

// A program's launch is never an excerpt, so it has no warps.
static void put_detail(Bytes *bytes, const Detail *detail) {
    PUT_ARRAY(bytes, &detail->instructions);
    PUT_ARRAY(bytes, &detail->activity.points);
    PUT_ARRAY(bytes, &detail->events);
    put_number(bytes, detail->events_were_cut);
    ARRAY_FOR_EACH(const HotInstruction, instruction, &detail->instructions)
        put_text(bytes, instruction->text);
}

static Bytes begin_message(SentKind kind) {
    Bytes bytes = {0};
    put_number(&bytes, kind);
    put_number(&bytes, (uint64_t)getpid());
    return bytes;
}

Bytes encode_kernel(const KernelResult *result) {
    Bytes bytes = begin_message(SENT_KERNEL);
    put_compressed(&bytes, result, sizeof *result);
    put_text(&bytes, result->mangled);
    put_text(&bytes, result->ranges);
    for (size_t i = 0; i < result->hot_count; i++)
        put_text(&bytes, result->hot[i].text);
    for (size_t i = 0; i < result->branch_count; i++)
        put_text(&bytes, result->branches[i].text);
    if (result->detail)
        put_detail(&bytes, result->detail);
    for (size_t i = 0; result->notes && i < result->notes->count; i++)
        put_text(&bytes, result->notes->items[i]);
    return bytes;
}

Bytes encode_transfer(const Transfer *transfer) {
    Bytes bytes = begin_message(SENT_TRANSFER);
    put_bytes(&bytes, transfer, sizeof *transfer);
    return bytes;
}

Bytes encode_finding(const Finding *finding) {
    Bytes bytes = begin_message(SENT_FINDING);
    put_number(&bytes, finding->kind);
    put_number(&bytes, finding->is_deliberate);
    put_number(&bytes, finding->count);
    put_text(&bytes, finding->advice);
    put_number(&bytes, finding->party_count);
    for (unsigned i = 0; i < finding->party_count; i++) {
        const Party *party = &finding->parties[i];
        put_bytes(&bytes, party, sizeof *party);
        put_text(&bytes, party->action);
        put_text(&bytes, party->actor);
        put_text(&bytes, party->kernel);
        put_text(&bytes, party->file);
        put_text(&bytes, party->instruction);
    }
    return bytes;
}

Bytes encode_failure(const Error *error) {
    Bytes bytes = begin_message(SENT_FAILURE);
    put_number(&bytes, error->kind);
    put_text(&bytes, text_string(&error->message));
    return bytes;
}

Bytes encode_text(SentKind kind, const char *text) {
    Bytes bytes = begin_message(kind);
    put_text(&bytes, text);
    return bytes;
}

Bytes encode_trace_data(const void *data, size_t size) {
    Bytes bytes = begin_message(SENT_TRACE_DATA);
    put_items(&bytes, data, size);
    return bytes;
}

Bytes encode_trace_saved(void) {
    return begin_message(SENT_TRACE_SAVED);
}

static const char *keep_text(ByteReader *reader, Notes *owner) {
    char *text = get_text(reader);
    if (!text)
        return "";
    ARRAY_PUSH(owner, text);
    return text;
}

static const Detail *decode_detail(ByteReader *reader, ChannelMessage *message) {
    Detail *detail = &message->detail;
    GET_ARRAY(reader, &detail->instructions);
    GET_ARRAY(reader, &detail->activity.points);
    GET_ARRAY(reader, &detail->events);
    detail->events_were_cut = get_number(reader);
    ARRAY_FOR_EACH(HotInstruction, instruction, &detail->instructions)
        instruction->text = keep_text(reader, &message->strings);
    return detail;
}

static void decode_kernel(ByteReader *reader, ChannelMessage *message) {
    KernelResult *result = &message->kernel;
    get_compressed(reader, result, sizeof *result);
    result->mangled = keep_text(reader, &message->strings);
    result->ranges = keep_text(reader, &message->strings);
    reader->bad |= result->hot_count > HOT_INSTRUCTIONS || result->branch_count > HOT_INSTRUCTIONS;
    for (size_t i = 0; i < result->hot_count && !reader->bad; i++)
        result->hot[i].text = keep_text(reader, &message->strings);
    for (size_t i = 0; i < result->branch_count && !reader->bad; i++)
        result->branches[i].text = keep_text(reader, &message->strings);
    if (result->detail)
        result->detail = decode_detail(reader, message);
    while (reader->left && !reader->bad)
        keep_text(reader, &message->notes);
    result->notes = &message->notes;
    result->plugin_metrics = NULL;
}

// Every pointer is replaced even if the bytes are damaged, so the finding can always be freed.
static void decode_finding(ByteReader *reader, Finding *finding) {
    finding->kind = (FindingKind)get_at_most(reader, FINDING_KIND_COUNT - 1);
    finding->is_deliberate = get_number(reader);
    finding->count = get_number(reader);
    finding->advice = get_text(reader);
    finding->party_count = (unsigned)get_at_most(reader, COUNT_OF(finding->parties));
    for (unsigned i = 0; i < finding->party_count; i++) {
        Party *party = &finding->parties[i];
        get_struct(reader, party, sizeof *party);
        party->action = get_text(reader);
        party->actor = get_text(reader);
        party->kernel = get_text(reader);
        party->file = get_text(reader);
        party->instruction = get_text(reader);
    }
    reader->bad |= !finding->advice;
}

ChannelMessage *decode_message(const Bytes *bytes) {
    ByteReader reader = read_bytes(bytes);
    ChannelMessage *message = NEW(ChannelMessage);
    message->kind = (SentKind)get_at_most(&reader, SENT_KIND_COUNT - 1);
    message->sender = get_number(&reader);
    if (message->kind == SENT_KERNEL) {
        decode_kernel(&reader, message);
    } else if (message->kind == SENT_TRANSFER) {
        get_struct(&reader, &message->transfer, sizeof message->transfer);
    } else if (message->kind == SENT_FINDING) {
        decode_finding(&reader, &message->finding);
    } else if (message->kind == SENT_FAILURE) {
        message->failure.kind = (ErrorKind)get_at_most(&reader, ERROR_INPUT);
        text_add(&message->failure.message, "%s", keep_text(&reader, &message->strings));
    } else if (message->kind == SENT_NOTICE || message->kind == SENT_ACTIVITY) {
        message->notice = keep_text(&reader, &message->strings);
    } else if (message->kind == SENT_TRACE_DATA) {
        GET_ARRAY(&reader, &message->trace_data);
    }
    if (!reader.bad)
        return message;
    channel_message_free(message);
    return NULL;
}

void channel_message_free(ChannelMessage *message) {
    detail_free(&message->detail);
    notes_free(&message->notes);
    notes_free(&message->strings);
    finding_free(&message->finding);
    error_free(&message->failure);
    bytes_free(&message->trace_data);
    free(message);
}
