// The classic stack (Fung et al., MICRO 2007). A branch that splits a path pushes an entry for each
// side. The top one runs until it comes to the branch's immediate post-dominator, and is popped.
#include "sim/plugin/built_in.h"

#include "isa/lanes.h"

#include <string.h>

enum { MOST_ENTRIES = 3 * LANESIM_LANES };

typedef struct {
    uint32_t lanes;
    uint32_t join, depth; // where it ends; LANESIM_NONE for on leaving its function
} Entry;

// The lanes of an entry are among those of the entry that it came from, which waits for them.
typedef struct {
    uint32_t count;
    Entry entries[MOST_ENTRIES];
} Stack;

// One that is held at a barrier has to let the next entry that waits for no other run.
static LaneMask pick(const LanesimNode *node, const LanesimWarp *warp) {
    const Stack *stack = node->state;
    LaneMask above = 0;
    for (uint32_t i = stack->count; i-- > 0; above |= stack->entries[i].lanes) {
        LaneMask lanes = stack->entries[i].lanes;
        if (!(lanes & above) && (lanes & lanesim_free_lanes(warp)))
            return lanesim_first_path(warp, lanes & lanesim_free_lanes(warp));
    }
    return 0;
}

static void push(Stack *stack, Entry entry) {
    if (stack->count < MOST_ENTRIES)
        stack->entries[stack->count++] = entry;
}

// Lanes that a barrier has made run in some other company become an entry of their own. It ends
// where the innermost that had them all does.
static void adopt(Stack *stack, uint32_t lanes) {
    Entry own = {lanes, LANESIM_NONE, 0};
    bool found = false;
    for (uint32_t i = stack->count; !found && i-- > 0;) {
        Entry *entry = &stack->entries[i];
        found = !(lanes & ~entry->lanes);
        own = found ? (Entry){lanes, entry->join, entry->depth} : own;
        entry->lanes &= ~lanes;
    }
    push(stack, own);
}

static bool has_ended(const LanesimWarp *warp, Entry entry) {
    LaneMask left = entry.lanes & warp->lanes.live &
                    ~lanesim_lanes_at(warp, entry.lanes, entry.join, entry.depth);
    return !left || warp->depth[lowest_bit(left)] < entry.depth;
}

static void pop_ended(Stack *stack, const LanesimWarp *warp, uint32_t moved) {
    uint32_t above = 0;
    for (uint32_t i = stack->count; i-- > 0;) {
        Entry *entry = &stack->entries[i];
        bool may_have_ended = !entry->lanes || ((entry->lanes & moved) && !(entry->lanes & above));
        entry->lanes &= (uint32_t)warp->lanes.live;
        if (!may_have_ended || !has_ended(warp, *entry)) {
            above |= entry->lanes;
            continue;
        }
        memmove(entry, entry + 1, (--stack->count - i) * sizeof *entry);
        stack->entries[stack->count] = (Entry){0};
    }
}

static void follow(const LanesimNode *node, const LanesimWarp *warp, LanesimIssued issued) {
    Stack *stack = node->state;
    uint32_t active = (uint32_t)issued.active;
    uint32_t top = stack->count;
    while (top && !(stack->entries[top - 1].lanes & active))
        top--;
    if (!top || stack->entries[top - 1].lanes != active)
        adopt(stack, active);
    LaneMask leading = lanesim_leading_path(warp, issued);
    LaneMask others = active & warp->lanes.live & ~leading;
    uint32_t join = warp->code[issued.instruction].join;
    for (LaneMask left = others, path = 0; (path = lanesim_first_path(warp, left)); left &= ~path)
        push(stack, (Entry){(uint32_t)path, join, issued.depth});
    if (others)
        push(stack, (Entry){(uint32_t)leading, join, issued.depth});
    pop_ended(stack, warp, active);
}

const LanesimPolicy stack_reconvergence = {
    .name = "stack",
    .kind = LANESIM_RECONVERGENCE,
    .state_bytes = sizeof(Stack),
    .pick_lanes = pick,
    .follow = follow,
    .habit = "the stack policy holds lanes that leave a loop until all the others have left it too",
};
