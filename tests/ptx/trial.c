// Running a form's trials, and comparing the state that each leaves with its script's.
#include "tests/ptx/trial.h"

#include <stdio.h>

enum { TRIALS = 6, MOST_DYNAMIC_SHARED = 8 };

uint64_t random_bits(Trial *t) {
    t->random += 2;
    return (uint64_t)scramble(t->random) << 32 | scramble(t->random + 1);
}

unsigned pick(Trial *t, unsigned count) {
    return hash_below(scramble(++t->random), count);
}

int between(Trial *t, int least, int most) {
    return least + (int)pick(t, (unsigned)(most - least + 1));
}

static size_t state_bytes(const Trial *t) {
    return offsetof(State, blocks) + t->blocks * sizeof(BlockState);
}

void begin(Trial *t) {
    memcpy(&t->launch.state, &t->state, state_bytes(t));
}

void leave_undefined(Trial *t, const void *part_of_state, size_t bytes) {
    memset((char *)&t->undefined + ((const char *)part_of_state - (const char *)&t->state), 0xff,
           bytes);
}

static Trial *prepare(const Form *form, unsigned arch, unsigned number) {
    static Trial trial;
    static uint32_t noise[sizeof(State) / 4 + 1024];
    for (size_t i = noise[1] ? COUNT_OF(noise) : 0; i < COUNT_OF(noise); i++)
        noise[i] = scramble(i);
    Trial *t = &trial;
    t->form = form;
    t->arch = arch;
    t->blocks = blocks_of(form);
    t->random = seed_of(form) << 32 | (uint64_t)number << 28;
    t->map = (Map){0};
    t->launch.request = (Request){0};
    t->arguments = t->launch.request.arguments;
    t->arguments[ISSUER] = pick(t, t->blocks);
    t->arguments[BARRIER] = OWN_BARRIER;
    memcpy(&t->state, noise + pick(t, 1024), state_bytes(t));
    memset(&t->undefined, 0, state_bytes(t));
    for (unsigned rank = 0; rank < t->blocks; rank++)
        t->state.blocks[rank].got_too_much = false;
    form->row->script(t);
    return t;
}

const Trial *prepare_trial(const Form *form, unsigned arch, unsigned number) {
    return prepare(form, arch, number);
}

static int encode_map(const Driver *driver, const Map *map, uint64_t global, uint8_t *bytes) {
    uint64_t address = global + map->offset;
    if (map->kind == TILED)
        return driver->encode_tiled(bytes, map->type, map->rank, address, map->sizes,
                                    map->pitches + 1, map->box, map->steps, 0, map->swizzle, 0,
                                    map->fills_with_nan);
    if (map->kind == IM2COL)
        return driver->encode_im2col(bytes, map->type, map->rank, address, map->sizes,
                                     map->pitches + 1, map->lower + 1, map->upper + 1, map->box[0],
                                     map->pixels, map->steps, 0, map->swizzle, 0,
                                     map->fills_with_nan);
    return map->kind != NO_MAP &&
           driver->encode_wide(bytes, map->type, map->rank, address, map->sizes, map->pitches + 1,
                               map->lower[1], map->upper[1], map->box[0], map->pixels, map->steps,
                               0, map->kind == WIDE_128, map->swizzle, 0, map->fills_with_nan);
}

static void print_place(size_t at) {
    if (at < offsetof(State, blocks)) {
        printf("the word at %zu of global memory", at);
        return;
    }
    at -= offsetof(State, blocks);
    printf("in block %zu, ", at / sizeof(BlockState));
    at %= sizeof(BlockState);
    size_t word = (at - offsetof(BlockState, registers)) / 4;
    size_t cell = (at - offsetof(BlockState, cells)) / 4;
    if (at < SHARED_BYTES)
        printf("the word at %zu of shared memory", at);
    else if (at < offsetof(BlockState, cells))
        printf("register %zu of thread %zu", word % REGISTERS - FIRST_OF_D, word / REGISTERS);
    else if (at < offsetof(BlockState, got_too_much))
        printf("column %zu of lane %zu", cell % COLUMNS, cell / COLUMNS);
    else
        printf("the flag for an mbarrier that got too much");
}

static uint32_t word_at(const State *state, size_t at) {
    uint32_t word = 0;
    memcpy(&word, (const char *)state + at, sizeof word);
    return word;
}

static bool check_state(const Trial *t, const State *actual, unsigned number) {
    bool is_same = memcmp((const char *)actual, (const char *)&t->state, state_bytes(t)) == 0;
    for (size_t at = 0; !is_same && at < state_bytes(t); at += 4) {
        if (!((word_at(actual, at) ^ word_at(&t->state, at)) & ~word_at(&t->undefined, at)))
            continue;
        printf("%s: after trial %u, ", t->form->text, number);
        print_place(at);
        printf(" is %#x, not %#x\n", word_at(actual, at), word_at(&t->state, at));
        return false;
    }
    return true;
}

bool run_trials(const Driver *driver, void *function, uint64_t device, const Form *form,
                unsigned arch, Supply supply) {
    enum { DYNAMIC_BYTES = SHARED_BYTES + 16 };
    uint64_t state = device + offsetof(Launch, state);
    require(driver->set_attribute(function, MOST_DYNAMIC_SHARED, DYNAMIC_BYTES), form->text);
    for (unsigned number = 0; number < (supply == IMMEDIATE ? 1 : TRIALS); number++) {
        Trial *t = prepare(form, arch, number);
        void *arguments[] = {&device, t->arguments};
        require(encode_map(driver, &t->map, state, t->launch.request.map) ||
                    driver->copy_in(device, &t->launch, offsetof(Launch, state) + state_bytes(t)) ||
                    driver->launch(function, t->blocks, 1, 1, THREADS, 1, 1, DYNAMIC_BYTES, NULL,
                                   arguments, NULL) ||
                    driver->copy_out(&t->launch.state, state, state_bytes(t)),
                form->text);
        if (!check_state(t, &t->launch.state, number))
            return false;
    }
    return true;
}
