#include "sim/trace/lst/reader.h"

#include "sim/trace/lst/launch_codec.h"

// In versions 1 and 2 a wait named a stream, and followed all that had been put in it.
static void link_to_stream(LstFile *file, uint64_t stream) {
    for (size_t i = file->commands.count; i-- > 0;) {
        if (file->commands.items[i].stream == stream) {
            ARRAY_PUSH(&file->links, (Link){file->commands.count, i, AFTER_END});
            return;
        }
    }
}

static void migrate_commands(LstFile *file, ByteReader *reader) {
    BlobRef previous = {0};
    while (reader->left && !reader->bad) {
        Command command = {.kind = (CommandKind)get_at_most(reader, COMMAND_MARK)};
        command.stream = get_number(reader);
        if (command.kind == COMMAND_LAUNCH) {
            command.launch = file->launches.count;
            ARRAY_PUSH(&file->launches, get_ref(reader, &previous));
        } else {
            uint64_t to = get_number(reader);
            uint64_t from = get_number(reader);
            uint64_t bytes = get_at_most(reader, UINT64_MAX - max_u64(to, from));
            if (command.kind == COMMAND_MARK)
                link_to_stream(file, from);
            else
                command = (Command){.kind = command.kind,
                                    .stream = command.stream,
                                    .to.address = to,
                                    .from.address = from,
                                    .extent = {bytes, 1, 1}};
        }
        ARRAY_PUSH(&file->commands, command);
    }
}

static void decode_commands(LstFile *file, ByteReader *reader) {
    for (uint64_t left = get_number(reader); left && !reader->bad; left--)
        ARRAY_PUSH(&file->queues, decode_queue(reader));
    BlobRef previous = {0};
    for (uint64_t left = get_number(reader); left && !reader->bad; left--)
        ARRAY_PUSH(&file->launches, get_ref(reader, &previous));
    size_t seen = 0;
    size_t kept = 0;
    while (reader->left && !reader->bad) {
        Command command = decode_command(reader, file->commands.count, &file->links);
        reader->bad |= command.kind == COMMAND_LAUNCH && seen == file->launches.count;
        if (command.kind == COMMAND_LAUNCH && !reader->bad) {
            BlobRef body = file->launches.items[kept] = file->launches.items[seen++];
            command.kind = body.size ? COMMAND_LAUNCH : COMMAND_MARK;
            command.launch = kept;
            kept += body.size != 0;
        }
        ARRAY_PUSH(&file->commands, command);
    }
    reader->bad |= seen != file->launches.count;
    file->launches.count = kept;
}

bool lst_open(LstFile *file, FILE *stream, const char *name, Error *error) {
    BlobRef root_ref = {0};
    unsigned version = 0;
    *file = (LstFile){.name = name,
                      .blobs = blob_reader_open(stream, name, &root_ref, &version, error)};
    Bytes root = {0};
    if (file->blobs && blob_append(file->blobs, root_ref, &root, error)) {
        ByteReader reader = read_bytes(&root);
        decode_notes(&reader, &file->notes);
        if (version < 6)
            notes_add(&file->notes,
                      "the trace is of an older version, which has no allocations, so "
                      "its pages are taken to be resident");
        (version < 3 ? migrate_commands : decode_commands)(file, &reader);
        if (reader.bad)
            error_set(error, in_file(name), "the command stream is damaged");
    }
    bytes_free(&root);
    return !failed(error);
}

void lst_close(LstFile *file) {
    blob_reader_close(file->blobs);
    notes_free(&file->notes);
    free(file->queues.items);
    free(file->links.items);
    ARRAY_FOR_EACH(Command, command, &file->commands)
        command_free(command);
    free(file->commands.items);
    free(file->launches.items);
    *file = (LstFile){0};
}
