// The parts of an executor that different host threads may run.
#include "sim/exec/running.h"

void free_seats(Executor *executor) {
    for (size_t i = 0; i < executor->seat_count; i++) {
        held_free(&seat_at(executor, i)->stores);
        error_free(&seat_at(executor, i)->report);
        text_free(&machine_in(seat_at(executor, i))->fault_text);
    }
    free(executor->seats);
    executor->seats = NULL;
    executor->seat_count = 0;
}

static void provide(Source *source, uint32_t count) {
    Executor *executor = (Executor *)source;
    size_t machine_bytes = executor->backend->machine_bytes;
    if (count <= executor->seat_count)
        return;
    for (size_t i = 0; i < executor->seat_count; i++)
        settle_seat(seat_at(executor, i));
    free_seats(executor);
    executor->seat_count = count;
    executor->seat_bytes = sizeof(Seat) + round_up(machine_bytes, HOST_LINE_BYTES);
    executor->seats = allocate_lines(count, executor->seat_bytes);
    for (uint32_t i = 0; i < count; i++) {
        Seat *seat = seat_at(executor, i);
        seat->executor = executor;
        memcpy(machine_in(seat), executor->machine, machine_bytes);
        machine_in(seat)->owner = seat;
    }
    if (executor->watch.checking)
        begin_spin_check(executor);
}

static void hold(Source *source, uint32_t index) {
    Seat *seat = seat_at((Executor *)source, index);
    machine_in(seat)->held = &seat->stores;
    seat->executor->seats_holding++;
}

static void add_counts(Seat *seat) {
    Executor *executor = seat->executor;
    executor->executed += seat->executed;
    seat->executed = 0;
    if (seat->went_past_end)
        notes_add(&executor->base.launch.notes, "it went past the end of an allocation, which a "
                                                "GPU may not notice; --overruns fault says where");
    seat->went_past_end = false;
}

void settle_seat(Seat *seat) {
    Executor *executor = seat->executor;
    add_counts(seat);
    if (!failed(&seat->report) || executor->fault)
        return;
    executor->fault = machine_in(seat)->fault;
    error_set(executor->base.error, NOWHERE, "%s", text_string(&seat->report.message));
    executor->base.error->kind = seat->report.kind;
    for (size_t i = 0; i < executor->seat_count; i++)
        machine_in(seat_at(executor, i))->fault = executor->fault;
}

static bool commit(Source *source, uint32_t index) {
    Executor *executor = (Executor *)source;
    Seat *seat = seat_at(executor, index);
    held_commit(&seat->stores);
    machine_in(seat)->held = NULL;
    add_counts(seat);
    if (!--executor->seats_holding && !executor->watch.checking &&
        executor->executed >= executor->watch.due)
        begin_spin_check(executor);
    return failed(&seat->report);
}

static void report(Source *source, uint32_t index) {
    settle_seat(seat_at((Executor *)source, index));
}

// The search for endless loops looks at every warp.
static bool needs_one_thread(const Source *source) {
    return ((const Executor *)source)->watch.checking;
}

static bool rehearse(Source *source, uint64_t cancellations) {
    Executor *executor = (Executor *)source;
    Seat *seat = seat_at(executor, 0);
    machine_in(seat)->held = &seat->stores;
    machine_in(seat)->skips_arithmetic = true;
    executor->next_block = 0;
    executor->cancellations_left = cancellations;
    return !executor->request.command->cooperative && !machine_in(seat)->fault;
}

static void end_rehearsal(Source *source) {
    Executor *executor = (Executor *)source;
    free_seats(executor);
    provide(source, 1);
    free_blocks(executor); // those that did not finish are in no state to be used again
    executor->next_block = 0;
    executor->cancellations_left = UINT64_MAX;
}

const Seating executor_seating = {provide,          hold,     commit,        report,
                                  needs_one_thread, rehearse, end_rehearsal, is_spinning};
