// Work with dependences, to be launched as one.
#pragma once

#include "sim/api/cuda/work.h"

typedef ARRAY(size_t) NodeSet; // positions in a graph

typedef struct {
    Work work;
    NodeSet after;
    void *handle; // what the program knows it by, once it has asked
} GraphNode;

typedef struct {
    ARRAY(GraphNode) nodes;
} Graph;

bool node_set_has(const NodeSet *set, size_t node);
void node_set_add(NodeSet *set, size_t node);
void node_set_merge(NodeSet *set, const NodeSet *more);

// Takes over the work, and returns the new node's position.
size_t graph_add(Graph *graph, Work work, const NodeSet *after);
Graph *graph_copy(const Graph *graph);
void graph_free(Graph *graph);

// Whether the two differ only in their nodes' parameters.
bool graphs_match(const Graph *a, const Graph *b);

// Lists every node after those that it depends on. False if they go round in a circle.
bool graph_order(const Graph *graph, NodeSet *order);
