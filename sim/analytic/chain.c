#include "sim/analytic/path.h"

#include "sim/analytic/levels.h"
#include "sim/analytic/overlap.h"
#include "sim/rules/fetches.h"
#include "sim/rules/passes.h"

enum { LINES_KEPT = 1 << 12 };

static void count_registers(const Operands *operands, unsigned counts[FILE_COUNT]) {
    for (const Operand *operand = operands->items; operand < operands->items + operands->count;
         operand++)
        counts[operand->file] =
            (unsigned)max_u64(counts[operand->file], (uint64_t)operand->first + operand->count);
}

void chains_init(Chains *chains, const Config *config, const Survey *survey,
                 const Traffic *traffic) {
    const Launch *launch = survey->launch;
    *chains = (Chains){config, survey, traffic, NEW_ARRAY(PipeUse, launch->code.count + 1),
                       .first_register = {NO_CONTROL_BARRIER + 1}};
    if (launch->has_control_bits)
        chains->schedule =
            reschedule(config, launch->code.items, launch->code.count, launch->lanes);
    unsigned counts[FILE_COUNT] = {0};
    for (size_t i = 0; i < launch->code.count; i++) {
        const Instruction *instruction = &launch->code.items[i];
        PipeUse *use = &chains->uses[i];
        *use = pipe_use(config, instruction, launch->lanes);
        chains->has_asynchronous_units |= instruction->action >= ACTION_MBARRIER_INIT;
        if (launch->has_control_bits)
            use->gap = (uint16_t)max_u64(use->gap, chains->schedule ? chains->schedule[i].stall
                                                                    : instruction->control.stall);
        if (!launch->has_control_bits || chains->schedule) {
            count_registers(&instruction->reads, counts);
            count_registers(&instruction->writes, counts);
        }
        if (use->pipe == UNIT_BRANCH && transfers_control(instruction))
            use->gap = (uint16_t)max_u64(use->gap, config->sm_branch_latency);
    }
    for (unsigned file = 0; file < FILE_COUNT; file++)
        chains->first_register[file + 1] = chains->first_register[file] + counts[file];
}

void chains_free(Chains *chains) {
    free(chains->uses);
    free(chains->schedule);
}

double trip_of(const Search *search, Step step) {
    const Traffic *traffic = search->chains->traffic;
    uint32_t index = search->chains->survey->access_index[step.instruction];
    if (step.on_chip || index == NO_ACCESSES)
        return 0;
    const Route *route = &traffic->routes[index];
    return search->conditions.memory *
           (step.reuse == FIRST_USE ? route->first_use
                                    : traffic->l2_latency[step.reuse] *
                                          (route->passes_l1 ? 1 : traffic->l1_misses[step.reuse]));
}

// The first warp to want a line asks for it, and the others wait as long as that one.
static double fetched(double *ready, uint64_t line, double now, double latency) {
    double *entry = &ready[line % LINES_KEPT];
    if (*entry == 0 || *entry > now + latency)
        *entry = now + latency;
    return *entry;
}

static double code_fetched(Search *search, uint64_t line, double now) {
    const Config *config = search->config;
    double miss = launch_prefetches(config, line) ? (double)config->icache_miss_latency
                                                  : first_fetch_cycles(config);
    return fetched(search->code_ready, line, now, (double)config->icache_l1_latency + miss);
}

// The lines of the two caches share one table, by the lowest bit of their keys.
static double constant_fetched(Search *search, uint64_t address, double now) {
    const Config *config = search->config;
    uint64_t line = address / CONSTANT_LINE_BYTES;
    double miss = constants_come_from_l2(config, constant_bank(address))
                      ? first_fetch_cycles(config)
                      : (double)config->constant_miss_latency;
    double below = fetched(search->constants_ready,
                           2 * (uint64_t)scramble(line >> constant_line_shift(config)), now, miss);
    return fetched(search->constants_ready, 2 * (uint64_t)scramble(line) + 1, later(now, below),
                   (double)config->constant_l2_latency);
}

static double await_fetches(Search *search, PathWarp *warp, const Instruction *instruction,
                            double now) {
    uint64_t line = instruction->pc / CODE_LINE_BYTES;
    if (search->conditions.cold_code && line != warp->code_line) {
        for (uint64_t ahead = search->config->icache_prefetch_lines; ahead; ahead--)
            code_fetched(search, line + ahead, now);
        now = later(now, code_fetched(search, line, now));
        warp->code_line = line;
    }
    return instruction->reads_constant
               ? later(now, constant_fetched(search, instruction->constant_address, now))
               : now;
}

static double await_operands(const Search *search, const PathWarp *warp,
                             const Instruction *instruction, const PipeUse *use) {
    const Chains *chains = search->chains;
    double ready = 0;
    if (instruction->action == ACTION_COUNTER_WAIT) {
        for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
            ready =
                later(ready, pending_wait(&warp->counters[counter], instruction->amounts[counter]));
    }
    if (chains->survey->launch->has_control_bits) {
        FOR_EACH_BIT(barrier, instruction->control.wait_mask & low_bits(CONTROL_BARRIERS))
            ready = later(ready, warp->ready[barrier]);
        if (!chains->schedule)
            return ready;
    }
    const Operands *reads = &instruction->reads;
    for (const Operand *read = reads->items; read < reads->items + reads->count; read++) {
        const double *first = &warp->ready[chains->first_register[read->file] + read->first];
        for (unsigned i = 0; i < read->count; i++)
            ready = later(ready, first[i] + use->wait_margin);
    }
    return ready;
}

static void produce(const Search *search, PathWarp *warp, const Instruction *instruction,
                    double done) {
    const Chains *chains = search->chains;
    FOR_EACH_BIT(counter, instruction->counted_by)
        warp->counters[counter].latest = later(warp->counters[counter].latest, done);
    if (chains->survey->launch->has_control_bits) {
        Control control = instruction->control;
        double read = warp->issued + (double)search->config->lsu_operand_latency;
        double *written = &warp->ready[control.write_barrier & NO_CONTROL_BARRIER];
        double *released = &warp->ready[control.read_barrier & NO_CONTROL_BARRIER];
        *written = later(*written, done);
        *released = later(*released, read < done ? read : done);
        if (!chains->schedule ||
            !chains->schedule[instruction - chains->survey->launch->code.items].is_awaited)
            return;
    }
    const Operands *writes = &instruction->writes;
    for (const Operand *write = writes->items; write < writes->items + writes->count; write++) {
        for (unsigned i = 0; i < write->count; i++)
            warp->ready[chains->first_register[write->file] + write->first + i] = done;
    }
}

// Returns when it is over, as far as its warp can tell.
static double access(Search *search, PathWarp *warp, const Instruction *instruction, Step step) {
    const Config *config = search->config;
    Phase *phase = &search->blocks[warp->rank].phase;
    bool has_own_pipe = step.on_chip && config->shared_own_pipe;
    double length = step.amount * (has_own_pipe ? 1 : (double)config->l1_pass_cycles);
    double *pipe_free = &warp->pipe_free[has_own_pipe ? UNIT_SHARED : UNIT_LSU];
    double passed = *pipe_free = later(*pipe_free, warp->issued) + length;
    phase->of_sm[has_own_pipe ? ON_SHARED : ON_L1] += length;
    uint64_t latency = !step.on_chip                      ? config->l1_latency
                       : instruction->space == SPACE_NONE ? config->lsu_shuffle_latency
                                                          : config->shared_latency;
    double done = passed + (double)(latency + exchange_delay(config, instruction, step.amount)) - 1;
    uint32_t index = search->chains->survey->access_index[step.instruction];
    if (!step.on_chip && index != NO_ACCESSES) {
        const Route *route = &search->chains->traffic->routes[index];
        phase->of_sm[ON_PORT_IN] += route->port_in;
        phase->of_sm[ON_PORT_OUT] += route->port_out;
    }
    if (instruction->action == ACTION_STORE || instruction->action == ACTION_REDUCE) {
        done +=
            step.on_chip ? 0 : search->conditions.memory * search->chains->traffic->write_latency;
        warp->writes_done = later(warp->writes_done, done);
        return instruction->counted_by ? done : passed;
    }
    if (step.on_chip)
        return done;
    done += trip_of(search, step);
    if (config->l1_return_queues)
        done = later(done, warp->loads_done);
    warp->loads_done = later(warp->loads_done, done);
    Pending *copies = &warp->counters[COUNTER_GLOBAL];
    if (instruction->action == ACTION_ASYNC_COPY)
        copies->latest = later(copies->latest, done);
    return done;
}

static double take_pipes(Search *search, PathWarp *warp, const PipeUse *use, double now) {
    double *demands = search->blocks[warp->rank].phase.of_subcore[warp->subcore];
    double interval = in_cycles(use->interval);
    demands[use->pipe] += use->pipe == UNIT_NONE ? 0 : interval;
    demands[UNIT_NONE]++; // the slots for issue
    if (use->shared_pipe != UNIT_NONE)
        demands[use->shared_pipe] += in_cycles(use->shared_interval);
    if (use->pipe == UNIT_LSU || use->pipe == UNIT_SHARED || use->pipe == UNIT_NONE) {
        warp->issued = now;
        return now;
    }
    double start = later(now, warp->pipe_free[use->pipe]);
    warp->pipe_free[use->pipe] = start + interval / (double)max_u64(use->sharers, 1);
    warp->issued = later(now, start - use->queue * interval);
    return start;
}

static void take_step(Search *search, PathWarp *warp, Step step) {
    const Config *config = search->config;
    const Instruction *instruction = &search->chains->survey->launch->code.items[step.instruction];
    const PipeUse *use = &search->chains->uses[step.instruction];
    double now =
        later(warp->next, step.jumped ? warp->issued + (double)config->sm_jump_latency : 0);
    if (search->conditions.cold_constants)
        now = await_fetches(search, warp, instruction, now);
    double ready = await_operands(search, warp, instruction, use);
    if (warp->phase_stall == 0 && ready > now + (double)config->crossbar_latency)
        warp->phase_stall = ready - now;
    double start = take_pipes(search, warp, use, later(now, ready));
    warp->next = warp->issued + use->gap;
    warp->phase_steps++;
    if (step.acts && instruction->unit == UNIT_LSU) {
        double done = access(search, warp, instruction, step);
        warp->accesses_done = later(warp->accesses_done, done);
        produce(search, warp, instruction, done);
    } else if (step.acts) {
        if (search->conditions.cold_constants && instruction->space == SPACE_CONSTANT)
            start = later(start, constant_fetched(search, 0, start));
        produce(search, warp, instruction, start + use->latency);
        if (instruction->action != ACTION_COMPUTE)
            path_act(search, warp, step);
    }
    warp->cue += instruction->unit == UNIT_LSU ? 0 : step.amount;
    FOR_EACH_BIT(counter, instruction->counted_by)
        pending_close(&warp->counters[counter]);
}

// Until it has to wait, or has used a unit that the block shares: those go to the earliest warp.
static void run_warp(Search *search, PathWarp *warp) {
    const Instruction *code = search->chains->survey->launch->code.items;
    while (warp->step < warp->trail->steps.count) {
        Step step = warp->trail->steps.items[warp->step++];
        take_step(search, warp, step);
        if (warp->wait || code[step.instruction].action >= ACTION_BULK_COPY)
            return;
    }
    path_end_warp(search, warp);
}

static PathWarp *next_warp(Search *search, unsigned after, bool regardless) {
    PathWarp *chosen = NULL;
    for (unsigned i = 1; i <= search->warp_count; i++) {
        PathWarp *warp = &search->warps[(after + i) % search->warp_count];
        if (warp->ended || (!regardless && !path_release(search, warp, false)))
            continue;
        if (!regardless && !search->chains->has_asynchronous_units)
            return warp;
        chosen = chosen && chosen->next <= warp->next ? chosen : warp;
    }
    if (chosen && regardless)
        path_release(search, chosen, true);
    return chosen;
}

static void begin_search(Search *search, const Specimen *specimen, double *registers) {
    const Config *config = search->config;
    for (unsigned i = 0; i < search->warp_count; i++) {
        unsigned rank = i / search->in_block;
        unsigned place = i % search->in_block;
        double start = place * in_cycles(ticks_of_fine_cycles(config->launch_warp_interval));
        PathWarp *warp = &search->warps[i];
        warp->trail = &specimen->warps[i];
        warp->rank = rank;
        warp->subcore = place % (unsigned)config->sm_subcores;
        warp->issued = warp->next = start;
        warp->ready = registers + (size_t)i * search->chains->first_register[FILE_COUNT];
        warp->code_line = NEVER;
        search->blocks[rank].warps = warp - place;
        search->blocks[rank].unfinished++;
    }
    path_begin_pairs(search);
}

// A warp whose trail was cut short is taken to go on as it began.
static double length_of(const Search *search) {
    double end = 0;
    double stretch = 1;
    for (const PathWarp *warp = search->warps; warp < search->warps + search->warp_count; warp++) {
        end = later(end, later(warp->next, search->blocks[warp->rank].end));
        if (warp->trail->steps.count < warp->trail->executed)
            stretch = later(stretch, ratio(warp->trail->executed, warp->trail->steps.count));
    }
    return end * stretch;
}

double chain_length(const Chains *chains, const Specimen *specimen, Conditions conditions) {
    const Launch *launch = chains->survey->launch;
    unsigned count = warps_per_cluster(launch);
    Search search = {.chains = chains,
                     .config = chains->config,
                     .conditions = conditions,
                     .warps = NEW_ARRAY(PathWarp, count),
                     .blocks = NEW_ARRAY(PathBlock, volume(launch->cluster)),
                     .warp_count = count,
                     .in_block = warps_per_block(launch)};
    if (conditions.cold_constants) {
        search.code_ready = NEW_ARRAY(double, LINES_KEPT);
        search.constants_ready = NEW_ARRAY(double, LINES_KEPT);
    }
    double *registers = NEW_ARRAY(double, (size_t)count * chains->first_register[FILE_COUNT]);
    begin_search(&search, specimen, registers);
    bool is_cut = false;
    // A capture may not tell what ends a wait. The program did finish, so the earliest goes on.
    for (PathWarp *warp = search.warps; warp;) {
        run_warp(&search, warp);
        is_cut |= warp->ended && warp->trail->steps.count < warp->trail->executed;
        unsigned last = (unsigned)(warp - search.warps);
        warp = next_warp(&search, last, false);
        if (!warp && !is_cut)
            warp = next_warp(&search, last, true);
    }
    double length = length_of(&search);
    free(registers);
    free(search.code_ready);
    free(search.constants_ready);
    free(search.mbarriers.items);
    free(search.blocks);
    free(search.warps);
    return length;
}
