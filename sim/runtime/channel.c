#include "sim/runtime/channel.h"

#include "sim/base/version.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_PACKET = 1 << 28 };

// The part of a configuration that is only numbers.
#define CONFIG_VALUE_BYTES offsetof(Config, name)

// Tells a library of another build from our own.
static char *build_stamp(void) {
    return format_string("lanesim %s %zu %zu %zu", LANESIM_VERSION, sizeof(Settings),
                         sizeof(Config), sizeof(KernelResult));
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

// Writes the size and then the bytes, and frees them.
static bool write_packet(int file, Bytes *payload) {
    Bytes packet = {0};
    uint32_t size = (uint32_t)payload->count;
    put_bytes(&packet, &size, sizeof size);
    put_bytes(&packet, payload->items, size);
    size_t done = 0;
    while (done < packet.count) {
        ssize_t written = write(file, packet.items + done, packet.count - done);
        if (written < 0 && errno != EINTR)
            break;
        done += written < 0 ? 0 : (size_t)written;
    }
    bool whole = done == packet.count;
    bytes_free(&packet);
    bytes_free(payload);
    return whole;
}

bool settings_write(int file, const Settings *settings, const Config *config, Error *error) {
    Bytes bytes = {0};
    char *stamp = build_stamp();
    put_text(&bytes, stamp);
    free(stamp);
    put_bytes(&bytes, settings, sizeof *settings);
    put_text(&bytes, settings->rules.kernel_pattern);
    put_bytes(&bytes, config, CONFIG_VALUE_BYTES);
    put_text(&bytes, config->name);
    put_text(&bytes, config->description);
    return write_packet(file, &bytes) ||
           FAIL(error, NOWHERE, "cannot write a scratch file: %s (set TMPDIR)", strerror(errno));
}

// By position, because every process of the program shares the descriptor.
static bool read_settings_packet(int file, Bytes *bytes) {
    uint32_t size = 0;
    if (pread(file, &size, sizeof size, 0) != sizeof size || size > LARGEST_PACKET)
        return false;
    bytes->count = size;
    return pread(file, ARRAY_RESERVE(bytes, size), size, sizeof size) == size;
}

static bool decode_settings(ByteReader *reader, Settings *settings, Config *config) {
    char *ours = build_stamp();
    char *theirs = get_text(reader);
    bool same_build = theirs && strcmp(ours, theirs) == 0;
    free(ours);
    free(theirs);
    if (!same_build)
        return false;
    get_struct(reader, settings, sizeof *settings);
    settings->rules.kernel_pattern = get_text(reader);
    get_struct(reader, config, CONFIG_VALUE_BYTES);
    config->name = get_text(reader);
    config->description = get_text(reader);
    return !reader->bad;
}

bool settings_read(Settings *settings, Config *config, Error *error) {
    const char *variable = getenv(SETTINGS_VARIABLE);
    uint64_t file = 0;
    if (!variable || !parse_unsigned(variable, 10, &file) || file > INT_MAX)
        return FAIL(error, NOWHERE, "this library works only under: lanesim exec -- PROGRAM");
    Bytes bytes = {0};
    if (read_settings_packet((int)file, &bytes)) {
        ByteReader reader = read_bytes(&bytes);
        if (!decode_settings(&reader, settings, config))
            error_set(error, NOWHERE, "lanesim and its stand-in library are from different builds");
    } else {
        error_set(error, NOWHERE,
                  "the files that lanesim exec passed to the program have been closed; give "
                  "lanesim exec the GPU's program itself, not one that starts it");
    }
    bytes_free(&bytes);
    return !failed(error);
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

void send_kernel(int file, const KernelResult *result) {
    Bytes bytes = {0};
    put_number(&bytes, NEWS_KERNEL);
    put_bytes(&bytes, result, sizeof *result);
    put_text(&bytes, result->mangled);
    for (size_t i = 0; i < result->hot_count; i++)
        put_text(&bytes, result->hot[i].text);
    for (size_t i = 0; i < result->branch_count; i++)
        put_text(&bytes, result->branches[i].text);
    if (result->detail)
        put_detail(&bytes, result->detail);
    ARRAY_FOR_EACH(char *const, note, result->notes)
        put_text(&bytes, *note);
    write_packet(file, &bytes);
}

void send_transfer(int file, Transfer transfer) {
    Bytes bytes = {0};
    put_number(&bytes, NEWS_TRANSFER);
    put_bytes(&bytes, &transfer, sizeof transfer);
    write_packet(file, &bytes);
}

void send_failure(int file, const Error *error) {
    Bytes bytes = {0};
    put_number(&bytes, NEWS_FAILURE);
    put_number(&bytes, error->kind);
    put_text(&bytes, text_string(&error->message));
    write_packet(file, &bytes);
}

void send_trace_saved(int file) {
    Bytes bytes = {0};
    put_number(&bytes, NEWS_TRACE_SAVED);
    write_packet(file, &bytes);
}

static const char *keep_text(ByteReader *reader, Notes *owner) {
    char *text = get_text(reader);
    if (!text)
        return "";
    ARRAY_PUSH(owner, text);
    return text;
}

static const Detail *decode_detail(ByteReader *reader, News *news) {
    Detail *detail = &news->detail;
    GET_ARRAY(reader, &detail->instructions);
    GET_ARRAY(reader, &detail->activity.points);
    GET_ARRAY(reader, &detail->events);
    detail->events_were_cut = get_number(reader);
    ARRAY_FOR_EACH(HotInstruction, instruction, &detail->instructions)
        instruction->text = keep_text(reader, &news->strings);
    return detail;
}

static void decode_kernel(ByteReader *reader, News *news) {
    KernelResult *result = &news->kernel;
    get_struct(reader, result, sizeof *result);
    result->mangled = keep_text(reader, &news->strings);
    reader->bad |= result->hot_count > HOT_INSTRUCTIONS || result->branch_count > HOT_INSTRUCTIONS;
    for (size_t i = 0; i < result->hot_count && !reader->bad; i++)
        result->hot[i].text = keep_text(reader, &news->strings);
    for (size_t i = 0; i < result->branch_count && !reader->bad; i++)
        result->branches[i].text = keep_text(reader, &news->strings);
    if (result->detail)
        result->detail = decode_detail(reader, news);
    while (reader->left && !reader->bad)
        keep_text(reader, &news->notes);
    result->notes = &news->notes;
}

static bool decode_news(const Bytes *bytes, News *news) {
    ByteReader reader = read_bytes(bytes);
    news->kind = (NewsKind)get_at_most(&reader, NEWS_KIND_COUNT - 1);
    if (news->kind == NEWS_KERNEL) {
        decode_kernel(&reader, news);
    } else if (news->kind == NEWS_TRANSFER) {
        get_struct(&reader, &news->transfer, sizeof news->transfer);
    } else if (news->kind == NEWS_FAILURE) {
        news->failure.kind = (ErrorKind)get_at_most(&reader, ERROR_INPUT);
        text_add(&news->failure.message, "%s", keep_text(&reader, &news->strings));
    }
    return !reader.bad;
}

News *news_receive(FILE *pipe, Error *error) {
    uint32_t size = 0;
    if (fread(&size, sizeof size, 1, pipe) != 1)
        return NULL;
    News *news = NEW(News);
    Bytes bytes = {0};
    if (size <= LARGEST_PACKET)
        bytes.count = fread(ARRAY_RESERVE(&bytes, size), 1, size, pipe);
    if (bytes.count != size || !decode_news(&bytes, news)) {
        error_set(
            error, NOWHERE,
            "the program's results are damaged; did two of its processes use the GPU at once?");
        news_free(news);
        news = NULL;
    }
    bytes_free(&bytes);
    return news;
}

void news_free(News *news) {
    detail_free(&news->detail);
    notes_free(&news->notes);
    notes_free(&news->strings);
    error_free(&news->failure);
    free(news);
}
