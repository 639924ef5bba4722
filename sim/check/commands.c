// The order of commands, and what copies, frees and the host touch.
#include "sim/check/state.h"

enum { HOST_CHAIN = 0, LARGEST_TOUCH = 1 << 24 };

void causality_follow(Causality *later, const Causality *earlier, bool is_programmatic) {
    clock_join(&later->before, earlier->after);
    clock_join(&later->early,
               is_programmatic && earlier->triggers ? earlier->before : earlier->after);
}

void causality_free(Causality *causality) {
    clock_release(causality->before);
    clock_release(causality->early);
    clock_release(causality->after);
    *causality = (Causality){0};
}

void checker_follow_host(Checker *checker, Causality *causality) {
    causality_follow(causality, &(Causality){.after = checker->host}, false);
}

void checker_follow_all(Checker *checker, Causality *causality) {
    causality_follow(causality, &(Causality){.after = checker->begun}, false);
    clock_join(&causality->after, checker->begun);
}

void checker_tell_host(Checker *checker, const Causality *causality) {
    clock_join(&checker->host, causality->after);
}

bool checker_host_knows(const Checker *checker, const Causality *causality) {
    VectorClock *both = clock_retain(causality->after);
    clock_join(&both, checker->host);
    bool knows = both == checker->host;
    clock_release(both);
    return knows;
}

static void add_to_chain(Checker *checker, CheckedWork *work, uint32_t chain, VectorClock **clock) {
    work->chain = chain;
    work->position = checker->chains.items[chain]++;
    clock_raise(clock, chain, ALL_LANES, work->position + 1);
    clock_raise(&checker->begun, chain, ALL_LANES, work->position + 1);
}

// Any chain will do whose last command has ended.
static uint32_t choose_chain(Checker *checker, const VectorClock *before) {
    uint32_t chain = HOST_CHAIN + 1;
    while (chain < checker->chains.count &&
           !clock_covers(before, chain, 0, checker->chains.items[chain] - 1))
        chain++;
    if (chain == checker->chains.count)
        ARRAY_PUSH(&checker->chains, 0);
    return chain;
}

static Visit visit_of(Checker *checker, CheckedWork *work) {
    return (Visit){.checker = checker, .work = work, .access.work = work};
}

static bool check_rows(Visit *visit, Rows rows, Extent extent, TouchKind kind, Error *error) {
    Checker *checker = visit->checker;
    Buffer buffer = find_buffer(checker, rows.address);
    Contents all = {0};
    for (uint64_t row = 0; buffer.reach && extent.width && row < extent.height * extent.depth;
         row++) {
        uint64_t start = rows.address + row % extent.height * rows.pitch +
                         row / extent.height * rows.slice_pitch;
        for (uint64_t done = 0; done < extent.width; done += LARGEST_TOUCH) {
            Touch touch = {.address = start + done,
                           .bytes = (uint32_t)min_u64(extent.width - done, LARGEST_TOUCH),
                           .space = SPACE_GLOBAL,
                           .kind = (uint8_t)kind};
            if (!checker_make_room(checker, error))
                return false;
            all.has_defined |=
                check_touch(visit, &checker->global, touch.address, &touch).has_defined;
            all.has_unwritten = !all.has_defined;
        }
    }
    // Copying padding, or the unused end of a buffer, is no mistake.
    if (visit->work->kind == COMMAND_COPY_TO_HOST && kind == TOUCH_READ && all.has_unwritten &&
        !buffer.is_host_visible && buffer.is_fresh) {
        Witness copy = witness_of(visit, (Touch){.address = rows.address, .space = SPACE_GLOBAL});
        report_finding(checker,
                       (Verdict){.kind = FINDING_UNINITIALISED,
                                 .advice = "Nothing has written any of the memory that is copied "
                                           "to the host."},
                       &copy, NULL);
    }
    return true;
}

// A trace has no addresses of the host's, and a staged copy's are not in its source.
static bool check_transfer(Checker *checker, CheckedWork *work, const Command *command,
                           Error *error) {
    Visit visit = visit_of(checker, work);
    bool has_source = command->kind != COMMAND_FILL && command->from.address && !command->data;
    return (!has_source || check_rows(&visit, command->from, command->extent, TOUCH_READ, error)) &&
           (!command->to.address ||
            check_rows(&visit, command->to, command->extent, TOUCH_WRITE, error));
}

static CheckedWork *begin_work(Checker *checker, const Causality *causality, CommandKind kind) {
    CheckedWork *work = work_create(checker, kind);
    work->before = clock_retain(causality->before);
    work->early = clock_retain(causality->early);
    return work;
}

bool checker_begin(Checker *checker, Causality *causality, const Command *command, Error *error) {
    clock_join(&causality->after, causality->before);
    if (command->kind != COMMAND_LAUNCH && !is_transfer(command))
        return true;
    CheckedWork *work = causality->work = begin_work(checker, causality, command->kind);
    work->stream = command->stream;
    add_to_chain(checker, work, choose_chain(checker, causality->before), &causality->after);
    if (!is_transfer(command))
        return checker_make_room(checker, error);
    bool has_room = check_transfer(checker, work, command, error);
    flush_findings(checker);
    return has_room;
}

void causality_end(Causality *causality) {
    if (!causality->work)
        return;
    clock_join(&causality->after, causality->work->before);
    causality->work->is_open = false;
    causality->work = NULL;
}

void checker_check_free(Checker *checker, const Causality *causality, uint64_t address,
                        uint64_t bytes) {
    Visit visit = visit_of(checker, begin_work(checker, causality, COMMAND_CALL));
    visit.leaves_no_trace = true;
    for (uint64_t at = address, next = 0; at < address + bytes; at = next) {
        next = min_u64(round_up(at + 1, SHADOW_PAGE_BYTES), address + bytes);
        if (shadow_has_page(&checker->global, at))
            check_touch(&visit, &checker->global, at,
                        &(Touch){at, (uint32_t)(next - at), 0, SPACE_GLOBAL, TOUCH_WRITE, false});
    }
    visit.work->is_open = false;
    flush_findings(checker);
}

// Only the first byte of the access is known.
void checker_host_access(Checker *checker, uint64_t address, bool is_write, const char *place) {
    Causality causality = {.before = checker->host, .early = checker->host};
    CheckedWork *work = begin_work(checker, &causality, COMMAND_HOST_WAIT);
    work->place = copy_string(place);
    add_to_chain(checker, work, HOST_CHAIN, &checker->host);
    Visit visit = visit_of(checker, work);
    check_touch(&visit, &checker->global, address,
                &(Touch){address, 1, 0, SPACE_GLOBAL, is_write ? TOUCH_WRITE : TOUCH_READ, false});
    work->is_open = false;
    flush_findings(checker);
}
