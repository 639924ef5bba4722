#include "sim/trace/lst/reader.h"

#include "sim/trace/lst/launch_codec.h"

static bool decode_root(LstFile *file, const Bytes *root) {
    ByteReader reader = read_bytes(root);
    decode_notes(&reader, &file->notes);
    BlobRef previous = {0};
    while (reader.left && !reader.bad) {
        Command command = {.kind = (CommandKind)get_at_most(&reader, COMMAND_KIND_COUNT - 1)};
        command.stream = get_number(&reader);
        if (command.kind == COMMAND_LAUNCH) {
            command.launch = file->launches.count;
            ARRAY_PUSH(&file->launches, get_ref(&reader, &previous));
        } else {
            command.to = get_number(&reader);
            command.from = get_number(&reader);
            command.bytes = get_at_most(&reader, UINT64_MAX - max_u64(command.to, command.from));
        }
        ARRAY_PUSH(&file->commands, command);
    }
    return !reader.bad;
}

bool lst_open(LstFile *file, FILE *stream, const char *name, Error *error) {
    BlobRef root_ref = {0};
    *file = (LstFile){.name = name, .blobs = blob_reader_open(stream, name, &root_ref, error)};
    Bytes root = {0};
    if (file->blobs && blob_append(file->blobs, root_ref, &root, error) &&
        !decode_root(file, &root))
        error_set(error, in_file(name), "the command stream is damaged");
    bytes_free(&root);
    return !failed(error);
}

void lst_close(LstFile *file) {
    blob_reader_close(file->blobs);
    notes_free(&file->notes);
    free(file->commands.items);
    free(file->launches.items);
    *file = (LstFile){0};
}
