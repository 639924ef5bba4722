#include "sim/mem/llc.h"

#include "sim/mem/cache_hooks.h"
#include "sim/mem/dram.h"
#include "sim/mem/lookahead.h"

// Enough to fill the channel's queue while as many again, and their answers, are on their way.
enum { OUTSTANDING_PER_QUEUE_ENTRY = 3 };

Tick llc_one_way(const Config *config) {
    return ticks_of_picoseconds(config, config->llc_latency / 2);
}

static Position position_of(const void *node, uint64_t line) {
    const Llc *llc = node;
    uint64_t number = channel_of(&llc->layout, line).round * llc->layout.interleave_lines +
                      divide(line, llc->layout.by_interleave).remainder;
    return (Position){.set = deal(number, llc->cache.set_count, llc->layout.salt).place};
}

static void send_to_dram(Llc *llc, MessageKind kind, uint64_t line, SectorMask sectors,
                         const Message *cause) {
    Message message = {.time = cause->time + llc->to_dram,
                       .line = line,
                       .words = words_of_sectors(sectors),
                       .token = cause->token,
                       .requester = kind == MESSAGE_READ ? cause->requester : NO_REQUESTER,
                       .kind = (uint8_t)kind,
                       .owner = cause->owner};
    node_send(&llc->node, llc->channel, BOX_REQUESTS, &message);
    llc->outstanding++;
}

static CacheLine *make_valid(Llc *llc, uint32_t set, const Message *message) {
    CacheLine evicted;
    CacheLine *entry = cache_obtain(&llc->cache, set, message->line, &evicted);
    account_of(&llc->node, message->owner)->counters.caches[LEVEL_LLC].evictions +=
        evicted.words != 0;
    if (evicted.dirty)
        send_to_dram(llc, MESSAGE_WRITE, evicted.line, evicted.dirty, message);
    entry->words |= message->words;
    return entry;
}

static void answer(void *context, const Message *request) {
    const Llc *llc = context;
    Message reply;
    message_copy(&reply, request);
    reply.kind = request->kind == MESSAGE_READ ? MESSAGE_DATA : MESSAGE_ACK;
    reply.time += llc->to_l2;
    node_send(&llc->node, request->sender, BOX_REPLIES, &reply);
}

static void act_on(Llc *llc, const Message *request, uint32_t set, Counters *counters) {
    SectorMask sectors = sectors_touched(request->words);
    if (request->kind == MESSAGE_WRITE) {
        counters->llc_sectors_written += count_sectors(sectors);
        make_valid(llc, set, request)->dirty |= (uint8_t)sectors;
        answer(llc, request);
        return;
    }
    counters->llc_sectors_read += count_sectors(sectors);
    const CacheLine *entry = cache_find(&llc->cache, set, request->line);
    SectorMask missing = sectors & ~(entry ? sectors_filled(entry->words) : 0);
    if (!missing) {
        answer(llc, request);
        return;
    }
    SectorMask fetched = missing & ~misses_pending(&llc->misses, request->line);
    counters->llc_read_misses += count_sectors(fetched);
    misses_wait(&llc->misses, request, missing, fetched);
    if (fetched)
        send_to_dram(llc, MESSAGE_READ, request->line, fetched, request);
}

static void serve(Llc *llc, Lookahead *requests, Tick now) {
    Position position;
    Message request = lookahead_take(requests, position_of, &position);
    Tick length = count_sectors(sectors_touched(request.words)) * llc->ticks_per_sector;
    llc->port_free = request.time = now + length;
    Account *account = account_of(&llc->node, request.owner);
    note_transfer(account, llc->port_free);
    account->counters.busy[RESOURCE_LLC] += length;
    if (!llc->cache.hooks) {
        act_on(llc, &request, position.set, &account->counters);
        return;
    }
    cache_hooks_take_message(&llc->cache, &request, position.set, &account->counters, now);
    LanesimOutcome found = cache_hooks_foresee(&llc->cache, &llc->misses, request.words);
    act_on(llc, &request, position.set, &account->counters);
    cache_hooks_tell_access(&llc->cache, &llc->misses, found);
}

static void receive(Llc *llc, Lookahead *replies) {
    Position position;
    Message reply = lookahead_take(replies, position_of, &position);
    // A request that was waiting for this place cannot have started before now.
    if (llc->outstanding-- >= llc->most_outstanding) {
        llc->port_free = max_u64(llc->port_free, reply.time);
        note_transfer(account_of(&llc->node, reply.owner), reply.time);
    }
    if (reply.kind != MESSAGE_DATA)
        return;
    Counters *counters = &account_of(&llc->node, reply.owner)->counters;
    if (llc->cache.hooks)
        cache_hooks_take_message(&llc->cache, &reply, position.set, counters, reply.time);
    const CacheLine *entry = make_valid(llc, position.set, &reply);
    if (llc->cache.hooks)
        cache_hooks_tell_fill(&llc->cache, &llc->misses, entry);
    misses_fill(&llc->misses, &reply, answer, llc);
}

static Tick run(Node *node, Tick until) {
    Llc *llc = (Llc *)node;
    Mailbox *boxes = node_mailbox(node, 0);
    Lookahead replies = {&boxes[BOX_REPLIES], &llc->cache, &llc->misses, llc, .until = until};
    Lookahead requests = {&boxes[BOX_REQUESTS], &llc->cache, &llc->misses, llc, .until = until};
    lookahead_fill(&replies, position_of);
    lookahead_fill(&requests, position_of);
    for (;;) {
        Tick request = llc->outstanding < llc->most_outstanding
                           ? max_u64(mailbox_next(&boxes[BOX_REQUESTS]), llc->port_free)
                           : NEVER;
        Tick reply = mailbox_next(&boxes[BOX_REPLIES]);
        if (min_u64(request, reply) >= until)
            return min_u64(request, reply);
        if (reply <= request)
            receive(llc, &replies);
        else
            serve(llc, &requests, request);
    }
}

// A request that waits for a fill is accounted for by its sender.
static bool at_rest(const Node *node, Owner owner) {
    return owner != EVERY_OWNER || !((const Llc *)node)->outstanding;
}

static void flush(Node *node) {
    cache_empty(&((Llc *)node)->cache);
}

static void destroy(Node *node) {
    cache_free(&((Llc *)node)->cache);
    misses_free(&((Llc *)node)->misses);
}

static void change_clock(Node *node, Tick now) {
    (void)now;
    Llc *llc = (Llc *)node;
    llc->to_l2 = llc_one_way(llc->config);
    llc->to_dram = dram_one_way(llc->config);
    llc->ticks_per_sector = channel_ticks_per_sector(llc->config, llc->config->llc_bandwidth);
}

void llc_init(Llc *llc, HookHost *host, uint32_t index) {
    const Config *config = host->config;
    static const NodeOps ops = {.run = run,
                                .at_rest = at_rest,
                                .flush = flush,
                                .change_clock = change_clock,
                                .destroy = destroy};
    Layout layout = layout_of(config);
    *llc = (Llc){.config = config,
                 .layout = layout,
                 .node = {.ops = &ops, .id = llc_node(&layout, index)},
                 .channel = channel_node(&layout, index),
                 .most_outstanding = OUTSTANDING_PER_QUEUE_ENTRY * config->dram_queue};
    change_clock(&llc->node, 0);
    LanesimNode place = {
        .unit = LANESIM_LLC,
        .index = index,
        .sets = (uint32_t)(config->llc_size / (layout.channels * config->llc_ways * LINE_BYTES)),
        .ways = (uint32_t)config->llc_ways};
    cache_init(&llc->cache, hooks_for(host, llc->node.id, place));
    misses_init(&llc->misses);
}

CacheLine *llc_preload(Llc *llc, uint64_t line, WordMask words) {
    CacheLine evicted;
    uint32_t set = position_of(llc, line).set;
    if (llc->cache.hooks)
        cache_hooks_take_untimed(&llc->cache, line, words, set);
    CacheLine *entry = cache_obtain(&llc->cache, set, line, &evicted);
    entry->words |= words_of_sectors(sectors_touched(words));
    return entry;
}
