#include "tests/support/capture.h"

#include <sys/stat.h>

enum { SIMDS = 4, TURN = 4, FIRST_START = 1000, WORKGROUP_INTERVAL = 200, CODE_OBJECT = 7 };

typedef struct {
    size_t first, count;
} Rows;

static void add_row(json_t *code, const char *text, json_int_t address) {
    json_array_append_new(code, json_pack("[s, i, I, s, i, I, i, i, i, i]", text, 0,
                                          (json_int_t)json_array_size(code), "/src/test.hip:12",
                                          CODE_OBJECT, address, 0, 0, 0, 0));
}

static Rows add_program(json_t *code, const char *program, json_int_t *address) {
    size_t first = json_array_size(code);
    char *rest = NULL;
    for (char *line = strtok_r(keep(format_string("%s; s_endpgm", program)), ";", &rest);
         line && !strstr(line, "..."); line = strtok_r(NULL, ";", &rest)) {
        char *end = NULL;
        uint64_t repeats = strtoull(line + strspn(line, "@ "), &end, 10);
        *address += strchr(line, '@') ? 64 : 0;
        line = end + strspn(end, "*@ ");
        for (repeats = max_u64(repeats, 1); repeats && *line; repeats--, *address += 4)
            add_row(code, line, *address);
    }
    return (Rows){first, json_array_size(code) - first};
}

static void write_json(const char *folder, const char *name, json_t *value) {
    REQUIRE(json_dump_file(value, formatted("%s/%s", folder, name), JSON_COMPACT) == 0);
    json_decref(value);
}

static json_t *member(json_t *object, unsigned number) {
    const char *key = formatted("%u", number);
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

// Writes its file, and returns its entry in filenames.json.
static json_t *write_wave(const char *folder, const char *name, Rows rows, json_int_t begin) {
    json_t *steps = rows.count ? json_array() : json_null();
    json_int_t time = begin;
    for (size_t i = 0; i < rows.count; i++, time += TURN)
        json_array_append_new(steps, json_pack("[I, i, i, i, I]", time, 6, 0, TURN,
                                               (json_int_t)rows.first + (json_int_t)i));
    write_json(folder, name,
               json_pack("{s:{s:I, s:I, s:i, s:o, s:n, s:n}}", "wave", "begin", begin, "end", time,
                         "cu", 1, "instructions", steps, "timeline", "waitcnt"));
    return json_pack("[s, I, I]", name, begin, time);
}

static void write_cu(const char *folder, json_t *index, unsigned engine, TestCapture capture,
                     const Rows *programs, unsigned size) {
    unsigned workgroups = capture.workgroups ? capture.workgroups : 1;
    unsigned slots = size * (capture.resident ? capture.resident : workgroups);
    for (unsigned wave = 0; wave < workgroups * size; wave++) {
        unsigned simd = wave % slots % SIMDS;
        unsigned slot = wave % slots / SIMDS;
        json_int_t begin = FIRST_START + wave / size * WORKGROUP_INTERVAL + wave % size * TURN;
        const char *name = formatted("se%u_sm%u_sl%u_wv%u.json", engine, simd, slot, wave / slots);
        json_object_set_new(member(member(member(index, engine), simd), slot),
                            formatted("%u", wave / slots),
                            write_wave(folder, name, programs[wave % size], begin));
    }
}

// A further CU of each engine has finished an earlier kernel before this one starts.
static void write_occupancy(const char *folder, TestCapture capture) {
    json_t *engines = json_pack("{s:{s:s}}", "dispatches", "0", "_Z4testPf");
    for (unsigned engine = 0; engine < max_u64(capture.engines, 1); engine++) {
        json_t *events = json_array();
        for (int cu = 0; cu <= (int)capture.busy_cus; cu++) {
            int start = cu < (int)capture.busy_cus ? FIRST_START : 0;
            json_array_append_new(events, json_pack("[i, i, i, i, i, i]", start, cu, 0, 0, 1, 0));
            json_array_append_new(events,
                                  json_pack("[i, i, i, i, i, i]", start + TURN, cu, 0, 0, 0, 0));
        }
        json_object_set_new(engines, formatted("%u", engine), events);
    }
    write_json(folder, "occupancy.json", engines);
}

const char *write_capture(TestCapture capture) {
    const char *top = scratch(capture.folder ? capture.folder : "capture");
    const char *folder =
        formatted("%s/ui_output_agent_5_dispatch_%u", top, capture.dispatch ? capture.dispatch : 1);
    mkdir(top, 0700);
    mkdir(folder, 0700);
    json_t *code = json_array();
    json_int_t address = 0x100;
    add_row(code, formatted("; %s", capture.name ? capture.name : "_Z4testPf"), address);
    Rows programs[COUNT_OF(capture.waves)];
    unsigned size = 0;
    for (; size < COUNT_OF(capture.waves) && capture.waves[size]; size++)
        programs[size] = add_program(code, capture.waves[size], &address);
    write_json(folder, "code.json", json_pack("{s:o, s:s}", "code", code, "version", "3.0.0"));
    json_t *index = json_object();
    for (unsigned engine = 0; engine < max_u64(capture.engines, 1); engine++)
        write_cu(folder, index, engine, capture, programs, size);
    write_json(folder, "filenames.json",
               json_pack("{s:i, s:s, s:s, s:o}", "gfxip", 9, "gfxv", "vega", "version", "3.0.0",
                         "wave_filenames", index));
    if (capture.busy_cus)
        write_occupancy(folder, capture);
    return folder;
}

void edit_file(const char *folder, const char *name, const char *from, const char *to) {
    const char *path = formatted("%s/%s", folder, name);
    const char *text = replaced(read_whole(path, NULL), from, to);
    write_bytes_to(path, text, strlen(text));
}
