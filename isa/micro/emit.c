#include "isa/micro/emit.h"

#include "sim/base/sectors.h"

#include <inttypes.h>
#include <stdio.h>

// A loop with no more values than this is unrolled. Unrolling the rest would gain little, and take
// the compiler several times as long.
enum { SHORT_LOOP = 8 };

static const struct {
    const char *name, *on_words, *on_chunks;
    unsigned operands;
} micro_ops[] = {
#define INTEGER_OP(name, operands, on_words, on_chunks) {#name, #on_words, #on_chunks, operands},
#define VECTOR_OP(name, operands, on_chunks) {#name, NULL, #on_chunks, operands},
#include "isa/micro/micro_ops.def"
};

typedef struct {
    Text *out;
    const Segment *segment;
    bool *is_needed, *is_written; // by node
} Emitter;

static Label word_name(Value value) {
    Label name;
    snprintf(name.text, sizeof name.text, value->op == MICRO_NUMBER ? "%uu" : "v%u",
             value->op == MICRO_NUMBER ? value->number : value->id);
    return name;
}

static Label chunk_name(Value value) {
    Label name;
    snprintf(name.text, sizeof name.text, is_shared(value) ? "SPLAT(%.16s)" : "%.16s",
             word_name(value).text);
    return name;
}

static Label pair_name(Pair pair, bool has_high) {
    Label name;
    snprintf(name.text, sizeof name.text, "JOIN(%.16s, %.16s)", word_name(pair.low).text,
             has_high ? word_name(pair.high).text : "0");
    return name;
}

static Label mask_name(Pair mask) {
    return pair_name(mask, mask.low->graph->lanes > 32);
}

static void add_field(Text *out, const char *macro, Field field) {
    static const char *const areas[] = {
        [IN_WARP] = "warp", [IN_MACHINE] = "frame->machine", [IN_REGISTERS] = "registers"};
    if (field.is_indirect)
        text_add(out, "%s(POINTER(%s, %u), %u)", macro, areas[field.area], field.pointer,
                 field.offset);
    else
        text_add(out, "%s(%s, %u)", macro, areas[field.area], field.offset);
}

static void add_expression(Text *out, Value value) {
    const Value *operands = value->operands;
    if (value->op == MICRO_WORD || value->op == MICRO_ROW) {
        add_field(out, is_shared(value) ? "WORD" : "ROW", value->field);
    } else if (value->op == MICRO_LANE) {
        text_add(out, "LANE_NUMBERS + (uint32_t)lane");
    } else if (value->op == MICRO_EXPAND) {
        text_add(out, "TRUTHS_OF(%s >> lane)", mask_name((Pair){operands[0], operands[1]}).text);
    } else if (value->op == MICRO_PACK) {
        text_add(out, "mask%u >> %u", operands[0]->id, 32 * value->number);
    } else {
        text_add(out, "%s_%s", is_shared(value) ? "word" : "chunk", micro_ops[value->op].name);
        for (unsigned i = 0; i < micro_ops[value->op].operands; i++)
            text_add(out, "%s%s", i ? ", " : "(",
                     (is_shared(value) ? word_name : chunk_name)(operands[i]).text);
        text_add(out, ")");
    }
}

static void define(Emitter *emitter, Value value) {
    if (value->op == MICRO_NUMBER || !emitter->is_needed[value->id] ||
        emitter->is_written[value->id])
        return;
    emitter->is_written[value->id] = true;
    text_add(emitter->out, "%s v%u = ", is_shared(value) ? "uint32_t" : "Chunk", value->id);
    add_expression(emitter->out, value);
    text_add(emitter->out, ";\n");
}

static void need(Emitter *emitter, Value value) {
    if (!value || emitter->is_needed[value->id])
        return;
    emitter->is_needed[value->id] = true;
    for (size_t i = 0; i < COUNT_OF(value->operands); i++)
        need(emitter, value->operands[i]);
}

static void find_needed(Emitter *emitter) {
    const Segment *segment = emitter->segment;
    const Ending *ending = &segment->ending;
    const Value of_ending[] = {ending->leaves,    ending->jumps,     ending->base.low,
                               ending->base.high, ending->lanes.low, ending->lanes.high};
    for (size_t i = 0; i < COUNT_OF(of_ending); i++)
        need(emitter, of_ending[i]);
    ARRAY_FOR_EACH(const Assignment, assignment, &segment->assignments)
        need(emitter, is_overwritten(segment, assignment) ? NULL : assignment->value);
    ARRAY_FOR_EACH(const DisabledLanes, disabled, &segment->disabled) {
        need(emitter, disabled->lanes.low);
        need(emitter, disabled->lanes.high);
    }
}

static void emit_words(Emitter *emitter, Stage stage) {
    const Segment *segment = emitter->segment;
    ARRAY_FOR_EACH(GraphNode *const, node, &segment->graph.nodes) {
        if ((*node)->stage == stage)
            define(emitter, *node);
    }
    ARRAY_FOR_EACH(const Assignment, assignment, &segment->assignments) {
        if (assignment->field.area == IN_REGISTERS || assignment->value->stage != stage ||
            is_overwritten(segment, assignment))
            continue;
        add_field(emitter->out, "WORD", assignment->field);
        text_add(emitter->out, " = %s;\n", word_name(assignment->value).text);
    }
}

// A value is stored as soon as it is known, which frees its register. The row's old value is read
// first, if anything needs it.
static void put_rows(Emitter *emitter, Value value) {
    const Segment *segment = emitter->segment;
    ARRAY_FOR_EACH(const Assignment, assignment, &segment->assignments) {
        if (assignment->value != value || assignment->field.area != IN_REGISTERS ||
            is_overwritten(segment, assignment))
            continue;
        ARRAY_FOR_EACH(GraphNode *const, node, &segment->graph.nodes) {
            if ((*node)->op == MICRO_ROW && is_same_field((*node)->field, assignment->field))
                define(emitter, *node);
        }
        text_add(emitter->out, "PUT(%u, %s);\n", assignment->field.offset, chunk_name(value).text);
    }
}

static bool is_packed(const Emitter *emitter, Value value) {
    ARRAY_FOR_EACH(GraphNode *const, node, &emitter->segment->graph.nodes) {
        if ((*node)->op == MICRO_PACK && (*node)->operands[0] == value &&
            emitter->is_needed[(*node)->id])
            return true;
    }
    return false;
}

// A pattern of addresses is spoilt by a write to its row, or to the next, which has high words.
static uint64_t spoilt_by(unsigned row) {
    return bit(row % 64) | bit((row - 1) % 64);
}

static uint64_t rows_spoilt(const Segment *segment) {
    uint64_t rows = 0;
    ARRAY_FOR_EACH(const Assignment, assignment, &segment->assignments) {
        if (assignment->field.area == IN_REGISTERS)
            rows |= spoilt_by(assignment->field.offset / (4 * segment->graph.lanes));
    }
    return rows;
}

static void emit_loop(Emitter *emitter) {
    const Graph *graph = &emitter->segment->graph;
    uint64_t spoilt = rows_spoilt(emitter->segment);
    unsigned length = 0;
    ARRAY_FOR_EACH(GraphNode *const, node, &graph->nodes) {
        length += (*node)->stage == IN_LOOP && emitter->is_needed[(*node)->id];
        if (is_packed(emitter, *node))
            text_add(emitter->out, "uint64_t mask%u = 0;\n", (*node)->id);
    }
    if (!length && !spoilt)
        return;
    text_add(emitter->out, "_Pragma(\"GCC unroll %u\") EACH_CHUNK {\n",
             length > SHORT_LOOP ? 1 : graph->lanes / 8);
    ARRAY_FOR_EACH(GraphNode *const, node, &graph->nodes) {
        if ((*node)->stage == IN_LOOP)
            define(emitter, *node);
        put_rows(emitter, *node);
        if (is_packed(emitter, *node))
            text_add(emitter->out, "mask%u |= BITS_OF(v%u) << lane;\n", (*node)->id, (*node)->id);
    }
    text_add(emitter->out, "}\nframe->rows_unspoilt &= %" PRIu64 "u;\n", ~spoilt);
}

static void emit_counts(Text *out, const Segment *segment, bool of_last) {
    ARRAY_FOR_EACH(const DisabledLanes, disabled, &segment->disabled) {
        if ((disabled->instruction + 1 == segment->end) == of_last)
            text_add(out, "COUNT_DISABLED(%u, %s);\n", disabled->instruction,
                     mask_name(disabled->lanes).text);
    }
}

static void emit_access(Text *out, const Ending *ending, uint32_t index) {
    const NativeAccess *access = &ending->access;
    bool loads =
        ending->accessor == ACCESSOR_LOAD_GLOBAL || ending->accessor == ACCESSOR_LOAD_SHARED;
    uint64_t spoilt = 0;
    for (unsigned word = 0; loads && word * WORD_BYTES < access->bytes; word++)
        spoilt |= spoilt_by(access->data[0] + word) |
                  spoilt_by(access->data[access->has_two_parts] + word);
    unsigned size = access->bytes == WORD_BYTES ? 0 : access->bytes == 4 * WORD_BYTES ? 1 : 2;
    Label lanes = mask_name(ending->lanes);
    text_add(out, "LEAVE_IF(%s && !ACCESS(%u, %u, %s, %s, ", lanes.text, ending->accessor, size,
             lanes.text, pair_name(ending->base, true).text);
    text_add(out, "%u, {%u, %u}, %u, %u, %u, %u, %u, %d, %d, %d, %d, %d, %" PRIu64 "u), %u);\n",
             access->address, access->data[0], access->data[1], access->bytes, access->shift,
             access->alignment, access->window, access->ordinal, access->is_pair, access->is_signed,
             access->has_two_parts, access->gap,
             access->address | access->bytes << 16 | access->shift << 24 | access->is_pair << 30,
             ~spoilt, index);
}

static void emit_ending(Text *out, const Lowering *lowering, CodeRange range,
                        const Segment *segment) {
    const Ending *ending = &segment->ending;
    uint32_t last = segment->end - 1;
    if (may_want_records(&lowering->code[last]))
        text_add(out, "LEAVE_IF(tallies[%u].wants_records, %u);\n", last, last);
    if (ending->leaves && !is_number(ending->leaves, 0))
        text_add(out, "LEAVE_IF(%s, %u);\n", word_name(ending->leaves).text, last);
    // A run that stops must know its last instruction, so it never stops straight after a jump.
    if (ending->jumps && may_want_records(&lowering->code[ending->target]))
        text_add(out, "LEAVE_IF(tallies[%u].wants_records, %u);\n", ending->target, last);
    if (ending->base.low)
        emit_access(out, ending, last);
    emit_counts(out, segment, true);
    if (changes_active_lanes(segment))
        text_add(out, "REACTIVATE(%u);\n", segment->end);
    if (!ending->jumps)
        return;
    text_add(out, "if (%s) { COUNT_JUMP(%u, %u); ", word_name(ending->jumps).text, segment->end,
             ending->target);
    if (ending->target >= range.first && ending->target < range.end)
        text_add(out, "goto at%u; }\n", ending->target);
    else
        text_add(out, "GO_ELSEWHERE(%u); }\n", ending->target);
}

void emit_segment(Text *out, const Lowering *lowering, CodeRange range, const Segment *segment) {
    size_t count = segment->graph.nodes.count;
    Emitter emitter = {out, segment, NEW_ARRAY(bool, count), NEW_ARRAY(bool, count)};
    find_needed(&emitter);
    // The interpreter always has the last instruction of a time slice.
    text_add(out, "at%u: {\nLEAVE_IF(limit <= %u, %u);\n", segment->first, segment->end,
             segment->first);
    emit_words(&emitter, BEFORE_LOOP);
    emit_loop(&emitter);
    emit_words(&emitter, AFTER_LOOP);
    emit_counts(out, segment, false);
    emit_ending(out, lowering, range, segment);
    text_add(out, "}\n");
    free(emitter.is_needed);
    free(emitter.is_written);
}

void emit_function(Text *out, const Lowering *lowering, CodeRange range, const bool *entries,
                   const Text *body) {
    static const char *const parameters[] = {"", "a", "a, b", "a, b, c"};
    text_add(out, "enum { LANES = %u, ACTIVE = %u };\n%s", lowering->lanes, lowering->active,
             (const char *)native_prelude);
    for (size_t i = 0; i < COUNT_OF(micro_ops); i++) {
        const char *list = parameters[micro_ops[i].operands];
        if (micro_ops[i].on_words)
            text_add(out, "#define word_%s(%s) (%s)\n", micro_ops[i].name, list,
                     micro_ops[i].on_words);
        text_add(out, "#define chunk_%s(%s) (%s)\n", micro_ops[i].name, list,
                 micro_ops[i].on_chunks);
    }
    text_add(out, "uint32_t " NATIVE_SYMBOL "(NativeFrame *frame, uint32_t at) {\nBEGIN();\n"
                  "switch (at) {\n");
    for (uint32_t index = range.first; index < range.end; index++) {
        if (entries[index - range.first])
            text_add(out, "case %u: goto at%u;\n", index, index);
    }
    text_add(out, "default: __builtin_unreachable();\n}\n%sat = %u;\nEND();\n}\n",
             text_string(body), range.end);
}
