#include "sim/trace/nvbit/header.h"

#include "isa/sass/decode.h"
#include "sim/trace/nvbit/scan.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { NEWEST_VERSION = 6 };

typedef enum {
    KEY_NAME,
    KEY_GRID,
    KEY_BLOCK,
    KEY_SHARED,
    KEY_REGISTERS,
    KEY_ARCH,
    REQUIRED_KEYS,
    KEY_ID = REQUIRED_KEYS,
    KEY_STREAM,
    KEY_SHARED_WINDOW,
    KEY_LOCAL_WINDOW,
    KEY_VERSION,
    KEY_SOURCE_LINES,
    KEY_COUNT
} HeaderKey;

static const struct {
    const char *name;
    int base; // of a number; 0 for other values
    uint64_t least, most;
} keys[KEY_COUNT] = {
    [KEY_NAME] = {"kernel name", 0, 0, 0},
    [KEY_GRID] = {"grid dim", 0, 1, MAX_GRID_BLOCKS},
    [KEY_BLOCK] = {"block dim", 0, 1, MAX_BLOCK_THREADS},
    [KEY_SHARED] = {"shmem", 10, 0, MAX_SHARED_BYTES},
    [KEY_REGISTERS] = {"nregs", 10, 0, MAX_KERNEL_REGISTERS},
    [KEY_ARCH] = {"binary version", 10, 30, 999},
    [KEY_ID] = {"kernel id", 10, 0, INT64_MAX},
    [KEY_STREAM] = {"cuda stream id", 10, 0, UINT64_MAX},
    [KEY_SHARED_WINDOW] = {"shmem base_addr", 16, 0, UINT64_MAX},
    [KEY_LOCAL_WINDOW] = {"local mem base_addr", 16, 0, UINT64_MAX},
    [KEY_VERSION] = {"accelsim tracer version", 10, 0, NEWEST_VERSION},
    [KEY_SOURCE_LINES] = {"enable lineinfo", 10, 0, 1},
};

typedef struct {
    uint64_t line; // 0 if the key has not come
    uint64_t number;
} Value;

bool nvbit_parse_dim3(const char *text, Dim3 *size) {
    uint32_t *parts[] = {&size->x, &size->y, &size->z};
    text = skip_blanks(text);
    bool bracketed = *text == '(';
    text += bracketed;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (i && *text++ != ',')
            return false;
        text = skip_blanks(text);
        char *end = NULL;
        unsigned long long value = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || value > UINT32_MAX)
            return false;
        *parts[i] = (uint32_t)value;
        text = skip_blanks(end);
    }
    return strcmp(text, bracketed ? ")" : "") == 0;
}

static bool parse_value(HeaderKey key, char *text, Launch *launch, uint64_t *number) {
    if (key == KEY_NAME) {
        make_printable(text, false);
        launch->mangled = copy_string(text);
        return true;
    }
    if (key == KEY_GRID || key == KEY_BLOCK) {
        Dim3 *size = key == KEY_GRID ? &launch->grid : &launch->block;
        *number = nvbit_parse_dim3(text, size) ? volume(*size) : 0;
        return true;
    }
    if (key == KEY_VERSION) // 1.2 counts as 1
        text[strcspn(text, ".")] = '\0';
    // Some tracers print the stream handle as a signed number.
    const char *cursor = text;
    if (key == KEY_STREAM && *text == '-')
        return scan_signed(&cursor, number) && !*cursor;
    return parse_unsigned(text, keys[key].base, number);
}

// The GPU's architecture stands in only for junk, since code may run on a later GPU.
static bool take_given(HeaderKey key, const LaunchShape *given, bool is_sound, uint64_t *number) {
    bool is_given = key == KEY_REGISTERS ? given->registers != 0
                    : key == KEY_SHARED  ? given->has_shared_bytes
                                         : key == KEY_ARCH && !is_sound && given->arch;
    uint64_t value = key == KEY_REGISTERS ? given->registers
                     : key == KEY_SHARED  ? given->shared_bytes
                                          : given->arch;
    is_given = is_given && value >= keys[key].least && value <= keys[key].most;
    *number = is_given ? value : *number;
    return is_given;
}

static bool read_key(char *line, Place place, const LaunchShape *given, Launch *launch,
                     Value *values, Error *error) {
    char *equals = strchr(line, '=');
    if (!equals)
        return FAIL(error, place, "expected '-key = value' in the header");
    char *text = equals + 1 + strspn(equals + 1, " \t");
    while (is_blank(equals[-1]))
        equals--;
    *equals = '\0';

    HeaderKey key = 0;
    while (key < KEY_COUNT && strcmp(line + 1, keys[key].name) != 0)
        key++;
    if (key == KEY_COUNT)
        return true;
    Value *value = &values[key];
    if (value->line)
        return FAIL(error, place, "'%s' was already given on line %" PRIu64, line, value->line);
    value->line = place.line;
    bool is_sound = parse_value(key, text, launch, &value->number) &&
                    value->number >= keys[key].least && value->number <= keys[key].most;
    if (take_given(key, given, is_sound, &value->number)) {
        make_printable(text, false);
        notes_add(&launch->notes,
                  "the header's '%s' is '%.60s', and %" PRIu64 " was taken in its place", line + 1,
                  text, value->number);
        return true;
    }
    if (is_sound)
        return true;
    if (keys[key].base == 16)
        return FAIL(error, place, "'%s' is '%.60s', but must be a hexadecimal address", line, text);
    return FAIL(error, place, "'%s' is '%.60s', but must be %s from %" PRIu64 " to %" PRIu64 "%s",
                line, text, keys[key].base ? "a number" : "(x,y,z) with a product", keys[key].least,
                keys[key].most,
                key == KEY_REGISTERS ? "; --registers N overrides it"
                : key == KEY_SHARED  ? "; --shared-bytes N overrides it"
                : key == KEY_ARCH    ? "; --arch sm_N or --gpu overrides it"
                                     : "");
}

static void apply_values(const Value *values, bool two_immediates, NvbitHeader *header) {
    Launch *launch = &header->launch;
    launch->id = values[KEY_ID].number;
    launch->stream = values[KEY_STREAM].number;
    launch->arch = (unsigned)values[KEY_ARCH].number;
    launch->registers = (uint32_t)values[KEY_REGISTERS].number;
    launch->shared_bytes = (uint32_t)values[KEY_SHARED].number;
    launch->lanes = SASS_LANES;
    launch->cluster = (Dim3){1, 1, 1};
    launch->active_masks_inferred = true;

    unsigned version = (unsigned)values[KEY_VERSION].number;
    header->format = (NvbitFormat){
        .version = version,
        .immediates = version >= 6 || two_immediates ? 2 : version >= 4,
        .has_source_lines = values[KEY_SOURCE_LINES].number != 0,
        .shared_window = values[KEY_SHARED_WINDOW].number,
        .local_window = values[KEY_LOCAL_WINDOW].number,
    };
    header->origin.lines[FIELD_BLOCK] = values[KEY_BLOCK].line;
    header->origin.lines[FIELD_REGISTERS] = values[KEY_REGISTERS].line;
    header->origin.lines[FIELD_SHARED] = values[KEY_SHARED].line;
}

bool nvbit_read_header(LineReader *reader, const LaunchShape *given, NvbitHeader *header,
                       Line *line, Error *error) {
    Value values[KEY_COUNT] = {{0}};
    bool two_immediates = false; // two tracers call themselves version 5; only this comment differs
    bool has_body = false;
    while (!has_body && line_reader_next(reader, line, error)) {
        if (line->text[0] == '-') {
            if (!read_key(line->text, line_reader_place(reader), given, &header->launch, values,
                          error))
                return false;
        } else if (starts_with(line->text, "#traces format")) {
            two_immediates = strstr(line->text, "immediate2") != NULL;
        } else {
            has_body = line->length && (line->text[0] != '#' || ends_with(line->text, "_TB"));
        }
    }
    Place place = line_reader_place(reader);
    for (HeaderKey key = 0; key < REQUIRED_KEYS; key++) {
        if (!values[key].line)
            return FAIL(error, place, "the header ends here with no '-%s = ...' line",
                        keys[key].name);
    }
    if (!has_body)
        return FAIL(error, place, "the trace ends after its header: it is truncated");
    header->origin.file = place.file;
    apply_values(values, two_immediates, header);
    return true;
}
