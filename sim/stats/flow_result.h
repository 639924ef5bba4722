// What the static analysis of reconvergence finds in one kernel and the functions that it can call.
#pragma once

#include "sim/base/text.h"

#define NO_PC UINT64_MAX
#define NO_BLOCK UINT32_MAX

// Where a branch's lanes meet, from its immediate post-dominator.
typedef enum { PLACED_AT_JOIN, PLACED_EARLIER, PLACED_DEFERRED, PLACED_NEVER } Placing;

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

typedef struct {
    unsigned arch;
    bool arch_specific;
    uint64_t counts[FLOW_COUNTS];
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
    Placing placing;
    Mechanism mechanism;
} DivergentBranch;

typedef struct {
    ARRAY(CodeLine) lines;
    ARRAY(uint32_t) successors;
    uint32_t post_dominator; // the immediate one
} BasicBlock;

// It borrows its text from the code.
typedef struct {
    const char *mangled;
    FlowCounts totals;
    ARRAY(BasicBlock) blocks;
    ARRAY(DivergentBranch) branches;
} KernelFlow;

static inline const char *placing_name(Placing placing) {
    return (const char *const[]){"post-dominator", "earlier", "deferred", "never"}[placing];
}

static inline const char *mechanism_name(Mechanism mechanism) {
    return (const char *const[]){
        "plain", "RECONVERGENT", "RELIABLE", "stack", "sync", "none"}[mechanism];
}
