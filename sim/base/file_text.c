#include "sim/base/text_maker.h"

#include "sim/base/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int file;
    uint64_t file_bytes;
    struct archive *archive;
    bool is_empty;
    char *problem;
} FileText;

static TextPiece next_piece(void *context, Error *error) {
    (void)error;
    FileText *source = context;
    const void *text = NULL;
    size_t length = 0;
    la_int64_t offset = 0;
    int status = source->is_empty
                     ? ARCHIVE_EOF
                     : archive_read_data_block(source->archive, &text, &length, &offset);
    if (status < ARCHIVE_OK && !source->problem)
        source->problem = describe_damage(source->archive);
    double consumed = (double)archive_filter_bytes(source->archive, -1);
    return (TextPiece){.text = text,
                       .length = status == ARCHIVE_OK ? length : 0,
                       .progress = source->file_bytes ? consumed / (double)source->file_bytes : 0,
                       .problem = source->problem};
}

static void close_file(void *context) {
    FileText *source = context;
    archive_read_free(source->archive);
    close(source->file);
    free(source->problem);
    free(source);
}

bool open_file_text(const char *path, TextMaker *maker, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAIL(error, in_file(path), "cannot open: %s", strerror(errno));
    FileText *source = NEW(FileText);
    struct stat status;
    source->file = file;
    source->file_bytes = fstat(file, &status) == 0 ? (uint64_t)status.st_size : 0;
    source->archive = new_decompressor();
    archive_read_support_format_raw(source->archive);
    archive_read_support_format_empty(source->archive);
    *maker = (TextMaker){next_piece, close_file, source};
    struct archive_entry *entry = NULL;
    int found = archive_read_open_fd(source->archive, file, ARCHIVE_READ_BYTES);
    found = found == ARCHIVE_OK ? archive_read_next_header(source->archive, &entry) : found;
    source->is_empty = found == ARCHIVE_EOF;
    if (found >= ARCHIVE_OK)
        return true;
    source->problem = describe_damage(source->archive);
    error_set(error, in_file(path), "%s", source->problem);
    close_file(source);
    return false;
}
