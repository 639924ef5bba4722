#include "sim/simt/guarded_writes.h"

// Values that are still there after so many instructions, on all ways together, count as read.
enum { LONGEST_SEARCH = 400 };

static unsigned temporary_of(uint32_t node) {
    return FIRST_TEMPORARY_VALUE + node % TEMPORARIES;
}

typedef struct {
    uint32_t node;    // that has just been run
    Values old;       // the values that the skipped lanes still have
    bool guard_holds; // The guard's predicate has not been written since.
} Way;

typedef ARRAY(Way) Ways;

// Takes the skipped lanes through one more instruction. False if they may read an old value there.
static bool pass(Way *way, const Dataflow *write, const Dataflow *later) {
    bool is_related = way->guard_holds && later->guard == write->guard;
    way->guard_holds &= !values_have(&later->writes, write->guard);
    if (is_related && later->guard_inverted == write->guard_inverted)
        return true;
    if (values_overlap(&way->old, &later->reads))
        return false;
    Dataflow unguarded = {.writes = later->writes};
    values_overwrite(&way->old, is_related && !later->is_partial ? &unguarded : later);
    return true;
}

static bool is_unread(const FlowGraph *graph, const Dataflow *dataflows, uint32_t index,
                      Ways *ways) {
    const Dataflow *write = &dataflows[index];
    ways->count = 0;
    ARRAY_PUSH(ways, (Way){index, write->writes, !values_have(&write->writes, write->guard)});
    values_remove(&ways->items[0].old, temporary_of(index));
    for (unsigned steps = 0; ways->count; steps++) {
        Way way = ways->items[--ways->count];
        const Node *node = &graph->nodes[way.node];
        if (steps == LONGEST_SEARCH || node->calls || node->flow.kind == FLOW_RETURN)
            return false;
        ARRAY_FOR_EACH(const uint32_t, next, &node->successors) {
            Way onward = {*next, way.old, way.guard_holds};
            if (!pass(&onward, write, &dataflows[*next]))
                return false;
            if (values_any(&onward.old))
                ARRAY_PUSH(ways, onward);
        }
    }
    return true;
}

// A value that was just written under the same guard is the new one in every lane that reads it. So
// the write also sets a temporary, which keeps nothing, and the reader takes that in its place.
static void read_through_writes(const FlowGraph *graph, Dataflow *dataflows, uint32_t node) {
    Dataflow *reader = &dataflows[node];
    Values open = reader->reads; // those whose last write has not been found
    for (unsigned steps = 1; steps < TEMPORARIES && !starts_basic_block(graph, node); steps++) {
        Dataflow *earlier = &dataflows[--node];
        if (graph->nodes[node].calls || values_have(&earlier->writes, reader->guard))
            return;
        Dataflow found = {0};
        for (unsigned i = 0; i < VALUE_WORDS; i++)
            found.writes.words[i] = earlier->writes.words[i] & open.words[i];
        values_overwrite(&open, &found);
        if (earlier->guard != reader->guard || earlier->guard_inverted != reader->guard_inverted ||
            earlier->is_partial || !values_any(&found.writes))
            continue;
        unsigned temporary = temporary_of(node);
        values_overwrite(&reader->reads, &found);
        values_add(&reader->reads, temporary);
        values_add(&earlier->writes, temporary);
        values_remove(&earlier->keeps, temporary);
    }
}

// No search may see what another has found, so nothing is dropped until they are all done.
void drop_unread_values(const FlowGraph *graph, Dataflow *dataflows) {
    Ways ways = {0};
    NodeList unread = {0};
    for (uint32_t index = 0; index < graph->count; index++) {
        if (dataflows[index].guard && graph->nodes[index].flow.kind == FLOW_NEXT)
            read_through_writes(graph, dataflows, index);
    }
    for (uint32_t index = 0; index < graph->count; index++) {
        const Dataflow *write = &dataflows[index];
        if (write->guard && !write->is_partial && graph->nodes[index].flow.kind == FLOW_NEXT &&
            values_any(&write->writes) && is_unread(graph, dataflows, index, &ways))
            ARRAY_PUSH(&unread, index);
    }
    ARRAY_FOR_EACH(const uint32_t, index, &unread)
        dataflows[*index].keeps = (Values){0};
    free(ways.items);
    free(unread.items);
}
