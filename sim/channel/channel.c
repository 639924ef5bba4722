#include "sim/channel/channel.h"

#include "sim/base/clock_library.h"
#include "sim/channel/encoding.h"
#include "sim/channel/folder.h"
#include "sim/channel/ring.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct ResultChannel {
    SharedRing *ring;
    PendingSlot *slot; // This is the last slot held, which another process may have by now.
    FILE *trace;
    pid_t trace_owner;
};

static bool read_settings(const char *path, Settings *settings, Config *config, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, in_file(path), "cannot open: %s; has its lanesim exec ended?",
                    strerror(errno));
    Bytes bytes = {0};
    put_stream(&bytes, file);
    fclose(file);
    bool is_ours = decode_settings(&bytes, settings, config, error);
    bytes_free(&bytes);
    return is_ours ||
           FAIL(error, NOWHERE, "lanesim and its stand-in library are from different builds");
}

ResultChannel *channel_open(Settings *settings, Config *config, Error *error) {
    const char *folder = getenv(CHANNEL_VARIABLE);
    if (!folder) {
        error_set(error, NOWHERE,
                  "this library works only under: lanesim exec -- PROGRAM. A program that starts "
                  "another must pass on its environment");
        return NULL;
    }
    char *settings_path = format_string("%s/" SETTINGS_FILE, folder);
    char *ring_path = format_string("%s/" RING_FILE, folder);
    SharedRing *ring =
        read_settings(settings_path, settings, config, error) ? ring_map(ring_path, error) : NULL;
    free(settings_path);
    free(ring_path);
    if (!ring)
        return NULL;
    ResultChannel *channel = NEW(ResultChannel);
    *channel = (ResultChannel){.ring = ring, .slot = ring->pending};
    if (!lanesim_clock_enter)
        channel_send_notice(channel, "the program replaced LD_PRELOAD, so its clocks measure how "
                                     "long the simulation takes; add to that variable instead");
    return channel;
}

// With nobody to report to, there is no point in simulating further.
static void send_message(ResultChannel *channel, Bytes message) {
    if (!ring_write(channel->ring, &message))
        _exit(ERROR_SIMULATION);
    bytes_free(&message);
}

void channel_send_kernel(ResultChannel *channel, const KernelResult *result) {
    send_message(channel, encode_kernel(result));
}

void channel_send_transfer(ResultChannel *channel, const Transfer *transfer) {
    send_message(channel, encode_transfer(transfer));
}

void channel_send_finding(ResultChannel *channel, const Finding *finding) {
    send_message(channel, encode_finding(finding));
}

void channel_send_failure(ResultChannel *channel, const Error *error) {
    send_message(channel, encode_failure(error));
}

__attribute__((format(printf, 3, 0))) static void send_text(ResultChannel *channel, SentKind kind,
                                                            const char *format, va_list arguments) {
    Text text = {0};
    text_add_list(&text, format, arguments);
    send_message(channel, encode_text(kind, text_string(&text)));
    text_free(&text);
}

void channel_send_notice(ResultChannel *channel, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    send_text(channel, SENT_NOTICE, format, arguments);
    va_end(arguments);
}

void channel_begin_activity(ResultChannel *channel, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    send_text(channel, SENT_ACTIVITY, format, arguments);
    va_end(arguments);
}

void channel_end_activity(ResultChannel *channel) {
    send_message(channel, encode_text(SENT_ACTIVITY, ""));
}

static void take_pending_slot(ResultChannel *channel, pid_t process) {
    PendingSlot *slots = channel->ring->pending;
    for (PendingSlot *slot = slots; slot < slots + MOST_PENDING_PROCESSES; slot++) {
        if (slot->process || !atomic_compare_exchange_strong(&slot->process, &(pid_t){0}, process))
            continue;
        strncpy(slot->name, program_invocation_short_name, sizeof slot->name - 1);
        channel->slot = slot;
        return;
    }
    Error error = {0};
    error_set(&error, NOWHERE, "more than %d processes have work for the GPU at once",
              MOST_PENDING_PROCESSES);
    channel_send_failure(channel, &error);
    error_free(&error);
}

// The slot holds a process id, so that a forked child does not clear its parent's.
void channel_set_pending(ResultChannel *channel, bool is_pending) {
    if (!is_pending && !channel->slot->process)
        return;
    pid_t process = getpid();
    bool was_pending = channel->slot->process == process;
    if (is_pending && !was_pending)
        take_pending_slot(channel, process);
    else if (was_pending && !is_pending)
        channel->slot->process = 0;
}

// A forked child would otherwise send the stream's buffer a second time as it exits.
static ssize_t write_trace(void *cookie, const char *data, size_t size) {
    ResultChannel *channel = cookie;
    if (channel->trace_owner != getpid()) {
        errno = EPERM;
        return 0;
    }
    send_message(channel, encode_trace_data(data, size));
    return (ssize_t)size;
}

FILE *channel_open_trace(ResultChannel *channel, Error *error) {
    if (atomic_exchange(&channel->ring->trace_is_taken, true)) {
        error_set(error, in_file("--save-trace"), "only one process of a program may use the GPU");
        return NULL;
    }
    channel->trace_owner = getpid();
    channel->trace =
        require_memory(fopencookie(channel, "w", (cookie_io_functions_t){.write = write_trace}));
    return channel->trace;
}

void channel_send_trace_saved(ResultChannel *channel) {
    if (fflush(channel->trace) == 0)
        send_message(channel, encode_trace_saved());
}
