// lanesim lab step: SM 0 in the first launch, cycle by cycle.
#include "sim/lab/lab.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_WIDTH = 38, MOST_IN_JSON = 100000 };

// What one of the SM's warp slots did, in order.
typedef struct {
    SmEvents events;
    size_t next; // the first that has not ended
} WarpSlot;

typedef struct {
    const Trial *trial;
    ARRAY(WarpSlot) slots;
    Cycle origin, now; // the first is when the first warp began
} Walk;

static int by_beginning(const void *a, const void *b) {
    const SmEvent *first = a;
    const SmEvent *second = b;
    return first->begin != second->begin ? (first->begin < second->begin ? -1 : 1)
                                         : (int)first->instruction - (int)second->instruction;
}

static Walk walk_begin(const Trial *trial) {
    Walk walk = {trial, .now = NEVER};
    ARRAY_FOR_EACH(const SmEvent, event, &trial->events) {
        if (event->kind != EVENT_ISSUE && event->kind != EVENT_STALL)
            continue;
        while (walk.slots.count <= event->place)
            ARRAY_PUSH(&walk.slots, (WarpSlot){0});
        ARRAY_PUSH(&walk.slots.items[event->place].events, *event);
        walk.origin = walk.now = min_u64(walk.now, event->begin);
    }
    ARRAY_FOR_EACH(WarpSlot, slot, &walk.slots)
        qsort(ARRAY_RESERVE(&slot->events, 1), slot->events.count, sizeof(SmEvent), by_beginning);
    return walk;
}

static void walk_end(Walk *walk) {
    ARRAY_FOR_EACH(WarpSlot, slot, &walk->slots)
        free(slot->events.items);
    free(walk->slots.items);
}

// Moves on to `cycle`. Returns the next in which anything changes, or NEVER.
static Cycle walk_to(Walk *walk, Cycle cycle) {
    Cycle change = NEVER;
    walk->now = cycle;
    ARRAY_FOR_EACH(WarpSlot, slot, &walk->slots) {
        while (slot->next < slot->events.count && slot->events.items[slot->next].end <= cycle)
            slot->next++;
        const SmEvent *event = &slot->events.items[slot->next];
        if (slot->next < slot->events.count)
            change = min_u64(change, event->begin > cycle ? event->begin : event->end);
    }
    return change;
}

static const char *text_of(const Trial *trial, const SmEvent *event) {
    return event->instruction < trial->code.count && trial->code.items[event->instruction]
               ? trial->code.items[event->instruction]
               : "";
}

// The issue that the warp is at or waits for.
static SmEvent issue_at(const WarpSlot *slot, size_t index) {
    uint32_t instruction = slot->events.items[index].instruction;
    for (; index < slot->events.count && slot->events.items[index].instruction == instruction;
         index++) {
        if (slot->events.items[index].kind == EVENT_ISSUE)
            return slot->events.items[index];
    }
    return (SmEvent){0};
}

static Stall state_in(const SmEvent *event) {
    return event->kind == EVENT_ISSUE ? STALL_SELECTED : (Stall)event->value;
}

static void describe_cycle(const Walk *walk, Text *text) {
    text_add(text, "Cycle %" PRIu64 "\n", walk->now - walk->origin);
    ARRAY_FOR_EACH(const WarpSlot, slot, &walk->slots) {
        const SmEvent *event = &slot->events.items[slot->next];
        if (slot->next == slot->events.count || event->begin > walk->now)
            continue;
        SmEvent issue = issue_at(slot, slot->next);
        text_add(text, "%c warp %-2u %-*.*s ", event->kind == EVENT_ISSUE ? '>' : ' ', event->place,
                 TEXT_WIDTH, TEXT_WIDTH, text_of(walk->trial, event));
        add_lanes(text, (unsigned)walk->trial->result.lanes, issue.active, issue.value);
        text_add(text, " %s\n", stall_meaning(state_in(event)));
    }
}

// Returns the cycle that the user wants next, or NEVER.
static Cycle ask(FILE *out, Cycle now, Cycle change) {
    for (char line[64];;) {
        fputs("Enter: a cycle; N: that many; c: to the next change; q: quit > ", out);
        fflush(out);
        if (!fgets(line, sizeof line, stdin) || *line == 'q')
            return NEVER;
        line[strcspn(line, "\r\n")] = '\0';
        uint64_t cycles = 1;
        if (*line == 'c')
            return change;
        if (!*line || parse_unsigned(line, 10, &cycles))
            return now + min_u64(cycles, UINT32_MAX);
    }
}

void walk_cycles(FILE *out, const Experiment *experiment) {
    const Trial *trial = experiment->trials.items;
    bool asks = isatty(STDIN_FILENO) && isatty(fileno(out));
    Walk walk = walk_begin(trial);
    fprintf(out,
            "%s, on SM 0 of %s. Each line is a warp: its next instruction, that instruction's "
            "lanes, and its state.\n# is a lane that works, - one that is predicated off, and . "
            "one on another path.\n%s\n",
            trial->name, trial->config->name,
            asks ? "" : "With no terminal, each cycle in which something changes is shown.\n");
    Cycle wanted = walk.now;
    for (Cycle change = 0;
         wanted != NEVER && (change = walk_to(&walk, wanted)) != NEVER && !ferror(out);) {
        Text text = {0};
        describe_cycle(&walk, &text);
        fprintf(out, "%s\n", text.items);
        text_free(&text);
        wanted = asks ? ask(out, walk.now, change) : change;
    }
    if (wanted != NEVER)
        fputs(trial->events_were_cut ? "The record is full, and ends here.\n"
                                     : "The last warp has ended.\n",
              out);
    walk_end(&walk);
}

static void list_steps(Experiment *experiment) {
    const Trial *trial = experiment->trials.items;
    Walk walk = walk_begin(trial);
    json_t *steps = json_array();
    ARRAY_FOR_EACH(const WarpSlot, slot, &walk.slots) {
        for (size_t i = 0; i < slot->events.count && i < MOST_IN_JSON / walk.slots.count; i++) {
            const SmEvent *event = &slot->events.items[i];
            json_array_append_new(steps,
                                  json_pack("{si sI sI ss so ss}", "warp", event->place, "cycle",
                                            (json_int_t)(event->begin - walk.origin), "cycles",
                                            (json_int_t)(event->end - event->begin), "instruction",
                                            text_of(trial, event), "lanes",
                                            json_sprintf("0x%" PRIx64, issue_at(slot, i).active),
                                            "state", stall_name(state_in(event))));
        }
    }
    json_object_set_new(experiment->facts, "steps", steps);
    walk_to(&walk, (trial->result.launch_cycles + trial->result.cycles) / 2);
    describe_cycle(&walk, &experiment->picture);
    walk_end(&walk);
}

const Lab step_lab = {
    .name = "step",
    .topic = "One SM, cycle by cycle",
    .question = "What is each warp doing in each cycle?",
    .explanation = "In every cycle a warp either issues an instruction or has one reason not to. "
                   "lanesim lab step walks through them all.",
    .keeps_events = true,
    .columns = {CYCLES_COLUMN, INSTRUCTIONS_COLUMN},
    .draw = list_steps,
};
