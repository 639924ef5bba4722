// A straight piece of code while it is lowered to micro-ops. Its arithmetic becomes one loop over
// the lanes, and state is written back only at its end. Its last instruction may also jump, access
// memory, or be left to the interpreter; it must then write nothing itself.
#pragma once

#include "isa/micro/frame.h"
#include "isa/micro/value.h"

typedef struct {
    Field field;
    Value value;
} Assignment;

// The active lanes that an instruction's predicate turns off, which its tally must know.
typedef struct {
    uint32_t instruction;
    Pair lanes;
} DisabledLanes;

// What the last instruction does besides arithmetic. Each part is absent while its value is NULL.
typedef struct {
    Value leaves; // to the interpreter, before doing anything, unless this is 0
    Value jumps;  // unless this is 0
    uint32_t target;
    Pair base, lanes; // of an access
    AccessorKind accessor;
    NativeAccess access;
} Ending;

typedef struct {
    Graph graph;
    uint32_t first, end;           // instructions; `end` is the one that is being lowered
    ARRAY(Assignment) assignments; // in order; the later of two to one field holds
    size_t settled;                // how many are of earlier instructions, and so can be read
    ARRAY(DisabledLanes) disabled;
    Ending ending;
    bool is_refused; // the instruction must be left to the interpreter
} Segment;

static inline Field in_warp(size_t offset) {
    return (Field){.area = IN_WARP, .offset = (uint32_t)offset};
}

static inline Field behind_pointer(Area area, size_t pointer, size_t offset) {
    return (Field){area, true, (uint32_t)pointer, (uint32_t)offset};
}

static inline void segment_require(Segment *segment, bool condition) {
    segment->is_refused |= !condition;
}

// An instruction reads the state as it was before its own writes.
Value segment_word(Segment *segment, Field field);
Value segment_row(Segment *segment, unsigned row);
Pair segment_active(Segment *segment);

// Refuses the instruction unless the lanes share the value.
void segment_set_word(Segment *segment, Field field, Value value);
// In the active lanes.
void segment_set_row(Segment *segment, unsigned row, Value value);
void segment_disable(Segment *segment, Pair lanes);

// Undoes all that the instruction has done so far.
void segment_take_back(Segment *segment);

// Whether a later assignment replaces it.
bool is_overwritten(const Segment *segment, const Assignment *assignment);
bool changes_active_lanes(const Segment *segment);

// Empties it, to begin again at `first`.
void segment_reset(Segment *segment, uint32_t first);
