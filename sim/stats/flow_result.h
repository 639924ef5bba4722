// What the static analysis of reconvergence finds in one kernel and the functions that it can call.
#pragma once

#include "sim/base/text.h"

#define NO_PC UINT64_MAX
#define NO_BLOCK UINT32_MAX

// Where a branch's lanes meet, from its immediate post-dominator.
typedef enum {
    PLACED_AT_JOIN,
    PLACED_EARLIER,
    PLACED_DEFERRED,
    PLACED_AT_EXIT,
    PLACED_AT_RETURN,
    PLACED_NEVER,
    PLACINGS
} Placing;

// What makes them wait there.
typedef enum {
    BY_PLAIN_BARRIER,
    BY_RECONVERGENT_BARRIER,
    BY_RELIABLE_BARRIER,
    BY_TOKEN,
    BY_SYNC,
    BY_NOTHING
} Mechanism;

typedef enum {
#define FLOW_COUNT(id, field, is_greatest, label) COUNT_##id,
#include "sim/stats/flow_counts.def"
#undef FLOW_COUNT
    FLOW_COUNTS
} FlowCount;

// How often warps came to a branch in a trace, and how often their lanes parted there.
typedef struct {
    uint64_t executed, splits;
} BranchWeight;

typedef struct {
    unsigned arch;
    bool arch_specific;
    uint64_t counts[FLOW_COUNTS];
    bool is_weighed; // by a trace, which gives the rest
    uint64_t launches;
    BranchWeight weights[PLACINGS];
    BranchWeight uniform; // of the branches that were judged unable to diverge
} FlowCounts;

typedef struct {
    uint64_t pc;
    uint32_t line; // or 0
    const char *text;
} CodeLine;

typedef struct {
    CodeLine branch;
    uint64_t join_pc, meeting_pc;
    uint32_t block, meeting_block;
    uint32_t repeated; // The fewest instructions from the post-dominator to the meeting.
    Placing placing;
    Mechanism mechanism;
    BranchWeight weight;
} DivergentBranch;

typedef struct {
    ARRAY(CodeLine) lines;
    ARRAY(uint32_t) successors;
    uint32_t post_dominator; // the immediate one
} BasicBlock;

// It borrows its text from the code.
typedef struct {
    const char *path, *mangled;
    FlowCounts totals;
    ARRAY(BasicBlock) blocks;
    ARRAY(DivergentBranch) branches;
} KernelFlow;

static inline void weight_add(BranchWeight *total, BranchWeight more) {
    total->executed += more.executed;
    total->splits += more.splits;
}

static inline const char *placing_name(Placing placing) {
    return (const char *const[]){
        "post-dominator", "earlier", "deferred", "exit", "return", "never"}[placing];
}

static inline const char *mechanism_name(Mechanism mechanism) {
    return (const char *const[]){
        "plain", "RECONVERGENT", "RELIABLE", "stack", "sync", "none"}[mechanism];
}
