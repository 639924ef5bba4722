#include "sim/trace/rocm/occupancy.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/json_file.h"

#define IF_DAMAGED "copy the capture again, or delete this file to take every CU as busy"

enum { EVENT_TIME, EVENT_CU, EVENT_STARTS = 4 };
enum { MOST_CUS_IN_ENGINE = 64 };

typedef struct {
    Cycle begin, end;
} Span;

static Span span_of_waves(const Dispatch *dispatch, uint64_t engine) {
    Span span = {NEVER, 0};
    ARRAY_FOR_EACH(const TracedWave, wave, &dispatch->waves) {
        if (wave->engine == engine)
            span = (Span){min_u64(span.begin, wave->begin), max_u64(span.end, wave->end)};
    }
    return span;
}

// Those on which a wave started before the span's end, and one ended after its beginning.
static unsigned count_in_engine(const json_t *events, const char *engine, Span span, Place place,
                                Error *error) {
    uint64_t started = 0;
    uint64_t ended = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        uint64_t time = 0;
        uint64_t cu = 0;
        uint64_t starts = 0;
        if (!json_count(json_array_get(event, EVENT_TIME), &time) ||
            !json_count(json_array_get(event, EVENT_CU), &cu) || cu >= MOST_CUS_IN_ENGINE ||
            !json_count(json_array_get(event, EVENT_STARTS), &starts)) {
            error_set(error, place,
                      "[\"%s\"][%zu] is not [time, CU, SIMD, slot, 1 or 0, ...]; " IF_DAMAGED,
                      engine, i);
            return 0;
        }
        started |= starts && time <= span.end ? bit((unsigned)cu) : 0;
        ended |= !starts && time >= span.begin ? bit((unsigned)cu) : 0;
    }
    return count_bits(started & ended);
}

bool count_busy_cus(const Dispatch *dispatch, uint32_t *count, Error *error) {
    char *path = path_beside(dispatch->index_path, "occupancy.json");
    json_t *engines = path_exists(path) ? read_json_object(path, IF_DAMAGED, error) : NULL;
    uint64_t busy = 0;
    uint64_t counted = 0;
    const char *name = NULL;
    json_t *events = NULL;
    json_object_foreach(engines, name, events) {
        uint64_t engine = 0;
        if (failed(error) || !parse_unsigned(name, 10, &engine))
            continue;
        unsigned cus =
            count_in_engine(events, name, span_of_waves(dispatch, engine), in_file(path), error);
        busy += cus;
        counted += cus != 0;
    }
    *count = (uint32_t)divide_up(busy, max_u64(counted, 1));
    json_decref(engines);
    free(path);
    return !failed(error);
}
