#include "sim/channel/receiver.h"

#include "sim/base/files.h"
#include "sim/channel/folder.h"

#include <errno.h>
#include <string.h>

static FILE *create_file(const Receiver *receiver, const char *name, const Bytes *contents,
                         Error *error) {
    char *path = format_string("%s/%s", receiver->folder, name);
    FILE *file = fopen(path, "w+e");
    if (!file || (contents && fwrite(contents->items, contents->count, 1, file) != 1) ||
        fflush(file) != 0)
        error_set(error, in_file(path), "cannot write: %s (set TMPDIR)", strerror(errno));
    free(path);
    return file;
}

bool receiver_open(Receiver *receiver, const Settings *settings, const Config *config,
                   Error *error) {
    char *folder = make_scratch_folder(error);
    // The program may change its working folder, and TMPDIR may be relative.
    *receiver = (Receiver){.folder = folder ? require_memory(realpath(folder, NULL)) : NULL};
    free(folder);
    if (!receiver->folder)
        return false;
    Bytes bytes = {0};
    encode_settings(&bytes, settings, config);
    FILE *file = create_file(receiver, SETTINGS_FILE, &bytes, error);
    if (file)
        fclose(file);
    bytes_free(&bytes);
    receiver->loader_log = create_file(receiver, LOADER_LOG_FILE, NULL, error);
    char *path = format_string("%s/" RING_FILE, receiver->folder);
    receiver->ring = ring_create(path, error);
    free(path);
    return !failed(error);
}

void receiver_close(Receiver *receiver) {
    ring_unmap(receiver->ring);
    if (receiver->loader_log)
        fclose(receiver->loader_log);
    if (receiver->folder)
        remove_folder(receiver->folder);
    free(receiver->folder);
    bytes_free(&receiver->buffer);
    *receiver = (Receiver){0};
}

// A line that is still being written is left for the next call.
static ChannelMessage *next_from_loader(FILE *log) {
    char *line = NULL;
    size_t room = 0;
    clearerr(log);
    ssize_t length = getline(&line, &room, log);
    if (length <= 0 || line[length - 1] != '\n') {
        if (length > 0)
            fseek(log, -length, SEEK_CUR);
        free(line);
        return NULL;
    }
    line[length - 1] = '\0';
    ChannelMessage *message = NEW(ChannelMessage);
    ARRAY_PUSH(&message->strings, line);
    message->kind = *line == LOADER_FAILURE ? SENT_FAILURE : SENT_NOTICE;
    message->notice = line + (length > 1);
    if (message->kind == SENT_FAILURE)
        error_set(&message->failure, NOWHERE, "%s", message->notice);
    return message;
}

ChannelMessage *receiver_next(Receiver *receiver, Error *error) {
    for (RingState state; (state = ring_read(receiver->ring, &receiver->buffer)) != RING_EMPTY;) {
        ChannelMessage *message = state == RING_MESSAGE ? decode_message(&receiver->buffer) : NULL;
        if (message)
            return message;
        error_set(error, NOWHERE,
                  "the program's results are damaged; did it write through a stray pointer?");
    }
    return next_from_loader(receiver->loader_log);
}

bool receiver_check_nothing_pending(const Receiver *receiver, Error *error) {
    const PendingSlot *slots = receiver->ring->pending;
    for (const PendingSlot *slot = slots; slot < slots + MOST_PENDING_PROCESSES; slot++) {
        if (!slot->process || failed(error))
            continue;
        error_set(
            error, NOWHERE,
            "results were lost: process %d (%.*s) was killed, or called _exit or exec, before "
            "its work on the GPU had finished",
            (int)slot->process, (int)sizeof slot->name, slot->name);
        error->kind = ERROR_SIMULATION;
    }
    return !failed(error);
}

bool receiver_trace_was_begun(const Receiver *receiver) {
    return receiver->ring->trace_is_taken;
}
