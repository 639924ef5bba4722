#include "tests/isa/native_check.h"

#include "isa/micro/accessors.h"
#include "tests/isa/random_state.h"

enum { WORLDS = 12, LONGEST_RUN = 40 };

static bool are_counted_alike(const Tally *a, const Tally *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (a[i].executed != b[i].executed || a[i].active_lanes != b[i].active_lanes ||
            a[i].enabled_lanes != b[i].enabled_lanes)
            return false;
    }
    return true;
}

static void hold_stores(NativeFrame *frame, StoreBuffer *buffer, bool holds) {
    Machine *machine = (Machine *)frame->machine;
    machine->store_buffer = holds ? buffer : NULL;
    if (holds)
        store_buffer_write(buffer, reach_global_bytes(machine, machine->valid.start + 130, 1),
                           "stored before", 13);
}

static void report_difference(const NativeCheck *check, uint32_t entry, uint32_t end) {
    Text run = {0};
    for (uint32_t i = entry; i < end; i++)
        text_add(&run, "%s; ", check->lowering.code[i].text);
    CHECK_STRING("another result", text_string(&run));
    text_free(&run);
}

// `tallies` are for native code, and then for the interpreter.
static bool check_run(const NativeCheck *check, const NativeCode *entries, uint32_t entry,
                      Tally *tallies) {
    size_t count = check->lowering.count;
    NativeFrame frame = {.accessors = native_accessors[check->lowering.lanes > 32],
                         .tallies = tallies};
    uint32_t *next = check->make_world(&frame);
    *next = entry;
    char *copies = allocate_lines(2, check->world_bytes);
    memcpy(copies, check->world, check->world_bytes);
    StoreBuffer buffer = {0};
    bool holds = random_choice(2);
    hold_stores(&frame, &buffer, holds);
    uint64_t most = 1 + random_choice(LONGEST_RUN);
    uint64_t ran = run_native(entries, &frame, next, most);
    uint32_t end = *next;
    store_buffer_commit(&buffer);
    memcpy(copies + check->world_bytes, check->world, check->world_bytes);

    memcpy(check->world, copies, check->world_bytes);
    hold_stores(&frame, &buffer, holds);
    for (uint64_t i = 0; i < ran; i++)
        check->interpret(tallies + count);
    store_buffer_commit(&buffer);
    store_buffer_free(&buffer);
    bool is_alike = ran < most && check->are_alike(check->world, copies + check->world_bytes);
    if (!is_alike)
        report_difference(check, entry, end);
    free(copies);
    return is_alike;
}

// Half of the instructions come in segments of their own, where nothing can hide a wrong result.
static size_t *make_kernel(const NativeCheck *check) {
    uint32_t count = check->lowering.count;
    size_t *chosen = keep(NEW_ARRAY(size_t, count));
    for (uint32_t i = 0; i < count; i++) {
        bool is_alone = i < count / 2;
        bool jumps = is_alone ? i % 2 : !random_choice(8);
        chosen[i] = jumps      ? check->pattern_count
                    : is_alone ? i / 2 % check->pattern_count
                               : random_choice(check->pattern_count);
        check->bind(jumps ? check->jump_to_next : check->patterns[chosen[i]], i);
    }
    return chosen;
}

void check_native_code(const NativeCheck *check) {
    JitCompiler compiler = jit_compiler(JIT_ALWAYS);
    if (compiler.mode == JIT_NEVER) {
        skip_for_lack_of("AVX2");
        return;
    }
    uint32_t count = check->lowering.count;
    const size_t *chosen = make_kernel(check);
    Translation translation = {0};
    Error error = {0};
    translation_prepare(&translation, &compiler, &check->lowering, &error);
    CHECK_STRING(text_string(&error.message), "");
    Tally *tallies = keep(NEW_ARRAY(Tally, 2 * count));
    uint64_t worlds = number_from_environment("NATIVE_WORLDS", WORLDS);
    for (uint32_t entry = 0; entry < count; entry++) {
        for (uint64_t i = 0; translation.entries[entry] && i < worlds; i++) {
            if (!check_run(check, translation.entries, entry, tallies))
                break;
        }
    }
    tallies_spread(tallies, count);
    CHECK(are_counted_alike(tallies, tallies + count, count));
    for (size_t pattern = 0; pattern < check->pattern_count; pattern++) {
        uint64_t lanes = 0;
        for (uint32_t i = 0; i < count; i++)
            lanes += chosen[i] == pattern ? tallies[i].enabled_lanes : 0;
        CHECK_STRING(lanes ? check->patterns[pattern] : "never native", check->patterns[pattern]);
    }
    translation_free(&translation);
    error_free(&error);
}
