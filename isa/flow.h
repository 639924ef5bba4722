// What an instruction does to the paths of its lanes, and the regions that the compiler marks for
// them to reconverge at the end of.
#pragma once

#include "isa/lanes.h"

// Only NVIDIA's warps split into paths.
enum { WARP_LANES = 32 };

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH,
    FLOW_INDIRECT,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_EXIT,
    FLOW_TRAP,
    FLOW_OPEN,     // a region, for its lanes: BSSY, SSY, PBK
    FLOW_CONVERGE, // waits for the rest of a region: BSYNC
    FLOW_POP,      // does so at the region's target: SYNC, BRK
    FLOW_BREAK,    // leaves a region without waiting
    FLOW_YIELD,
    FLOW_SYNC, // waits for the lanes that the program names: WARPSYNC, BAR
} FlowKind;

// A region's name is the number of its convergence barrier, or else one of these.
enum {
    REGION_UNNAMED = 16, // a capture has lost the number
    REGION_NONE,
    // Pascal's kinds of token. To leave one is to leave all that were opened inside it.
    REGION_SYNC,
    REGION_BREAK,
    REGION_CONTINUE,
    REGION_CALL,
};

#define NO_TARGET UINT64_MAX

typedef struct {
    uint8_t kind, region;
    bool conditional;
    bool collective;   // what it does depends on which lanes are there
    bool ordered;      // other warps or units see when it happens
    uint64_t target;   // a PC, or NO_TARGET
    const char *table; // of an indirect jump: PCs in hexadecimal, or NULL
} Flow;

static inline bool opens_region(Flow flow) {
    return flow.region != REGION_NONE && (flow.kind == FLOW_OPEN || flow.kind == FLOW_CALL);
}

static inline bool closes_region(Flow flow) {
    return flow.region != REGION_NONE && !opens_region(flow) && flow.kind != FLOW_BREAK;
}

static inline bool names_region(unsigned name, unsigned region) {
    return name == region || name == REGION_UNNAMED;
}
