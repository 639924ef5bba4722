#include "sim/mem/dram.h"

#include "sim/mem/cache_hooks.h"

#include <math.h>
#include <string.h>

Tick dram_one_way(const Config *config) {
    return ticks_of_picoseconds(config, dram_latency_picoseconds(config) / 2);
}

Tick channel_ticks_per_sector(const Config *config, uint64_t bandwidth) {
    double sectors_per_cycle = (double)bandwidth / (double)config->core_clock /
                               (double)(config->dram_channels * SECTOR_BYTES);
    return (Tick)ceil(TICKS_PER_CYCLE / sectors_per_cycle);
}

static void answer(const DramChannel *channel, Message reply, Tick now) {
    reply.kind = reply.kind == MESSAGE_READ ? MESSAGE_DATA : MESSAGE_ACK;
    reply.time = now + channel->one_way;
    node_send(&channel->node, reply.sender, BOX_REPLIES, &reply);
}

static bool has_room(const DramChannel *channel, bool for_write) {
    if (!channel->write_batch)
        return channel->reads.count + channel->writes.count < channel->depth;
    return for_write ? channel->writes.count < 2 * channel->write_batch
                     : channel->reads.count < channel->depth;
}

static Message *message_of(const DramChannel *channel, const LanesimDramEntry *entry) {
    return (Message *)channel->messages.items + entry->request;
}

static void enqueue(DramChannel *channel, Message message) {
    message.time = max_u64(message.time, channel->room_since);
    uint64_t row =
        divide(channel_of(&channel->layout, message.line).round, channel->by_chunks_in_row)
            .quotient;
    DramQueue *queue = message.kind == MESSAGE_READ ? &channel->reads : &channel->writes;
    LanesimDramEntry *entry = &queue->items[queue->count++];
    *entry = (LanesimDramEntry){message.time, row,
                                deal(row, channel->by_banks, channel->layout.salt).place,
                                pool_take(&channel->messages)};
    *message_of(channel, entry) = message;
    if (channel->hooks->is_plugged)
        channel->requests[entry->request] = request_of_message(channel->hooks->host, &message);
    if (channel->write_batch && message.kind != MESSAGE_READ) {
        channel->last_writer = message.owner;
        answer(channel, message, message.time);
    }
}

// Nothing happens on an idle channel, so the refreshes that it has missed are made up here; only
// each bank's last one matters.
static void catch_up_refresh(DramChannel *channel, Tick now) {
    if (!channel->refresh_time || channel->next_refresh > now)
        return;
    uint64_t due = (now - channel->next_refresh) / channel->refresh_step + 1;
    uint32_t groups = channel->bank_count / channel->refreshed_together;
    uint64_t skipped = due - min_u64(due, groups);
    channel->refreshes += skipped;
    channel->next_refresh += skipped * channel->refresh_step;
    for (; channel->next_refresh <= now; channel->next_refresh += channel->refresh_step) {
        LanesimBank *first = &channel->banks[channel->refreshes++ % groups];
        Tick start = channel->next_refresh;
        for (LanesimBank *bank = first; bank < first + channel->refreshed_together; bank++) {
            bank->free = max_u64(bank->free, start) + channel->refresh_time;
            bank->open_row = LANESIM_NO_ROW;
        }
    }
}

static Account *account_for(const DramChannel *channel, const LanesimDramEntry *entry) {
    bool is_batched = channel->writing && channel->write_batch;
    return account_of(&channel->node,
                      is_batched ? channel->last_writer : message_of(channel, entry)->owner);
}

// What the scheduler counts is charged to the oldest request.
static uint32_t choose(const DramChannel *channel, const DramQueue *queue, Tick now, Tick *ready) {
    const Instance *scheduler = channel->scheduler;
    LanesimDramQueue shown = {queue->items,      (uint32_t)queue->count, channel->writing,
                              channel->requests, channel->banks,         now,
                              channel->turned,   channel->precharge,     channel->activate};
    *ready = NEVER;
    if (!queue->count)
        return 0;
    if (channel->hooks->is_plugged)
        hooks_serve(channel->hooks, &account_for(channel, queue->items)->counters, cycle_at(now));
    uint32_t chosen = scheduler->policy.hooks->pick_request(&scheduler->node, &shown);
    if (chosen >= shown.count) {
        instance_fail(scheduler, "chose entry %u, but the queue has %u", chosen, shown.count);
        chosen = 0;
    }
    *ready = lanesim_row_ready(&shown, chosen);
    return chosen;
}

static bool has_writes_to_do(const DramChannel *channel) {
    return channel->writes.count >= max_u64(channel->next_batch, 1) ||
           (channel->writing && channel->batch_left);
}

// Turning the bus round is dear, so it is done in batches. Reads come first, until writes make a
// batch, or without a buffer fill half the queue. Those go, and then all the reads that have
// waited.
static bool should_turn(const DramChannel *channel) {
    if (channel->write_batch && channel->writing)
        return !channel->batch_left && channel->reads.count;
    if (channel->write_batch)
        return !channel->batch_left && has_writes_to_do(channel);
    const DramQueue *current = channel->writing ? &channel->writes : &channel->reads;
    const DramQueue *other = channel->writing ? &channel->reads : &channel->writes;
    if (!current->count || !other->count)
        return !current->count;
    return !channel->batch_left && (channel->writing || other->count * 2 >= channel->depth);
}

// Each row that is opened would leave a gap on the bus. Reading a whole row's worth of bytes gives
// the scheduler time to hide one, and it can plan a few rows ahead.
static Tick gap_before_read(DramChannel *channel, bool opens_row, unsigned sectors) {
    enum { ROWS_AHEAD = 4 };
    Tick gap = opens_row ? channel->row_gap : 0;
    Tick hidden = min_u64(gap, channel->slack);
    channel->slack = min_u64(channel->slack - hidden + sectors * channel->slack_per_sector,
                             ROWS_AHEAD * channel->row_gap);
    return gap - hidden;
}

static void transfer(DramChannel *channel, const LanesimDramEntry *request, Tick start,
                     Tick ready) {
    Account *account = account_for(channel, request);
    Counters *counters = &account->counters;
    LanesimBank *bank = &channel->banks[request->bank];
    if (channel->hooks->is_plugged) {
        hooks_serve(channel->hooks, counters, cycle_at(start));
        HOOKS_TELL(channel->hooks, access, &channel->requests[request->request],
                   bank->open_row == request->row ? LANESIM_HIT : LANESIM_MISS)
    }
    const Message *message = message_of(channel, request);
    unsigned sectors = count_sectors(sectors_touched(message->words));
    // Writes wait in a batch, and so can be ordered to leave no gaps.
    if (!channel->writing)
        start =
            max_u64(start, channel->bus_free +
                               gap_before_read(channel, bank->open_row != request->row, sectors));
    counters->dram_requests++;
    if (bank->open_row == request->row) {
        counters->dram_row_hits++;
    } else {
        bank->open_row = request->row;
        bank->row_ready = ready;
        bank->next_activate = ready - channel->activate + channel->row_cycle;
    }
    *(channel->writing ? &counters->dram_sectors_written : &counters->dram_sectors_read) += sectors;
    counters->busy[RESOURCE_DRAM] += sectors * channel->ticks_per_sector;
    bank->free = channel->bus_free = start + sectors * channel->ticks_per_sector;
    note_transfer(account, channel->bus_free);
    if (!channel->writing || !channel->write_batch)
        answer(channel, *message, channel->bus_free);
    pool_give_back(&channel->messages, request->request);
}

// Starts a transfer if one can start at `now`. If not, returns when to look again.
static Tick schedule(DramChannel *channel, Tick now) {
    catch_up_refresh(channel, now);
    if (should_turn(channel)) {
        channel->writing = !channel->writing;
        channel->batch_left = !channel->writing      ? channel->reads.count
                              : channel->write_batch ? 0
                                                     : channel->writes.count;
        if (channel->write_batch)
            channel->turned = channel->writing ? now : channel->bus_free;
        channel->bus_free = max_u64(channel->bus_free, channel->turned) + channel->turnaround;
    }
    DramQueue *queue = channel->writing ? &channel->writes : &channel->reads;
    if (channel->writing && channel->write_batch && !channel->batch_left) {
        channel->batch_left = channel->next_batch;
        channel->next_batch = channel->write_batch;
    }
    if (channel->bus_free > now)
        return channel->bus_free;
    Tick ready = 0;
    size_t chosen = choose(channel, queue, now, &ready);
    if (ready > now)
        return ready;
    transfer(channel, &queue->items[chosen], now, ready);
    if (!has_room(channel, channel->writing))
        channel->room_since = now;
    memmove(&queue->items[chosen], &queue->items[chosen + 1],
            (--queue->count - chosen) * sizeof *queue->items);
    channel->batch_left -= channel->batch_left > 0;
    return channel->bus_free;
}

static Tick run(Node *node, Tick until) {
    DramChannel *channel = (DramChannel *)node;
    Mailbox *arrivals = node_mailbox(node, BOX_REQUESTS);
    for (;;) {
        Tick arrival = max_u64(mailbox_next(arrivals), channel->room_since);
        if (arrival != NEVER &&
            !has_room(channel, arrivals->items[arrivals->first].kind != MESSAGE_READ))
            arrival = NEVER;
        Tick decision =
            channel->reads.count || has_writes_to_do(channel) ? channel->next_decision : NEVER;
        if (min_u64(arrival, decision) >= until)
            return min_u64(arrival, decision);
        if (arrival <= decision) {
            enqueue(channel, mailbox_take(arrivals));
            channel->next_decision = max_u64(arrival, channel->bus_free);
        } else {
            channel->next_decision = schedule(channel, decision);
        }
    }
}

static bool has_request_of(const DramChannel *channel, const DramQueue *queue, Owner owner) {
    for (size_t i = 0; i < queue->count; i++) {
        if (owner == EVERY_OWNER || message_of(channel, &queue->items[i])->owner == owner)
            return true;
    }
    return false;
}

static bool at_rest(const Node *node, Owner owner) {
    const DramChannel *channel = (const DramChannel *)node;
    bool writes = channel->write_batch ? has_writes_to_do(channel) &&
                                             (owner == EVERY_OWNER || owner == channel->last_writer)
                                       : has_request_of(channel, &channel->writes, owner);
    return !writes && !has_request_of(channel, &channel->reads, owner);
}

// Forgets the writes that it has gathered.
static void flush(Node *node) {
    DramChannel *channel = (DramChannel *)node;
    while (channel->writes.count)
        pool_give_back(&channel->messages, channel->writes.items[--channel->writes.count].request);
    channel->batch_left = 0;
    channel->next_batch = channel->first_batch;
}

static void destroy(Node *node) {
    DramChannel *channel = (DramChannel *)node;
    pool_free(&channel->messages);
    free(channel->requests);
    free(channel->banks);
    free(channel->reads.items);
    free(channel->writes.items);
}

static void set_times(DramChannel *channel) {
    const Config *config = channel->hooks->host->config;
    Tick refresh_interval = ticks_of_picoseconds(config, config->dram_refresh_interval);
    channel->one_way = dram_one_way(config);
    channel->ticks_per_sector = channel_ticks_per_sector(config, config->dram_bandwidth) *
                                (100 + config->dram_ecc_percent) / 100;
    channel->activate = ticks_of_picoseconds(config, config->dram_activate);
    channel->precharge = ticks_of_picoseconds(config, config->dram_precharge);
    channel->row_cycle = ticks_of_picoseconds(config, config->dram_row_cycle);
    channel->row_gap = ticks_of_picoseconds(config, config->dram_row_gap);
    channel->slack_per_sector = channel->row_gap * SECTOR_BYTES / config->dram_row_size;
    channel->turnaround = ticks_of_picoseconds(config, config->dram_turnaround);
    channel->refresh_step =
        config->dram_refresh_together ? refresh_interval : refresh_interval / config->dram_banks;
    channel->refresh_time = ticks_of_picoseconds(config, config->dram_refresh_time);
}

static void change_clock(Node *node, Tick now) {
    DramChannel *channel = (DramChannel *)node;
    catch_up_refresh(channel, now);
    set_times(channel);
}

void dram_init(DramChannel *channel, HookHost *host, uint32_t index) {
    const Config *config = host->config;
    static const NodeOps ops = {.run = run,
                                .at_rest = at_rest,
                                .flush = flush,
                                .change_clock = change_clock,
                                .destroy = destroy};
    bool together = config->dram_refresh_together;
    *channel = (DramChannel){
        .layout = layout_of(config),
        .refreshed_together = together ? (uint32_t)config->dram_banks : 1,
        .bank_count = (uint32_t)config->dram_banks,
        .by_banks = divisor_of((uint32_t)config->dram_banks),
        .by_chunks_in_row = divisor_of((uint32_t)(config->dram_row_size / config->dram_interleave)),
        .depth = config->dram_queue,
        .write_batch = config->dram_write_batch,
        .first_batch =
            divide_up(config->dram_write_batch * (1 + hash_below(scramble(index), 64)), 64),
        .banks = NEW_ARRAY(LanesimBank, config->dram_banks),
        .messages = POOL_OF(Message),
        .reads.items = NEW_ARRAY(LanesimDramEntry, config->dram_queue),
        .writes.items =
            NEW_ARRAY(LanesimDramEntry, config->dram_queue + 2 * config->dram_write_batch),
    };
    channel->node = (Node){.ops = &ops, .id = channel_node(&channel->layout, index)};
    channel->hooks =
        hooks_for(host, channel->node.id, (LanesimNode){.unit = LANESIM_CHANNEL, .index = index});
    channel->scheduler = hooks_instance(channel->hooks, LANESIM_DRAM);
    set_times(channel);
    channel->next_refresh = channel->refresh_step +
                            (together ? channel->refresh_step * index / config->dram_channels : 0);
    if (channel->hooks->is_plugged)
        channel->requests =
            NEW_ARRAY(LanesimRequest, config->dram_queue + 2 * config->dram_write_batch);
    flush(&channel->node);
    for (uint32_t bank = 0; bank < channel->bank_count; bank++)
        channel->banks[bank].open_row = LANESIM_NO_ROW;
}
