#include "sim/mem/l1.h"

#include "sim/mem/cache_hooks.h"

// The token of a read that fills the cache. Those who want it wait in the miss table.
#define FILL_TOKEN NO_INDEX

// In the token of a bulk copy's request, of one from the queue of writes, and of a fetch.
enum { BULK_TOKEN = 1 << 30, QUEUED_TOKEN = 1 << 29, FETCH_TOKEN = 1 << 28 };

static uint32_t sets_in(const Config *config, uint64_t bytes) {
    return (uint32_t)(bytes / (config->l1_ways * LINE_BYTES));
}

NodeHooks *l1_hooks(HookHost *host, NodeId sm) {
    const Config *config = host->config;
    return hooks_for(host, sm,
                     (LanesimNode){.unit = LANESIM_SM,
                                   .index = sm,
                                   .sets = sets_in(config, config->l1_size),
                                   .ways = (uint32_t)config->l1_ways});
}

void l1_init(L1 *l1, NodeHooks *hooks, const Node *node, L1Client client) {
    const Config *config = hooks->host->config;
    *l1 = (L1){
        .config = config,
        .layout = layout_of(config),
        .node = node,
        .replies = node_mailbox(node, BOX_REPLIES),
        .write_interval = config->l1_write_interval,
        .client = client,
        .tlb = tlb_of(config->tlb_sm_entries),
        .write_due = NEVER,
        .ticks_per_sector_in = ticks_of(SECTOR_BYTES) / config->crossbar_read_bytes,
        .ticks_per_bulk_sector = ticks_of(SECTOR_BYTES) / config->tma_read_bytes,
        .ticks_per_sector_out = ticks_of(SECTOR_BYTES) / config->crossbar_write_bytes,
    };
    l1->partition = node->id % l1->layout.partitions;
    cache_init(&l1->cache, hooks);
    if (hooks->host->sent) {
        l1->sent = &hooks->host->sent[node->id];
        l1->sent->count = l1->sent->spare.count = 0; // An SM that was given up leaves some.
        l1->origins_of_writes = NEW_ARRAY(LanesimOrigin, config->l1_write_queue + 1);
    }
    misses_init(&l1->misses);
    write_queue_init(&l1->writes, (uint32_t)config->l1_write_queue);
}

void l1_free(L1 *l1) {
    cache_free(&l1->cache);
    misses_free(&l1->misses);
    write_queue_free(&l1->writes);
    tlb_free(&l1->tlb);
    free(l1->origins_of_writes);
}

void l1_invalidate(L1 *l1) {
    cache_empty(&l1->cache);
}

void l1_begin_grid(L1 *l1, Owner owner, Tick ticks_per_shared_sector, const Routes *routes) {
    l1->routes = routes;
    l1->ticks_per_shared_sector = ticks_per_shared_sector;
    l1_invalidate(l1);
    l1->busy[owner] = (PortTimes){0};
}

void l1_set_carveout(L1 *l1, uint64_t bytes) {
    if (bytes == l1->carveout)
        return;
    l1->carveout = bytes;
    l1_invalidate(l1);
    l1->cache.set_count = divisor_of(sets_in(l1->config, l1->config->l1_size - bytes));
}

static uint32_t set_of(const L1 *l1, uint64_t line) {
    return deal(line, l1->cache.set_count, l1->layout.salt).place;
}

static Counters *counters_of(const L1 *l1, const Message *message) {
    return &account_of(l1->node, message->owner)->counters;
}

static LanesimAccess access_of(const Message *request) {
    return request->token == PREFETCH_TOKEN ? LANESIM_PREFETCH_REQUEST
           : request->kind == MESSAGE_READ  ? LANESIM_LOAD
           : request->kind == MESSAGE_WRITE ? LANESIM_STORE
                                            : LANESIM_ATOMIC;
}

static void keep_origin(const L1 *l1, Message *request) {
    uint32_t index = pool_take(l1->sent);
    LanesimAccess kind = access_of(request);
    *(SentRequest *)pool_at(l1->sent, index) = (SentRequest){
        l1->origin, kind, kind == LANESIM_PREFETCH_REQUEST ? FILL_TOKEN : request->token};
    request->token = index;
}

static void take_back_origin(const L1 *l1, Message *reply, Tick now) {
    uint32_t index = reply->token;
    uint32_t token = ((const SentRequest *)pool_at(l1->sent, index))->token;
    if (l1->cache.hooks && token == FILL_TOKEN)
        cache_hooks_take_message(&l1->cache, reply, set_of(l1, reply->line), counters_of(l1, reply),
                                 now);
    reply->token = token;
    pool_give_back(l1->sent, index);
}

static bool goes_through_mmu(const L1 *l1, Message *request) {
    if (!is_translated(request->line))
        return false;
    if (l1->routes->looks_up && !tlb_find(&l1->tlb, tlb_page_of(l1->config, request->line)))
        request->flags |= MISSED_TLB;
    return (request->flags & MISSED_TLB) || needs_page_table(l1->routes, request->line);
}

// A request takes the port for as long as its data does, or one sector's time if it has none.
static void send(L1 *l1, Message *request, unsigned data_sectors, Cycle now) {
    Tick length = max_u64(data_sectors, 1) * l1->ticks_per_sector_out;
    Tick start = max_u64(ticks_of(now), l1->out_free);
    if (l1->ticks_per_shared_sector) {
        start = max_u64(start, l1->share_free);
        l1->share_free =
            start + count_sectors(sectors_touched(request->words)) * l1->ticks_per_shared_sector;
    }
    l1->out_free = start + length;
    l1->busy[request->owner].out += length;
    counters_of(l1, request)->sectors_from_sms += data_sectors;
    request->time =
        l1->out_free - l1->ticks_per_sector_out + ticks_of(l1->config->crossbar_latency);
    request->requester = l1->node->id;
    if (l1->sent)
        keep_origin(l1, request);
    NodeId to = node_for_request(&l1->layout, request->line, l1->partition);
    if (l1->routes->is_needed && goes_through_mmu(l1, request)) {
        request->time -= ticks_of(l1->config->crossbar_latency) - mmu_one_way(l1->config);
        to = mmu_node(&l1->layout);
    }
    node_send(l1->node, to, BOX_REQUESTS, request);
}

static CacheLine *make_valid(L1 *l1, uint32_t set, CacheLine *entry, const Message *message) {
    if (!entry) {
        CacheLine evicted;
        entry = cache_insert(&l1->cache, set, message->line, &evicted);
        counters_of(l1, message)->caches[LEVEL_L1].evictions += evicted.words != 0;
    }
    entry->words |= message->words;
    return entry;
}

static L1Outcome load(L1 *l1, Message *request, Cycle now, CachedAccessCounters *counted) {
    const CacheLine *entry = cache_find(&l1->cache, set_of(l1, request->line), request->line);
    SectorMask wanted = sectors_touched(request->words);
    SectorMask valid = entry ? sectors_filled(entry->words) : 0;
    SectorMask missing = sectors_touched(request->words & ~(entry ? entry->words : 0));
    SectorMask pending = missing ? misses_pending(&l1->misses, request->line) : 0;
    SectorMask fetched =
        widen_sectors(missing & ~pending, l1->config->l1_fetch_size) & ~valid & ~pending;
    if (fetched && l1->reads_outstanding == l1->config->l1_max_misses)
        return L1_FULL;
    counted->sector_hits += count_sectors(wanted & ~fetched);
    if (!missing)
        return L1_DONE;
    misses_wait(&l1->misses, request, missing, fetched);
    if (fetched) {
        l1->reads_outstanding++;
        request->words = words_of_sectors(fetched);
        request->token = FILL_TOKEN;
        send(l1, request, 0, now);
    }
    return L1_PENDING;
}

// Stores keep what they write. Atomics work on L2's copy, which outdates this one.
static void update_copy(L1 *l1, const Message *request, bool keep, CachedAccessCounters *counted) {
    uint32_t set = set_of(l1, request->line);
    CacheLine *entry = cache_find(&l1->cache, set, request->line);
    if (keep && entry)
        counted->sector_hits += count_sectors(sectors_touched(request->words));
    if (keep)
        make_valid(l1, set, entry, request);
    else if (entry)
        entry->words &= ~request->words;
}

static void plan_next_write(L1 *l1, Cycle now) {
    const WriteQueue *queue = &l1->writes;
    const QueuedWrite *oldest = &queue->ring[queue->first];
    bool waits = queue->count < queue->capacity && oldest->words != (WordMask)-1;
    l1->write_due = queue->count && l1->writes_outstanding < l1->config->l1_max_writes
                        ? max_u64(max_u64(waits ? oldest->ready : 0, now), l1->write_free)
                        : NEVER;
}

static L1Outcome pass_through(L1 *l1, Message *request, bool bypass, Cycle now,
                              CachedAccessCounters *counted) {
    bool returns_data = request->kind == MESSAGE_READ || request->kind == MESSAGE_ATOMIC;
    uint64_t *outstanding = returns_data ? &l1->reads_outstanding : &l1->writes_outstanding;
    if (*outstanding >= (returns_data ? l1->config->l1_max_misses : l1->config->l1_max_writes))
        return L1_FULL;
    ++*outstanding;
    if (l1->writes.count)
        plan_next_write(l1, now);
    unsigned data_sectors = 0;
    if (request->kind != MESSAGE_READ) {
        update_copy(l1, request, request->kind == MESSAGE_WRITE && !bypass, counted);
        data_sectors = count_sectors(sectors_touched(request->words));
    }
    send(l1, request, data_sectors, now);
    return L1_PENDING;
}

void l1_send_write(L1 *l1) {
    Cycle now = l1->write_due;
    if (l1->sent)
        l1->origin = l1->origins_of_writes[l1->writes.first];
    QueuedWrite write = write_queue_take(&l1->writes);
    Message request = {.kind = MESSAGE_WRITE,
                       .line = write.line,
                       .words = write.words,
                       .token = write.stores | QUEUED_TOKEN,
                       .owner = write.owner,
                       .flags = write.flags};
    l1->writes_outstanding++;
    unsigned sectors = count_sectors(sectors_touched(write.words));
    send(l1, &request, sectors, now);
    // A short write keeps reads off the port too.
    if (sectors < l1->config->l1_write_interval)
        l1_hold_port(l1, write.owner, (unsigned)l1->config->l1_write_interval - sectors);
    l1->write_free = now + l1->write_interval;
    l1->busy[write.owner].write += ticks_of(l1->write_interval);
    plan_next_write(l1, now);
}

static L1Outcome queue_store(L1 *l1, const Message *request, bool bypass, Cycle now,
                             CachedAccessCounters *counted) {
    WriteQueue *queue = &l1->writes;
    if (!write_queue_join(queue, request->line, request->words, request->token)) {
        if (queue->count == queue->capacity)
            return L1_FULL;
        if (l1->sent)
            l1->origins_of_writes[(queue->first + queue->count) % queue->capacity] = l1->origin;
        write_queue_add(queue, request, bypass ? now : now + l1->config->l1_write_hold);
    }
    update_copy(l1, request, !bypass, counted);
    plan_next_write(l1, now);
    if (l1->write_due == now)
        l1_send_write(l1);
    return L1_PENDING;
}

static const uint8_t message_kinds[] = {[ACCESS_LOAD] = MESSAGE_READ,
                                        [ACCESS_STORE] = MESSAGE_WRITE,
                                        [ACCESS_ATOMIC] = MESSAGE_ATOMIC,
                                        [ACCESS_REDUCE] = MESSAGE_REDUCE};

void l1_send_bulk(L1 *l1, AccessKind kind, LineAccess access, Requester requester, Cycle now) {
    SectorMask sectors = sectors_touched(access.words);
    Message request = {.kind = message_kinds[kind],
                       .line = access.line,
                       .words = kind == ACCESS_LOAD ? words_of_sectors(sectors) : access.words,
                       .token = requester.token | BULK_TOKEN,
                       .owner = requester.owner,
                       .repeats = requester.repeats,
                       .flags = requester.flags};
    send(l1, &request, kind == ACCESS_LOAD ? 0 : count_sectors(sectors), now);
}

void l1_send_fetch(L1 *l1, uint64_t line, Owner owner, uint32_t token, Cycle when) {
    Message request = {.time = ticks_of(when + l1->config->crossbar_latency),
                       .line = line,
                       .words = (WordMask)-1,
                       .token = token | FETCH_TOKEN,
                       .requester = l1->node->id,
                       .kind = MESSAGE_READ,
                       .owner = owner};
    counters_of(l1, &request)->sectors_fetched += count_sectors(sectors_touched(request.words));
    if (l1->sent)
        keep_origin(l1, &request);
    node_send(l1->node, node_for_request(&l1->layout, line, l1->partition), BOX_REQUESTS, &request);
}

void l1_take_multicast(L1 *l1, Owner owner, uint64_t sectors, Cycle now) {
    l1->in_free = max_u64(l1->in_free, ticks_of(now)) + sectors * l1->ticks_per_bulk_sector;
    l1->busy[owner].in += sectors * l1->ticks_per_bulk_sector;
}

static L1Outcome serve(L1 *l1, Message *request, bool bypass, Cycle now,
                       CachedAccessCounters *counted) {
    return request->kind == MESSAGE_READ && !bypass ? load(l1, request, now, counted)
           : request->kind == MESSAGE_WRITE && l1->writes.capacity
               ? queue_store(l1, request, bypass, now, counted)
               : pass_through(l1, request, bypass, now, counted);
}

static void prefetch(L1 *l1, LanesimPrefetch wanted, Owner owner, Cycle now) {
    Message request = {.time = ticks_of(now),
                       .line = wanted.address / LINE_BYTES,
                       .words = words_of_sectors(wanted.sectors),
                       .token = PREFETCH_TOKEN,
                       .kind = MESSAGE_READ,
                       .owner = owner};
    request.words = words_of_sectors(cache_hooks_begin_prefetch(
        &l1->cache, &l1->misses, &request, set_of(l1, request.line), l1->config->l1_fetch_size));
    if (!request.words)
        return;
    l1->reads_outstanding++;
    send(l1, &request, 0, now);
}

static L1Outcome serve_with_hooks(L1 *l1, Message *request, bool bypass, Cycle now,
                                  CachedAccessCounters *counted) {
    const Cache *cache = &l1->cache;
    LanesimRequest told = {.origin = l1->origin,
                           .address = request->line * LINE_BYTES,
                           .sectors = (uint8_t)sectors_touched(request->words),
                           .kind = access_of(request)};
    cache_hooks_take(cache, told, set_of(l1, request->line), counters_of(l1, request),
                     ticks_of(now));
    LanesimOutcome found = bypass || told.kind == LANESIM_ATOMIC
                               ? LANESIM_UNCACHED
                               : cache_hooks_foresee(cache, &l1->misses, request->words);
    L1Outcome outcome = serve(l1, request, bypass, now, counted);
    if (outcome == L1_FULL)
        return outcome;
    cache_hooks_tell_access(cache, &l1->misses, found);
    LanesimPrefetch list[LANESIM_MOST_PREFETCHES];
    uint32_t count = cache_hooks_list_prefetches(cache, found, list);
    for (uint32_t i = 0; i < count && l1->reads_outstanding < l1->config->l1_max_misses; i++)
        prefetch(l1, list[i], request->owner, now);
    return outcome;
}

L1Outcome l1_access(L1 *l1, AccessKind kind, bool bypass, LineAccess access, Requester requester,
                    Cycle now, CachedAccessCounters *counted) {
    Message request = {.time = ticks_of(now),
                       .kind = message_kinds[kind],
                       .line = access.line,
                       .words = access.words,
                       .token = requester.token,
                       .owner = requester.owner,
                       .repeats = requester.repeats,
                       .flags = requester.flags};
    L1Outcome outcome = l1->cache.hooks ? serve_with_hooks(l1, &request, bypass, now, counted)
                                        : serve(l1, &request, bypass, now, counted);
    if (outcome != L1_FULL)
        counted->sectors += count_sectors(sectors_touched(access.words));
    return outcome;
}

void l1_hold_port(L1 *l1, Owner owner, unsigned sectors) {
    l1->out_free += sectors * l1->ticks_per_sector_out;
    l1->busy[owner].out += sectors * l1->ticks_per_sector_out;
}

Cycle l1_writes_gone(const L1 *l1) {
    return max_u64(cycle_at(l1->out_free), l1->write_free + l1->writes.count * l1->write_interval);
}

static void tell_loaded(void *context, const Message *request) {
    const L1 *l1 = context;
    l1->client.loaded(l1->client.context, request->token, cycle_at(request->time));
}

void l1_expect(const L1 *l1, uint64_t line) {
    cache_prefetch(&l1->cache, set_of(l1, line));
    misses_warm_bucket(&l1->misses, line);
}

void l1_prefetch(const L1 *l1, Tick until) {
    FOR_EACH_UPCOMING(reply, l1->replies, until) {
        if (reply->token == FILL_TOKEN)
            l1_expect(l1, reply->line);
    }
    FOR_EACH_UPCOMING(reply, l1->replies, until) {
        if (reply->token == FILL_TOKEN)
            misses_warm_line(&l1->misses, reply->line);
    }
}

static void come_through_port(L1 *l1, Owner owner, unsigned sectors, Tick each, Tick start) {
    l1->in_free = start + sectors * each;
    l1->busy[owner].in += sectors * each;
    account_of(l1->node, owner)->counters.sectors_to_sms += sectors;
}

static void receive_bulk(L1 *l1, const Message *reply, Tick start) {
    unsigned sectors =
        reply->kind == MESSAGE_ACK ? 0 : count_sectors(sectors_touched(reply->words));
    come_through_port(l1, reply->owner, sectors, l1->ticks_per_bulk_sector, start);
    l1->client.bulk_answered(l1->client.context, reply->token & ~(uint32_t)BULK_TOKEN, sectors,
                             cycle_at(start));
}

static void receive_acknowledgement(L1 *l1, uint32_t token, Cycle now) {
    if (l1->writes_outstanding-- == l1->config->l1_max_writes)
        plan_next_write(l1, now);
    if (!(token & QUEUED_TOKEN)) {
        l1->client.written(l1->client.context, token, now);
        return;
    }
    for (uint32_t stores = token & ~(uint32_t)QUEUED_TOKEN; stores != NO_INDEX;)
        l1->client.written(l1->client.context, write_queue_next_store(&l1->writes, &stores), now);
}

static void fill(L1 *l1, const Message *reply) {
    Cache *cache = &l1->cache;
    uint32_t set = set_of(l1, reply->line);
    const CacheLine *entry = cache->hooks && cache_hooks_bypasses(cache)
                                 ? NULL
                                 : make_valid(l1, set, cache_find(cache, set, reply->line), reply);
    if (cache->hooks)
        cache_hooks_tell_fill(cache, &l1->misses, entry);
    counters_of(l1, reply)->caches[LEVEL_L1].mshr_time +=
        misses_fill(&l1->misses, reply, tell_loaded, l1);
}

void l1_receive(L1 *l1) {
    Message reply = mailbox_take(l1->replies);
    Tick start = max_u64(reply.time, l1->in_free);
    if (reply.flags & HAS_HOME_TAG)
        reply.line = with_home_tag(reply.line, 0);
    if (reply.flags & MISSED_TLB)
        tlb_obtain(&l1->tlb, tlb_page_of(l1->config, reply.line));
    if (l1->sent)
        take_back_origin(l1, &reply, start);
    if (reply.token != FILL_TOKEN && (reply.token & BULK_TOKEN)) {
        receive_bulk(l1, &reply, start);
        return;
    }
    if (reply.token != FILL_TOKEN && (reply.token & FETCH_TOKEN)) {
        l1->client.fetched(l1->client.context, reply.token & ~(uint32_t)FETCH_TOKEN,
                           cycle_at(start));
        return;
    }
    if (reply.kind == MESSAGE_ACK) {
        receive_acknowledgement(l1, reply.token, cycle_at(start));
        return;
    }
    unsigned sectors = count_sectors(sectors_touched(reply.words));
    come_through_port(l1, reply.owner, sectors, l1->ticks_per_sector_in, start);
    l1->reads_outstanding--;
    reply.time = l1->in_free - l1->ticks_per_sector_in; // when the last sector comes in
    if (reply.token == FILL_TOKEN)
        fill(l1, &reply);
    else
        tell_loaded(l1, &reply);
}

bool l1_at_rest(const L1 *l1) {
    return !l1->reads_outstanding && !l1->writes_outstanding && !l1->writes.count &&
           misses_at_rest(&l1->misses);
}
