// What the checker needs to know of each of a kernel's instructions, for any vendor. Shadow memory
// names them long after their launch has ended, so they keep their own text.
#pragma once

#include "sim/base/name_table.h"
#include "sim/source/launch.h"

// What an instruction's accesses have ended with. Only a thread's own end with the instruction.
typedef enum {
    ENDS_AT_ONCE,
    ENDS_WITH_COPY_GROUP,
    ENDS_WITH_FULL_WAIT, // a bulk store, for whose group there is also a wait for its source alone
    ENDS_WITH_MBARRIER,
    ENDS_WITH_MMA_GROUP,
    ENDS_WITH_COMMIT,
    ENDS_WITH_LOAD_WAIT, // this and the next are for tensor memory
    ENDS_WITH_STORE_WAIT,
    ENDING_COUNT
} Ending;

// What an instruction does to order accesses, where its action does not say.
typedef enum {
    ROLE_NONE,
    ROLE_WARP_BARRIER, // among the lanes that its mask names
    ROLE_FENCE,
    ROLE_STORE_WAIT, // for the warp's stores to tensor memory
    ROLE_GRID_BARRIER,
    ROLE_CALL,
} Role;

// When an instruction's result is undefined, as its operands are.
typedef enum {
    SPREAD_ANY,     // in lanes where any operand is
    SPREAD_ALL,     // where all are, since it may pick only one of them
    SPREAD_MIXED,   // it mixes lanes, so only if an operand is undefined in all of them
    SPREAD_SHUFFLE, // where the operand of the lane that it names is
    SPREAD_NONE,
} Spread;

// Values are the vector registers, and after them the predicates or scalar registers.
enum { FIRST_MASK_VALUE = 512, VALUE_COUNT = FIRST_MASK_VALUE + 128, MOST_SPANS = 6 };

typedef struct {
    uint16_t first, count;
} Span;

typedef struct {
    Span items[MOST_SPANS];
    unsigned count;
} Spans;

typedef struct {
    char *text;
    const char *file;
    uint64_t pc;
    uint32_t line;

    uint8_t access_bytes;
    Action action;
    Ending ending;
    Role role;
    Scope scope;
    Spread spread;
    bool is_strong;      // volatile or atomic, within its scope
    bool follows_fence;  // a store or an atomic that is the first after one, as a flag's is
    bool is_poll;        // a strong access in a loop that waits for it to change
    bool is_mbarrier;    // an arrival at one of Ampere's, which are polled by ordinary loads
    bool is_retried;     // a load whose value a compare-and-swap then tests
    bool compares;       // a compare-and-swap
    bool is_unoptimised; // such a one in a function of its own, far from the load that it tests
    bool exchanges;      // an atomic whose result does not depend on what was there
    bool is_idempotent;  // an atomic that changes nothing when it is repeated
    bool is_collective;  // its lanes run it together
    bool is_plain;       // it only computes or branches
    bool is_move;        // its result is its operand
    bool is_comparison;  // of values that each lane has for itself
    bool yields;
    bool is_unaligned;  // a block's barrier that threads may reach from different places
    bool is_in_routine; // of the compiler's own, so that its caller is the place to name
    // What the lanes of a warp's barrier go on to do together, as a mnemonic; or NULL.
    const char *collective;
    uint32_t target; // the instruction that a backward branch leads to

    Spans conditions, addresses, operands, results;
} Site;

typedef struct {
    char *mangled;
    NameTable files;
    ARRAY(Site) sites;
    bool is_lockstep; // a warp's lanes always run in order
    bool is_amd;
    bool triggers, has_barriers, has_system_fence, has_mbarriers_in_memory;
    bool can_acquire;
    // Its threads may order their accesses through flags there.
    bool has_global_flags, has_shared_flags;
    bool has_hidden_writes; // to shared memory, which its records alone do not show
} Sites;

Sites *sites_create(const Launch *launch);
void sites_free(Sites *sites);

static inline bool is_atomic(const Site *site) {
    return site->action == ACTION_ATOMIC || site->action == ACTION_REDUCE;
}

static inline bool writes_memory(const Site *site) {
    return site->action == ACTION_STORE || is_atomic(site);
}

void spans_add(Spans *spans, unsigned first, unsigned count);

// Each fills in what follows from one instruction's own text.
void describe_sass_site(const Launch *launch, const Instruction *instruction, Site *site);
void describe_amdgpu_site(const Launch *launch, const Instruction *instruction, Site *site);
// Its fences are often no more than waits, which count as fences where a flag follows.
void find_amdgpu_fences(const Launch *launch, Site *sites);
