// The parts of an executor that different host threads may run.
#include "sim/exec/running.h"

void free_domains(Executor *executor) {
    for (size_t i = 0; i < executor->domain_count; i++) {
        store_buffer_free(&domain_at(executor, i)->stores);
        error_free(&domain_at(executor, i)->report);
        text_free(&machine_in(domain_at(executor, i))->fault_text);
    }
    free(executor->domains);
    executor->domains = NULL;
    executor->domain_count = 0;
}

static void provide(Source *source, uint32_t count) {
    Executor *executor = (Executor *)source;
    size_t machine_bytes = executor->backend->machine_bytes;
    if (count <= executor->domain_count)
        return;
    for (size_t i = 0; i < executor->domain_count; i++)
        settle_domain(domain_at(executor, i));
    free_domains(executor);
    executor->domain_count = count;
    executor->domain_bytes = sizeof(Domain) + round_up(machine_bytes, HOST_LINE_BYTES);
    executor->domains = allocate_lines(count, executor->domain_bytes);
    for (uint32_t i = 0; i < count; i++) {
        Domain *domain = domain_at(executor, i);
        domain->executor = executor;
        memcpy(machine_in(domain), executor->machine, machine_bytes);
        machine_in(domain)->owner = domain;
    }
    if (executor->watch.checking)
        begin_spin_check(executor);
}

static void hold(Source *source, uint32_t index) {
    Domain *domain = domain_at((Executor *)source, index);
    machine_in(domain)->store_buffer = &domain->stores;
    domain->executor->domains_holding++;
}

static void add_counts(Domain *domain) {
    Executor *executor = domain->executor;
    executor->executed += domain->executed;
    domain->executed = 0;
    if (domain->went_past_end)
        notes_add(&executor->base.launch.notes, "it went past the end of an allocation, which a "
                                                "GPU may not notice; --overruns fault says where");
    executor->has_other_effects |= domain->went_past_end || domain->reached.count > MOST_REACHED;
    domain->went_past_end = false;
    for (unsigned i = 0; i < min_u64(domain->reached.count, MOST_REACHED); i++)
        reached_add(&executor->reached, domain->reached.addresses[i]);
    domain->reached.count = 0;
}

void settle_domain(Domain *domain) {
    Executor *executor = domain->executor;
    add_counts(domain);
    if (!failed(&domain->report) || executor->fault)
        return;
    executor->fault = machine_in(domain)->fault;
    error_set(executor->base.error, NOWHERE, "%s", text_string(&domain->report.message));
    executor->base.error->kind = domain->report.kind;
    for (size_t i = 0; i < executor->domain_count; i++)
        machine_in(domain_at(executor, i))->fault = executor->fault;
}

static bool commit(Source *source, uint32_t index) {
    Executor *executor = (Executor *)source;
    Domain *domain = domain_at(executor, index);
    store_buffer_commit(&domain->stores);
    if (source->access_log)
        store_buffer_discard(&source->access_log->uncommitted);
    machine_in(domain)->store_buffer = NULL;
    add_counts(domain);
    if (!--executor->domains_holding && !executor->watch.checking &&
        executor->executed >= executor->watch.due)
        begin_spin_check(executor);
    return failed(&domain->report);
}

static void report(Source *source, uint32_t index) {
    settle_domain(domain_at((Executor *)source, index));
}

// The search for endless loops looks at every warp.
static bool needs_one_thread(const Source *source) {
    return ((const Executor *)source)->watch.checking;
}

static bool begin_dry_run(Source *source, uint64_t cancellations) {
    Executor *executor = (Executor *)source;
    Domain *domain = domain_at(executor, 0);
    machine_in(domain)->store_buffer = &domain->stores;
    machine_in(domain)->skips_arithmetic = true;
    executor->next_block = 0;
    executor->cancellations_left = cancellations;
    return !executor->request.command->cooperative && !machine_in(domain)->fault;
}

static void pretend(Source *source, uint64_t address, const void *bytes, size_t count) {
    Executor *executor = (Executor *)source;
    uint64_t place = address + device_offset(executor->memory, address);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is the design
    store_buffer_write(&domain_at(executor, 0)->stores, (uint8_t *)(uintptr_t)place, bytes, count);
}

static void end_dry_runs(Source *source) {
    Executor *executor = (Executor *)source;
    free_domains(executor);
    provide(source, 1);
    free_blocks(executor); // those that did not finish are in no state to be used again
    executor->next_block = 0;
    executor->cancellations_left = UINT64_MAX;
    source->longest = (LongestWarp){0};
}

const DomainOps executor_domain_ops = {provide,          hold,          commit,  report,
                                       needs_one_thread, begin_dry_run, pretend, end_dry_runs,
                                       is_spinning};
