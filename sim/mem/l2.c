#include "sim/mem/l2.h"

#include "sim/config/atomic_unit.h"
#include "sim/mem/cache_hooks.h"
#include "sim/mem/dram.h"
#include "sim/mem/host_link.h"
#include "sim/mem/llc.h"
#include "sim/mem/lookahead.h"

static void charge_to(L2Slice *slice, Owner owner) {
    slice->owner = owner;
    Account *account = account_of(&slice->node, owner);
    slice->counters = &account->counters;
    slice->hints = account->hints;
}

static Position position_of(const void *node, uint64_t line) {
    const L2Slice *slice = node;
    Dealt home = home_of(&slice->layout, line);
    // A private slice has the lines of all its opposites too.
    uint64_t number = slice->config->l2_private
                          ? home.round * slice->layout.partitions +
                                divide(home.place, slice->layout.by_partitions).remainder
                          : home.round;
    return (Position){home.place, deal(number, slice->cache.set_count, slice->layout.salt).place};
}

// Who a request to DRAM is for.
typedef struct {
    NodeId requester;
    uint32_t token;
} Cause;

#define OWN(token) ((Cause){NO_REQUESTER, token})

static void send_to_dram(L2Slice *slice, MessageKind kind, uint64_t line, SectorMask sectors,
                         Cause cause, Tick now) {
    Message message = {.time = now + slice->to_dram,
                       .line = line,
                       .words = words_of_sectors(sectors),
                       .token = cause.token,
                       .requester = cause.requester,
                       .kind = (uint8_t)kind,
                       .owner = slice->owner};
    const Layout *layout = &slice->layout;
    NodeId to = node_behind_l2(layout, line);
    if (is_across_link(slice->config, line)) {
        to = host_node(layout, kind == MESSAGE_READ ? FROM_HOST : TO_HOST);
        message.time = now + slice->to_host;
    }
    node_send(&slice->node, to, BOX_REQUESTS, &message);
    slice->dram_outstanding++;
}

static void send_over_link(L2Slice *slice, NodeId to, Box box, Message *message, Tick now) {
    MessageKind kind = message->kind;
    bool has_data = kind != MESSAGE_READ && kind != MESSAGE_ACK && kind != MESSAGE_INVALIDATE;
    if (has_data) {
        Tick length = count_sectors(sectors_touched(message->words)) * slice->link_ticks_per_sector;
        now = max_u64(now, slice->link_free);
        slice->link_free = now + length;
        slice->counters->busy[RESOURCE_L2_LINK] += length;
    }
    message->time = now + slice->to_partition;
    node_send(&slice->node, to, box, message);
}

static AccessKind access_kind(const Message *request) {
    static const AccessKind kinds[] = {[MESSAGE_READ] = ACCESS_LOAD,
                                       [MESSAGE_WRITE] = ACCESS_STORE,
                                       [MESSAGE_ATOMIC] = ACCESS_ATOMIC,
                                       [MESSAGE_REDUCE] = ACCESS_REDUCE};
    return kinds[request->kind];
}

static void pass_to_home(L2Slice *slice, Message *request, uint32_t home) {
    slice->link_outstanding++;
    unsigned sectors = count_sectors(sectors_touched(request->words));
    slice->counters->l2_far_sectors += sectors;
    slice->counters->l2_far_by_kind[access_kind(request)] += sectors;
    send_over_link(slice, slice_node(&slice->layout, home), BOX_PASSED_ON, request, request->time);
}

static void send_to_sm(L2Slice *slice, NodeId sm, Message *reply) {
    reply->time += slice->to_sm;
    node_send(&slice->node, sm, BOX_REPLIES, reply);
}

static void answer(L2Slice *slice, const Message *request) {
    static const uint8_t reply_kinds[] = {[MESSAGE_READ] = MESSAGE_DATA,
                                          [MESSAGE_WRITE] = MESSAGE_ACK,
                                          [MESSAGE_ATOMIC] = MESSAGE_ATOMIC_DATA,
                                          [MESSAGE_REDUCE] = MESSAGE_ACK};
    Message reply;
    message_copy(&reply, request);
    reply.kind = reply_kinds[request->kind];
    if (request->sender < slice->layout.sms)
        send_to_sm(slice, request->sender, &reply);
    else
        send_over_link(slice, request->sender, BOX_REPLIES, &reply, request->time);
}

// DRAM is written in whole sectors, so one that was only partly written is read first.
static void write_back(L2Slice *slice, const CacheLine *entry, Tick now) {
    SectorMask partial = entry->dirty & ~sectors_filled(entry->words);
    if (partial)
        send_to_dram(slice, MESSAGE_READ, entry->line, partial, OWN(MERGE_TOKEN), now);
    send_to_dram(slice, MESSAGE_WRITE, entry->line, entry->dirty, OWN(0), now);
}

static CacheLine *find_or_insert(L2Slice *slice, uint32_t set, uint64_t line, Tick now) {
    CacheLine evicted;
    CacheLine *entry = cache_obtain(&slice->cache, set, line, &evicted);
    slice->has_host_lines |= is_across_link(slice->config, line);
    slice->counters->caches[LEVEL_L2].evictions += evicted.words != 0;
    if (evicted.dirty)
        write_back(slice, &evicted, now);
    return entry;
}

static uint32_t partition_of(const L2Slice *slice, NodeId node) {
    return divide(node < slice->layout.sms ? node : node - slice->layout.sms,
                  slice->layout.by_partitions)
        .remainder;
}

static void make_dirty(L2Slice *slice, CacheLine *entry, SectorMask sectors, Tick now) {
    if (is_across_link(slice->config, entry->line)) {
        send_to_dram(slice, MESSAGE_WRITE, entry->line, sectors, OWN(0), now);
        return;
    }
    slice->counters->l2_sectors_dirtied += count_sectors(sectors & ~entry->dirty);
    CacheLine *oldest = entry->dirty ? NULL
                                     : cache_note_dirty(&slice->cache, entry,
                                                        (uint32_t)slice->config->l2_dirty_ways);
    if (oldest) {
        write_back(slice, oldest, now);
        oldest->dirty = 0;
    }
    entry->dirty |= (uint8_t)sectors;
}

// Changes a line at its home. The writer's own partition saw the request go by; others are told.
static void modify(L2Slice *slice, CacheLine *entry, const Message *request) {
    entry->words |= request->words;
    make_dirty(slice, entry, sectors_touched(request->words), request->time);
    slice->written = true;
    if (!entry->copies)
        return;
    uint64_t outdated = entry->copies & ~bit(partition_of(slice, request->sender));
    entry->copies &= (uint8_t)~outdated;
    FOR_EACH_BIT(partition, outdated) {
        Message notice = {.line = entry->line, .kind = MESSAGE_INVALIDATE, .owner = slice->owner};
        uint32_t holder = slice_in_partition(&slice->layout, slice->index, (uint32_t)partition);
        send_over_link(slice, slice_node(&slice->layout, holder), BOX_REPLIES, &notice,
                       request->time);
    }
}

// An instruction's own hint comes before its launch's window, and may keep lines in as much of the
// L2 as can ever be set aside.
static void follow_hints(L2Slice *slice, const CacheLine *entry, const Message *request) {
    const Config *config = slice->config;
    EvictionPriority priority = request->flags & PRIORITY_FLAGS;
    uint64_t set_aside = most_set_aside(config);
    if (!priority) {
        const AccessWindow *window = &slice->hints->window;
        uint64_t line = with_home_tag(request->line, 0);
        if (line * LINE_BYTES + (LINE_BYTES - 1) - window->address >=
            window->bytes + LINE_BYTES - 1)
            return;
        priority = is_in_share(line, window->share, WHOLE_WINDOW) ? window->chosen : window->others;
        set_aside = min_u64(slice->hints->set_aside, set_aside);
    }
    cache_set_priority(&slice->cache, entry, priority,
                       (uint32_t)divide_up(set_aside * config->l2_ways, config->l2_size));
}

static bool has_hints(const L2Slice *slice, const Message *request) {
    return slice->hints || (request->flags & PRIORITY_FLAGS);
}

// Answers a read or an atomic whose sectors are valid in `entry`.
static void complete(L2Slice *slice, CacheLine *entry, const Message *request) {
    if (has_hints(slice, request))
        follow_hints(slice, entry, request);
    if (request->kind != MESSAGE_READ)
        modify(slice, entry, request);
    else if (request->sender >= slice->layout.sms)
        entry->copies |= (uint8_t)bit(partition_of(slice, request->sender));
    answer(slice, request);
}

// A read, or an atomic at its home.
static void look_up(L2Slice *slice, Message *request, Position position) {
    CacheLine *entry = cache_find(&slice->cache, position.set, request->line);
    SectorMask valid = entry ? sectors_filled(entry->words) : 0;
    SectorMask missing = sectors_touched(request->words) & ~valid;
    if (entry && !missing) {
        complete(slice, entry, request);
        return;
    }
    SectorMask pending = misses_pending(&slice->misses, request->line);
    SectorMask fetched = missing & ~pending;
    bool at_home = position.home == slice->index;
    if (at_home) {
        slice->counters->l2_misses[access_kind(request)] += count_sectors(fetched);
        fetched = widen_sectors(fetched, slice->config->l2_fetch_size) & ~valid & ~pending;
    }
    misses_wait(&slice->misses, request, missing, fetched);
    if (fetched && at_home) {
        send_to_dram(slice, MESSAGE_READ, request->line, fetched,
                     (Cause){request->requester, request->token}, request->time);
    } else if (fetched) {
        request->words = words_of_sectors(fetched);
        pass_to_home(slice, request, position.home);
    }
}

static void write_at_home(L2Slice *slice, const Message *request, Position position) {
    CacheLine *entry = find_or_insert(slice, position.set, request->line, request->time);
    slice->counters->l2_misses[ACCESS_STORE] +=
        count_sectors(sectors_touched(request->words) & ~sectors_touched(entry->words));
    if (has_hints(slice, request))
        follow_hints(slice, entry, request);
    modify(slice, entry, request);
    answer(slice, request);
}

// A write or an atomic on its way to another partition.
static void pass_change(L2Slice *slice, Message *request, Position position) {
    CacheLine *copy = cache_find(&slice->cache, position.set, request->line);
    if (copy && request->kind != MESSAGE_WRITE)
        copy->words &= ~request->words;
    pass_to_home(slice, request, position.home);
}

// A read that comes while one of the same sectors is being answered shares that answer, unless the
// line has changed since.
static bool coalesce(L2Slice *slice, const Message *request, Position position, Tick now) {
    RecentAccess *recent = &slice->recent_reads[position.set % slice->config->l2_coalescer_entries];
    if (request->kind != MESSAGE_READ && recent->line == request->line)
        recent->until = 0;
    if (request->kind != MESSAGE_READ || request->sender >= slice->layout.sms)
        return false;
    SectorMask sectors = sectors_touched(request->words);
    if (recent->line == request->line && request->time < recent->until &&
        !(sectors & ~recent->sectors))
        return true;
    *recent = (RecentAccess){request->line, now + slice->to_sm, sectors};
    return false;
}

// Returns how long an atomic that is taken up now keeps the slice, and sets its time to its end. It
// waits for earlier ones to its sectors. Other requests then go between its own dependent updates.
static Tick start_atomic(L2Slice *slice, Message *request, Tick now) {
    AtomicTimes times =
        atomic_times(slice->config, request->flags >> ATOMIC_OPERANDS_SHIFT, request->words);
    times = (AtomicTimes){times.interval * slice->cycle / TICKS_PER_CYCLE,
                          times.latency * slice->cycle / TICKS_PER_CYCLE};
    SectorMask sectors = sectors_touched(request->words);
    Tick start = now;
    for (const RecentAccess *earlier = slice->atomics; earlier < slice->atomics + ATOMICS_IN_FLIGHT;
         earlier++) {
        if (earlier->line == request->line && (earlier->sectors & sectors))
            start = max_u64(start, earlier->until);
    }
    Tick last = start + last_repeat_starts(times, request->repeats);
    slice->atomics[slice->atomics_begun++ % ATOMICS_IN_FLIGHT] =
        (RecentAccess){request->line, last + times.latency, sectors};
    request->time = last + times.interval;
    return start + request->repeats * times.interval - now;
}

static void act_on(L2Slice *slice, Message *request, Position position) {
    if (request->kind != MESSAGE_READ && position.home != slice->index)
        pass_change(slice, request, position);
    else if (request->kind == MESSAGE_WRITE)
        write_at_home(slice, request, position);
    else
        look_up(slice, request, position);
}

static void prefetch_here(L2Slice *slice, const Message *prefetch, uint32_t set) {
    if (slice->dram_outstanding >= slice->config->l2_max_misses)
        return;
    SectorMask fetched = cache_hooks_begin_prefetch(&slice->cache, &slice->misses, prefetch, set,
                                                    slice->config->l2_fetch_size);
    if (fetched)
        send_to_dram(slice, MESSAGE_READ, prefetch->line, fetched, OWN(PREFETCH_TOKEN),
                     prefetch->time);
}

// A line of another slice is asked for over the crossbar.
static void prefetch(L2Slice *slice, LanesimPrefetch wanted, Tick now) {
    Message message = {.time = now,
                       .line = wanted.address / LINE_BYTES,
                       .words = words_of_sectors(wanted.sectors),
                       .token = PREFETCH_TOKEN,
                       .requester = NO_REQUESTER,
                       .kind = MESSAGE_PREFETCH,
                       .owner = slice->owner};
    Position position = position_of(slice, message.line);
    if (slice->config->l2_private)
        position.home =
            slice_in_partition(&slice->layout, position.home, partition_of(slice, slice->node.id));
    if (position.home == slice->index) {
        prefetch_here(slice, &message, position.set);
        return;
    }
    message.time += ticks_of(slice->config->crossbar_latency);
    node_send(&slice->node, slice_node(&slice->layout, position.home), BOX_PASSED_ON, &message);
}

// Only the slice that would read DRAM for a line prefetches after it.
static void act_with_hooks(L2Slice *slice, Message *request, Position position, Tick now) {
    const Cache *cache = &slice->cache;
    bool at_home = position.home == slice->index;
    cache_hooks_take_message(cache, request, position.set, slice->counters, now);
    LanesimOutcome found = request->kind != MESSAGE_READ && !at_home
                               ? LANESIM_UNCACHED
                               : cache_hooks_foresee(cache, &slice->misses, request->words);
    act_on(slice, request, position);
    cache_hooks_tell_access(cache, &slice->misses, found);
    LanesimPrefetch list[LANESIM_MOST_PREFETCHES];
    uint32_t count = at_home ? cache_hooks_list_prefetches(cache, found, list) : 0;
    for (uint32_t i = 0; i < count; i++)
        prefetch(slice, list[i], now);
}

static void serve_prefetch(L2Slice *slice, Message *prefetch, uint32_t set, Tick now) {
    prefetch->time = now;
    slice->port_free = now + slice->lookup;
    slice->busy[prefetch->owner] += slice->lookup;
    cache_hooks_take_message(&slice->cache, prefetch, set, slice->counters, now);
    prefetch_here(slice, prefetch, set);
}

static void serve(L2Slice *slice, Lookahead *requests, Tick now) {
    Position position;
    Message request = lookahead_take(requests, position_of, &position);
    charge_to(slice, request.owner);
    if (request.sender >= channel_node(&slice->layout, 0)) // The MMU has passed it on.
        request.sender = request.requester;
    if (request.kind == MESSAGE_PREFETCH) {
        serve_prefetch(slice, &request, position.set, now);
        return;
    }
    if (slice->config->l2_private &&
        (request.kind == MESSAGE_READ || request.kind == MESSAGE_WRITE))
        position.home = slice->index;
    bool at_home = position.home == slice->index;
    unsigned sectors = count_sectors(sectors_touched(request.words));
    if (request.sender < slice->layout.sms)
        slice->counters->l2_sectors[access_kind(&request)] += sectors;

    Tick each =
        request.kind == MESSAGE_READ ? slice->ticks_per_sector : slice->ticks_per_written_sector;
    Tick length = max_u64(sectors * each, slice->lookup);
    if (slice->recent_reads && coalesce(slice, &request, position, now))
        length = 0;
    request.time = now;
    if (at_home && request.repeats) {
        length = max_u64(length, start_atomic(slice, &request, now));
        request.time = max_u64(request.time, now + length);
    }
    slice->port_free = now + length;
    slice->busy[request.owner] += length;

    if (slice->cache.hooks)
        act_with_hooks(slice, &request, position, now);
    else
        act_on(slice, &request, position);
}

typedef struct {
    L2Slice *slice;
    CacheLine *entry; // NULL if the line was bypassed
    const Message *fill;
    uint32_t set;
} Filled;

static void keep_fill(Filled *filled) {
    const Message *fill = filled->fill;
    filled->entry = find_or_insert(filled->slice, filled->set, fill->line, fill->time);
    filled->entry->words |= fill->words;
}

// An atomic has to leave its result in the cache, even if a load fetched the line.
static void complete_waiter(void *context, const Message *request) {
    Filled *filled = context;
    charge_to(filled->slice, request->owner);
    if (!filled->entry && request->kind != MESSAGE_READ)
        keep_fill(filled);
    if (filled->entry)
        complete(filled->slice, filled->entry, request);
    else
        answer(filled->slice, request);
}

static void fill(L2Slice *slice, const Message *reply, uint32_t set) {
    const Cache *cache = &slice->cache;
    Filled filled = {slice, NULL, reply, set};
    charge_to(slice, reply->owner);
    Counters *counters = slice->counters;
    if (cache->hooks)
        cache_hooks_take_message(cache, reply, set, counters, reply->time);
    if (!cache->hooks || !cache_hooks_bypasses(cache))
        keep_fill(&filled);
    if (cache->hooks)
        cache_hooks_tell_fill(cache, &slice->misses, filled.entry);
    Tick waited = misses_fill(&slice->misses, reply, complete_waiter, &filled);
    counters->caches[LEVEL_L2].mshr_time += waited;
}

static void receive(L2Slice *slice, Lookahead *replies) {
    Position position;
    Message reply = lookahead_take(replies, position_of, &position);
    if (reply.kind == MESSAGE_INVALIDATE) {
        l2_drop(slice, reply.line);
        return;
    }
    bool from_dram = reply.sender >= channel_node(&slice->layout, 0);
    --*(from_dram ? &slice->dram_outstanding : &slice->link_outstanding);
    // A request that was waiting for this place cannot have started before now.
    slice->port_free = max_u64(slice->port_free, reply.time);
    if (reply.kind == MESSAGE_DATA && reply.token != MERGE_TOKEN)
        fill(slice, &reply, position.set);
    else if (!from_dram)
        send_to_sm(slice, reply.requester, &reply);
}

static Tick run(Node *node, Tick until) {
    L2Slice *slice = (L2Slice *)node;
    Mailbox *boxes = node_mailbox(node, 0);
    Lookahead ahead[BOX_COUNT];
    for (Box box = 0; box < BOX_COUNT; box++) {
        ahead[box] = (Lookahead){&boxes[box], &slice->cache, &slice->misses, slice, .until = until};
        lookahead_fill(&ahead[box], position_of);
    }
    uint64_t limit = slice->config->l2_max_misses;
    for (;;) {
        // With no room for a miss, a queue stands still, hits and all.
        bool dram_room = slice->dram_outstanding < limit;
        bool link_room = slice->link_outstanding < limit;
        Tick passed_on = dram_room ? mailbox_next(&boxes[BOX_PASSED_ON]) : NEVER;
        Tick from_sm = dram_room && link_room ? mailbox_next(&boxes[BOX_REQUESTS]) : NEVER;
        Tick request = max_u64(min_u64(passed_on, from_sm), slice->port_free);
        Tick reply = mailbox_next(&boxes[BOX_REPLIES]);
        if (min_u64(request, reply) >= until)
            return min_u64(request, reply);
        if (reply <= request)
            receive(slice, &ahead[BOX_REPLIES]);
        else
            serve(slice, &ahead[passed_on <= from_sm ? BOX_PASSED_ON : BOX_REQUESTS], request);
    }
}

void l2_write_back_all(L2Slice *slice, Owner owner, Tick now,
                       void (*written)(void *context, const L2Slice *slice, uint64_t line),
                       void *context) {
    Cache *cache = &slice->cache;
    charge_to(slice, owner);
    for (uint32_t set = 0; slice->written && set < cache->set_count.value; set++) {
        CacheLine *entry = &cache->lines[(size_t)set * cache->ways];
        for (uint32_t left = cache_ways_used(cache, set); left; left--, entry++) {
            if (!entry->dirty)
                continue;
            write_back(slice, entry, now);
            now += count_sectors(entry->dirty) * slice->ticks_per_sector;
            entry->dirty = 0;
            written(context, slice, entry->line);
        }
    }
    slice->written = false;
}

CacheLine *l2_preload(L2Slice *slice, uint64_t line, WordMask words) {
    CacheLine evicted;
    uint32_t set = position_of(slice, line).set;
    if (slice->cache.hooks)
        cache_hooks_take_untimed(&slice->cache, line, words, set);
    CacheLine *entry = cache_obtain(&slice->cache, set, line, &evicted);
    entry->words |= words;
    return entry;
}

void l2_drop(L2Slice *slice, uint64_t line) {
    uint32_t set = position_of(slice, line).set;
    if (slice->cache.hooks)
        cache_hooks_take_untimed(&slice->cache, line, 0, set);
    CacheLine *entry = cache_find(&slice->cache, set, line);
    if (entry)
        entry->words = 0;
}

void l2_forget_host_lines(L2Slice *slice) {
    Cache *cache = &slice->cache;
    for (uint32_t set = 0; slice->has_host_lines && set < cache->set_count.value; set++) {
        CacheLine *entry = &cache->lines[(size_t)set * cache->ways];
        for (uint32_t left = cache_ways_used(cache, set); left; left--, entry++)
            entry->words = is_across_link(slice->config, entry->line) ? 0 : entry->words;
    }
    slice->has_host_lines = false;
}

// A request that waits for a fill is accounted for by its sender.
static bool at_rest(const Node *node, Owner owner) {
    const L2Slice *slice = (const L2Slice *)node;
    return owner != EVERY_OWNER ||
           (!slice->dram_outstanding && !slice->link_outstanding && misses_at_rest(&slice->misses));
}

static void flush(Node *node) {
    cache_empty(&((L2Slice *)node)->cache);
}

static void destroy(Node *node) {
    L2Slice *slice = (L2Slice *)node;
    cache_free(&slice->cache);
    misses_free(&slice->misses);
    free(slice->recent_reads);
}

static void change_clock(Node *node, Tick now) {
    (void)now;
    L2Slice *slice = (L2Slice *)node;
    const Config *config = slice->config;
    Tick cycle = slice->cycle = l2_cycle_ticks(config);
    slice->lookup = ticks_of_fine_cycles(config->l2_lookup_interval) * cycle / TICKS_PER_CYCLE;
    slice->ticks_per_sector = cycle * SECTOR_BYTES / config->l2_slice_bytes;
    slice->ticks_per_written_sector =
        cycle * SECTOR_BYTES /
        (config->l2_write_bytes ? config->l2_write_bytes : config->l2_slice_bytes);
    slice->link_ticks_per_sector = cycle * SECTOR_BYTES / config->l2_hop_bytes;
    slice->to_sm = cycle * config->l2_latency + ticks_of(config->crossbar_latency);
    slice->to_partition = cycle * config->l2_hop_latency;
    slice->to_dram = config->llc_size ? llc_one_way(config) : dram_one_way(config);
    slice->to_host = host_link_one_way(config);
}

void l2_init(L2Slice *slice, HookHost *host, uint32_t index) {
    const Config *config = host->config;
    static const NodeOps ops = {.run = run,
                                .at_rest = at_rest,
                                .flush = flush,
                                .change_clock = change_clock,
                                .destroy = destroy};
    *slice = (L2Slice){.config = config, .layout = layout_of(config), .index = index};
    change_clock(&slice->node, 0);
    slice->node = (Node){.ops = &ops, .id = slice_node(&slice->layout, index)};
    // Sets that do not divide evenly go to the first slices.
    uint64_t sets = config->l2_size / (config->l2_ways * LINE_BYTES);
    LanesimNode place = {
        .unit = LANESIM_L2,
        .index = index,
        .sets = (uint32_t)(sets / config->l2_slices + (index < sets % config->l2_slices)),
        .ways = (uint32_t)config->l2_ways};
    cache_init(&slice->cache, hooks_for(host, slice->node.id, place));
    misses_init(&slice->misses);
    if (config->l2_coalescer_entries)
        slice->recent_reads = NEW_ARRAY(RecentAccess, config->l2_coalescer_entries);
}
