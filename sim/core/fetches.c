// A warp's fetches of instructions and constants, and what becomes of those that miss in its SM.
#include "sim/rules/fetches.h"
#include "sim/core/state.h"

// The L2's lines for code and constants lie apart from all of a program's data.
enum { FETCHED_LINES_BIT = 53, CONSTANT_LINES_BIT = 47, CODE_LINES_IN_L2 = 1 << 14 };
enum { OWNER_SHIFT = 48, BANK_SHIFT = 32 };

// A read that is on its way from the L2. Its index is its token.
typedef struct {
    FetchCache *cache;
    uint64_t line;
    SmGrid *grid;
} Refill;

static Cycle ask_l2(FetchCache *cache, const Warp *warp, uint64_t line, uint64_t l2_line,
                    Cycle now) {
    Sm *sm = warp->subcore->sm;
    L1 *l1 = &sm->lsu.l1;
    uint32_t token = pool_take(&sm->fetches.refills);
    *(Refill *)pool_at(&sm->fetches.refills, token) = (Refill){cache, line, warp->grid};
    warp->grid->accesses++;
    if (l1->sent)
        l1->origin = origin_of(warp, warp->op);
    l1_send_fetch(l1, bit(FETCHED_LINES_BIT) | l2_line, warp->grid->owner, token,
                  max_u64(now, sm->now));
    return NEVER;
}

static Cycle miss_code(FetchCache *cache, const Warp *warp, uint64_t line, Cycle now) {
    Sm *sm = warp->subcore->sm;
    const Config *config = sm->config;
    if (launch_prefetches(config, line - warp->grid->launch->code_address / CODE_LINE_BYTES))
        return now + config->icache_miss_latency;
    if (config->l2_serves_fetches)
        return ask_l2(cache, warp, line, line & low_bits(CONSTANT_LINES_BIT), now);
    return fetch_line(&sm->fetches.code_in_l2, warp, line, now) + config->icache_miss_latency;
}

static Cycle miss_cold_code(FetchCache *cache, const Warp *warp, uint64_t line, Cycle now) {
    (void)cache;
    (void)line;
    return now + warp->subcore->sm->config->icache_cold_latency;
}

// Each bank of each grid is a region of its own in the caches.
static uint64_t constant_line(const Warp *warp, uint64_t address) {
    return (uint64_t)warp->grid->owner << OWNER_SHIFT | constant_bank(address) << BANK_SHIFT |
           address % CONSTANT_BANK_BYTES / CONSTANT_LINE_BYTES;
}

// A kernel's banks keep their place in the L2 from one launch to the next.
static Cycle miss_constant(FetchCache *cache, const Warp *warp, uint64_t line, Cycle now) {
    const Config *config = warp->subcore->sm->config;
    uint64_t first = line << warp->subcore->sm->fetches.constants.next_shift;
    uint64_t bank = (first & low_bits(OWNER_SHIFT)) >> BANK_SHIFT;
    if (!constants_come_from_l2(config, bank))
        return now + config->constant_miss_latency;
    uint64_t address =
        (uint64_t)scramble(warp->grid->launch->code_address + bank) * CONSTANT_BANK_BYTES +
        (first & low_bits(BANK_SHIFT)) * CONSTANT_LINE_BYTES;
    return ask_l2(cache, warp, line, bit(CONSTANT_LINES_BIT) | address / LINE_BYTES, now);
}

void fetches_init(Sm *sm) {
    const Config *config = sm->config;
    Fetches *fetches = &sm->fetches;
    fetches->refills = POOL_OF(Refill);
    fetch_cache_init_last(&fetches->code_in_l2, CODE_LINES_IN_L2, miss_cold_code);
    fetch_cache_init_last(&fetches->instructions, config->icache_l1_size / CODE_LINE_BYTES,
                          miss_code);
    unsigned shift = constant_line_shift(config);
    fetch_cache_init_last(&fetches->second_constants,
                          max_u64(config->constant_l2_size / CONSTANT_LINE_BYTES >> shift, 1),
                          miss_constant);
    fetch_cache_init(&fetches->constants, config->constant_l1_size / CONSTANT_LINE_BYTES,
                     config->constant_l2_latency, &fetches->second_constants, shift);
    for (unsigned i = 0; i < config->sm_subcores; i++)
        fetch_cache_init(&sm->subcores[i].instructions, config->icache_l0_size / CODE_LINE_BYTES,
                         config->icache_l1_latency, &fetches->instructions, 0);
}

void fetches_free(Sm *sm) {
    Fetches *fetches = &sm->fetches;
    for (unsigned i = 0; i < sm->config->sm_subcores; i++)
        fetch_cache_free(&sm->subcores[i].instructions);
    fetch_cache_free(&fetches->instructions);
    fetch_cache_free(&fetches->code_in_l2);
    fetch_cache_free(&fetches->constants);
    fetch_cache_free(&fetches->second_constants);
    pool_free(&fetches->refills);
    free(fetches->loads.items);
}

void fetches_forget_code(Sm *sm) {
    fetch_cache_empty(&sm->fetches.code_in_l2);
    fetch_cache_empty(&sm->fetches.instructions);
    for (unsigned i = 0; i < sm->config->sm_subcores; i++)
        fetch_cache_empty(&sm->subcores[i].instructions);
}

void fetches_forget_constants(Sm *sm) {
    fetch_cache_empty(&sm->fetches.constants);
    fetch_cache_empty(&sm->fetches.second_constants);
}

static bool await_line(Warp *warp, Cycle ready, Stall reason) {
    if (ready == NEVER)
        warp->awaited_fetch = (uint8_t)reason;
    else
        warp_delay(warp, ready, reason);
    return ready != NEVER;
}

// The lines ahead are asked for as well, so straight code waits for only the first.
bool fetches_await_code(Warp *warp) {
    FetchCache *cache = &warp->subcore->instructions;
    uint64_t line = warp->op->code_line;
    uint64_t depth = warp->subcore->sm->config->icache_prefetch_lines;
    Cycle ready = warp->ready;
    if (!surely_hit(cache, line, (unsigned)depth + 1, ready)) {
        ready = fetch_line(cache, warp, line, warp->ready);
        for (uint64_t ahead = line == warp->code_line + 1 ? depth : 1; ahead && ahead <= depth;
             ahead++)
            fetch_line(cache, warp, line + ahead, warp->ready);
    }
    warp->code_line = ready == NEVER ? NO_CODE_LINE : line;
    return await_line(warp, ready, STALL_NO_INSTRUCTION);
}

bool fetches_await_constant(Warp *warp) {
    uint64_t line = constant_line(warp, warp->op->instruction->constant_address);
    return await_line(warp,
                      fetch_line(&warp->subcore->sm->fetches.constants, warp, line, warp->ready),
                      STALL_IMC_MISS);
}

static Cycle load_line(Warp *warp, uint64_t address, Cycle now) {
    Fetches *fetches = &warp->subcore->sm->fetches;
    ConstantLoad load = {warp, warp->op, constant_line(warp, address), now, {0}};
    Cycle ready = fetch_line(&fetches->constants, warp, load.line, now);
    if (ready != NEVER)
        return ready;
    hold_slots(warp, load.op->results);
    slot_hold(&warp->slots[SLOT_UNFINISHED]);
    FOR_EACH_BIT(counter, load.op->counted_by) {
        load.counted_in[counter] = open_counter_slot(warp, (unsigned)counter);
        slot_hold(&warp->slots[load.counted_in[counter]]);
    }
    ARRAY_PUSH(&fetches->loads, load);
    return now;
}

// Each distinct address is served in a cycle of its own.
Cycle fetches_load_constants(Warp *warp, const Addresses *addresses, Cycle now) {
    if (!addresses->lanes)
        return load_line(warp, 0, now);
    Cycle done = now;
    LaneMask left = addresses->lanes;
    for (Cycle cycle = now; left; cycle++) {
        uint64_t address = lane_address(addresses, lowest_bit(left));
        done = max_u64(done, load_line(warp, address, cycle));
        FOR_EACH_BIT(lane, left)
            left &=
                lane_address(addresses, (unsigned)lane) == address ? ~bit((unsigned)lane) : left;
    }
    return done;
}

// False if its line is still on its way.
static bool finish_load(Fetches *fetches, const ConstantLoad *load, Cycle now) {
    Warp *warp = load->warp;
    Cycle ready = fetch_line(&fetches->constants, warp, load->line, max_u64(load->asked, now));
    if (ready == NEVER)
        return false;
    ready += load->op->use.latency;
    release_slots(warp, load->op->results, ready, WAIT_SHORT);
    slot_release(&warp->slots[SLOT_UNFINISHED], ready, WAIT_SHORT);
    FOR_EACH_BIT(counter, load->op->counted_by)
        slot_release(&warp->slots[load->counted_in[counter]], ready, WAIT_SHORT);
    warp_nudge(warp);
    return true;
}

// Any waiter may have wanted this line or its place in the cache, so all look again.
void fetches_receive(Sm *sm, uint32_t token, Cycle now) {
    Fetches *fetches = &sm->fetches;
    Refill refill = *(const Refill *)pool_at(&fetches->refills, token);
    pool_give_back(&fetches->refills, token);
    fetch_cache_fill(refill.cache, refill.line, now);
    refill.grid->accesses--;
    for (Warp *warp = sm->warps; warp < sm->warps + sm->warp_count; warp++) {
        Stall reason = warp->awaited_fetch;
        warp->awaited_fetch = 0;
        if (reason && warp->blocked) {
            warp_delay(warp, now, reason);
            warp_schedule(warp);
        }
    }
    size_t kept = 0;
    ARRAY_FOR_EACH(const ConstantLoad, load, &fetches->loads) {
        if (!finish_load(fetches, load, now))
            fetches->loads.items[kept++] = *load;
    }
    fetches->loads.count = kept;
}
