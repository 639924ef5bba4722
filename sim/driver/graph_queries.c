// Listing a graph's nodes and edges, and drawing it.
#include "sim/base/demangle.h"
#include "sim/driver/graphs.h"

// The program's arrays, any of which may be NULL, and how much has been found.
typedef struct {
    Handle *from, *to;
    Edge *edges;
    size_t room, found;
    bool is_lossy;
} Listing;

static Listing begin_listing(Handle *from, Handle *to, Edge *edges, size_t room) {
    return (Listing){from, to, edges, from || to ? room : 0, 0, false};
}

static void list(Listing *listing, Handle from, Handle to, Edge edge) {
    size_t place = listing->found++;
    if (place >= listing->room)
        return;
    if (listing->from)
        listing->from[place] = from;
    if (listing->to)
        listing->to[place] = to;
    if (listing->edges)
        listing->edges[place] = edge;
    listing->is_lossy |= !listing->edges && !is_plain(edge);
}

static Status end_listing(Listing *listing, size_t *count) {
    *count = listing->from || listing->to ? min_u64(listing->found, listing->room) : listing->found;
    while (listing->found < listing->room)
        list(listing, NULL, NULL, (Edge){0});
    return ok_if(!listing->is_lossy, STATUS_LOSSY_QUERY);
}

Status graph_list_nodes(Caller *caller, Handle handle, Handle *nodes, size_t *count,
                        bool only_roots) {
    const Graph *graph = graph_find(caller, handle);
    if (!graph || !count)
        return STATUS_BAD_VALUE;
    Listing listing = begin_listing(nodes, NULL, NULL, *count);
    ARRAY_FOR_EACH(Node *const, node, &graph->nodes) {
        if (!only_roots || !(*node)->after.nodes.count)
            list(&listing, (*node)->object.handle, NULL, (Edge){0});
    }
    return end_listing(&listing, count);
}

// With a `source`, only the edges that come from it.
static void list_edges_into(Listing *listing, const Node *node, Handle source) {
    for (size_t i = 0; i < node->after.nodes.count; i++) {
        if (!source || node->after.nodes.items[i] == source)
            list(listing, node->after.nodes.items[i], node->object.handle,
                 node->after.edges.items[i]);
    }
}

Status graph_list_edges(Caller *caller, Handle handle, Handle *from, Handle *to, Edge *edges,
                        size_t *count) {
    const Graph *graph = graph_find(caller, handle);
    if (!graph || !count || !from != !to)
        return STATUS_BAD_VALUE;
    Listing listing = begin_listing(from, to, edges, *count);
    ARRAY_FOR_EACH(Node *const, node, &graph->nodes)
        list_edges_into(&listing, *node, NULL);
    return end_listing(&listing, count);
}

Status node_list_neighbours(Caller *caller, Handle handle, Handle *nodes, Edge *edges,
                            size_t *count, bool later) {
    const Node *node = node_find(caller, handle);
    if (!node || !count)
        return STATUS_BAD_VALUE;
    Listing listing = begin_listing(later ? NULL : nodes, later ? nodes : NULL, edges, *count);
    if (!later)
        list_edges_into(&listing, node, NULL);
    for (size_t i = 0; later && i < node->graph->nodes.count; i++)
        list_edges_into(&listing, node->graph->nodes.items[i], handle);
    return end_listing(&listing, count);
}

Status node_find_copy(Caller *caller, Handle *copy, Handle original, Handle handle) {
    const Graph *graph = graph_find(caller, handle);
    const Node *node = graph ? address_table_get(&graph->copies, address_of(original)) : NULL;
    return node && node_find(caller, original) ? ANSWER(copy, node->object.handle)
                                               : STATUS_BAD_VALUE;
}

static void write_label(const Operation *operation, FILE *file) {
    static const char *const kinds[] = {[NODE_KERNEL] = "KERNEL",
                                        [NODE_COPY] = "MEMCPY",
                                        [NODE_FILL] = "MEMSET",
                                        [NODE_HOST] = "HOST",
                                        [NODE_CHILD] = "GRAPH",
                                        [NODE_EMPTY] = "EMPTY",
                                        [NODE_WAIT_FOR_EVENT] = "EVENT_WAIT",
                                        [NODE_RECORD_EVENT] = "EVENT_RECORD",
                                        [NODE_ALLOCATE] = "MEM_ALLOC",
                                        [NODE_FREE] = "MEM_FREE",
                                        [NODE_MEMORY_OPERATIONS] = "BATCH_MEM_OP",
                                        [NODE_CONDITIONAL] = "CONDITIONAL"};
    const Command *command = &operation->command;
    fputs(kinds[operation->kind], file);
    if (is_transfer(command))
        fprintf(file, "\\n%s", label_bytes(transfer_bytes(command)).text);
    if (operation->kind != NODE_KERNEL)
        return;
    char *name = demangle_short(command->kernel->mangled);
    fprintf(file, "\\n%s\\n%s x %s", name, label_dim3(command->grid).text,
            label_dim3(command->block).text);
    free(name);
}

static void write_nodes(const Graph *graph, FILE *file) {
    ARRAY_FOR_EACH(Node *const, each, &graph->nodes) {
        const Node *node = *each;
        fprintf(file, "\"%p\" [label=\"", node->object.handle);
        write_label(&node->operation, file);
        fputs("\"];\n", file);
        for (size_t i = 0; i < node->after.nodes.count; i++)
            fprintf(file, "\"%p\" -> \"%p\"%s;\n", node->after.nodes.items[i], node->object.handle,
                    is_plain(node->after.edges.items[i]) ? "" : " [style=dashed]");
        ARRAY_FOR_EACH(Graph *const, body, &node->operation.bodies) {
            fprintf(file, "subgraph \"cluster_%p\" {\n", (*body)->object.handle);
            write_nodes(*body, file);
            fputs("}\n", file);
        }
    }
}

Status graph_write_dot(Caller *caller, Handle handle, const char *path) {
    const Graph *graph = graph_find(caller, handle);
    if (!graph || !path)
        return STATUS_BAD_VALUE;
    FILE *file = fopen(path, "we");
    if (!file)
        return STATUS_SYSTEM_ERROR;
    fputs("digraph dot {\n", file);
    write_nodes(graph, file);
    fputs("}\n", file);
    return ok_if(fclose(file) == 0, STATUS_SYSTEM_ERROR);
}
