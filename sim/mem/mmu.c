#include "sim/mem/mmu.h"

#include "sim/mem/cache_hooks.h"
#include "sim/mem/host_link.h"

typedef struct {
    Message request;
    uint32_t next;
} Waiter;

static Counters *counters_of(const Mmu *mmu, Owner owner) {
    return &account_of(&mmu->node, owner)->counters;
}

static bool outgrows(const Mmu *mmu, uint64_t entries) {
    return mmu->mapped_bytes > entries * mmu->config->tlb_page_size;
}

// Returns when the translation is known. Requests for a page that is being walked share the walk.
static Tick translate(Mmu *mmu, const Message *request) {
    const Config *config = mmu->config;
    Counters *counters = counters_of(mmu, request->owner);
    Tick now = request->time + ticks_of_picoseconds(config, config->tlb_latency);
    uint64_t page = tlb_page_of(config, request->line);
    counters->sm_tlb_misses++;
    if (!outgrows(mmu, config->tlb_entries))
        return now;
    TlbEntry *entry = tlb_find(&mmu->tlb, page);
    if (!entry) {
        Tick *walker = &mmu->walkers[mmu->walks++ % config->tlb_walkers];
        *walker = max_u64(*walker, now) + ticks_of_picoseconds(config, config->tlb_walk_latency);
        entry = tlb_obtain(&mmu->tlb, page);
        entry->ready = *walker;
        counters->page_walks++;
    }
    return max_u64(entry->ready, now);
}

static uint32_t partition_of(const Mmu *mmu, const Message *request) {
    return divide(request->requester, mmu->layout.by_partitions).remainder;
}

static void forward(Mmu *mmu, Message *request, uint32_t tag) {
    request->line = with_home_tag(request->line, tag);
    request->flags |= HAS_HOME_TAG;
    request->time += ticks_of(mmu->config->crossbar_latency) - mmu_one_way(mmu->config);
    node_send(&mmu->node, node_for_request(&mmu->layout, request->line, partition_of(mmu, request)),
              BOX_REQUESTS, request);
}

// Returns the tag of the page's home.
static uint32_t ask_policy(Mmu *mmu, const Page *page, const Message *request) {
    const Instance *policy = mmu->pages.policy;
    LanesimPage shown = page_describe(&mmu->pages, page, partition_of(mmu, request));
    if (mmu->hooks->is_plugged)
        mmu->hooks->request = request_of_message(mmu->hooks->host, request);
    uint32_t home = policy->policy.hooks->home(&policy->node, &shown, &mmu->hooks->request);
    if (home < shown.partitions)
        return 1 + home;
    if (home == LANESIM_ON_HOST && shown.may_stay)
        return HOST_TAG;
    if (home == LANESIM_ON_HOST)
        instance_fail(policy, "left a page on the host that is not there, or is not managed");
    else if (home != LANESIM_INTERLEAVED)
        instance_fail(policy, "chose partition %u, but the GPU has %u", home, shown.partitions);
    return 0;
}

static void wait_for(Mmu *mmu, Page *page, const Message *request, bool is_first) {
    uint32_t index = pool_take(&mmu->waiters);
    *(Waiter *)pool_at(&mmu->waiters, index) = (Waiter){*request, NO_INDEX};
    *(is_first ? &page->first_waiter
               : &((Waiter *)pool_at(&mmu->waiters, page->last_waiter))->next) = index;
    page->last_waiter = index;
    mmu->waiting[request->owner]++;
}

// A move's token is the bytes that must still come in after it.
static void move(Mmu *mmu, Message step, uint32_t direction, uint64_t bytes) {
    step.words = (WordMask)bytes;
    step.time += host_link_one_way(mmu->config);
    node_send(&mmu->node, host_node(&mmu->layout, direction), BOX_REQUESTS, &step);
}

// The victims leave before the page comes. A page with no bytes yet takes only the fault's time.
static void fault(Mmu *mmu, Page *page, const Message *request) {
    const Config *config = mmu->config;
    Movement movement = {0};
    page_make_room(&mmu->pages, page, &movement);
    wait_for(mmu, page, request, true);
    Counters *counters = counters_of(mmu, request->owner);
    counters->page_faults++;
    counters->pages_evicted += movement.pages_out;
    counters->bytes_migrated_in += movement.in;
    counters->bytes_migrated_out += movement.out;
    Message step = {.time =
                        request->time + ticks_of_picoseconds(config, config->pages_fault_latency),
                    .line = request->line,
                    .kind = MESSAGE_MIGRATE,
                    .owner = request->owner};
    // More victims than that are there only if an allocation has taken their room since.
    uint64_t out = min_u64(movement.out, config->pages_size);
    step.token = out ? (uint32_t)movement.in : 0;
    move(mmu, step, out ? TO_HOST : FROM_HOST, out ? out : movement.in);
}

static void serve(Mmu *mmu, Message request) {
    if (mmu->hooks->is_plugged)
        hooks_serve(mmu->hooks, counters_of(mmu, request.owner), cycle_at(request.time));
    if (request.flags & MISSED_TLB)
        request.time = translate(mmu, &request);
    if (!needs_page_table(&mmu->routes, request.line)) {
        forward(mmu, &request, 0);
        return;
    }
    Page *page = page_at(&mmu->pages, request.line * LINE_BYTES);
    if (!page->is_placed) {
        page->tag = (uint8_t)ask_policy(mmu, page, &request);
        page->is_placed = page->tag != HOST_TAG;
    }
    if (!page->is_placed) {
        page->whereabouts = PAGE_ON_HOST;
        page->remote_accesses += page->remote_accesses < UINT32_MAX;
        forward(mmu, &request, HOST_TAG);
    } else if (gpu_lacks(page)) {
        fault(mmu, page, &request);
    } else if (page->whereabouts == PAGE_ARRIVING) {
        wait_for(mmu, page, &request, false);
    } else {
        page_use(&mmu->pages, page);
        forward(mmu, &request, page->tag);
    }
}

static void end_move(Mmu *mmu, Message step) {
    uint32_t to_come = step.token;
    if (to_come) {
        step.token = 0;
        move(mmu, step, FROM_HOST, to_come);
        return;
    }
    Page *page = page_at(&mmu->pages, step.line * LINE_BYTES);
    page_arrive(&mmu->pages, page);
    for (uint32_t index = page->first_waiter; index != NO_INDEX;) {
        Waiter waiter = *(const Waiter *)pool_at(&mmu->waiters, index);
        pool_give_back(&mmu->waiters, index);
        mmu->waiting[waiter.request.owner]--;
        waiter.request.time = max_u64(waiter.request.time, step.time);
        forward(mmu, &waiter.request, page->tag);
        index = waiter.next;
    }
}

static Tick run(Node *node, Tick until) {
    Mmu *mmu = (Mmu *)node;
    Mailbox *requests = node_mailbox(node, BOX_REQUESTS);
    Mailbox *replies = node_mailbox(node, BOX_REPLIES);
    for (;;) {
        Tick next = min_u64(mailbox_next(requests), mailbox_next(replies));
        if (next >= until)
            return next;
        if (mailbox_next(replies) == next)
            end_move(mmu, mailbox_take(replies));
        else
            serve(mmu, mailbox_take(requests));
    }
}

static bool at_rest(const Node *node, Owner owner) {
    const Mmu *mmu = (const Mmu *)node;
    return owner == EVERY_OWNER ? !pool_in_use(&mmu->waiters) : !mmu->waiting[owner];
}

static void destroy(Node *node) {
    Mmu *mmu = (Mmu *)node;
    tlb_free(&mmu->tlb);
    page_table_free(&mmu->pages);
    pool_free(&mmu->waiters);
    free(mmu->walkers);
}

void mmu_init(Mmu *mmu, HookHost *host) {
    static const NodeOps ops = {.run = run, .at_rest = at_rest, .destroy = destroy};
    const Config *config = host->config;
    Layout layout = layout_of(config);
    bool places_all = config->pages_policy != 0;
    *mmu = (Mmu){.node = {.ops = &ops, .id = mmu_node(&layout)},
                 .config = config,
                 .layout = layout,
                 .routes = {.is_needed = places_all, .places_all = places_all},
                 .migrates = has_migration(config),
                 .tlb = tlb_of(config->tlb_entries),
                 .walkers = NEW_ARRAY(Tick, config->tlb_walkers),
                 .hooks = hooks_for(host, mmu_node(&layout), (LanesimNode){.unit = LANESIM_MMU}),
                 .waiters = POOL_OF(Waiter)};
    page_table_init(&mmu->pages, config, hooks_instance(mmu->hooks, LANESIM_PAGES));
}

// After several rounds of random replacement, nothing is left of what came before them.
static void leave_in_tlb(Mmu *mmu, uint64_t address, uint64_t bytes) {
    enum { ROUNDS = 8 };
    const Config *config = mmu->config;
    if (!bytes || !is_translated(address / LINE_BYTES))
        return;
    uint64_t last = (address + min_u64(bytes - 1, bit(56))) / config->tlb_page_size;
    uint64_t count =
        min_u64(last - address / config->tlb_page_size + 1, ROUNDS * config->tlb_entries);
    for (uint64_t page = last + 1 - count; page <= last; page++)
        tlb_obtain(&mmu->tlb, page);
}

// Where pages may be evicted, the MMU must see every use of one.
void mmu_choose_routes(Mmu *mmu, bool is_idle) {
    PageTable *pages = &mmu->pages;
    const Config *config = mmu->config;
    Routes *routes = &mmu->routes;
    routes->looks_up = outgrows(mmu, config->tlb_entries) ||
                       (config->tlb_latency && outgrows(mmu, config->tlb_sm_entries));
    if (is_idle)
        pages_narrow_absent(pages);
    uint64_t lines = config->pages_size / LINE_BYTES;
    bool sees_all = is_oversubscribed(pages);
    routes->first_managed = sees_all ? pages->first_managed : pages->first_absent * lines;
    routes->end_managed = sees_all ? pages->end_managed : pages->end_absent * lines;
    routes->is_needed = (routes->is_needed && !is_idle) || routes->looks_up || routes->places_all ||
                        routes->first_managed != routes->end_managed;
}

// The driver maps and clears new memory, which leaves its last pages in the shared TLB.
Movement mmu_change_pages(Mmu *mmu, PageChange change, uint64_t address, uint64_t bytes,
                          bool is_idle) {
    PageTable *pages = &mmu->pages;
    Movement movement = {0};
    if (mmu->hooks->is_plugged)
        hooks_serve(mmu->hooks, NULL, pages->policy->node.cycle);
    if (change == PAGES_ALLOCATE || change == PAGES_ALLOCATE_MANAGED) {
        mmu->mapped_bytes += bytes;
        leave_in_tlb(mmu, address, bytes);
    } else if (change == PAGES_FREE || change == PAGES_FREE_MANAGED) {
        mmu->mapped_bytes -= min_u64(bytes, mmu->mapped_bytes);
        pages_forget_homes(pages, address, mmu->routes.places_all ? bytes : 0);
    }
    if (change == PAGES_ALLOCATE)
        pages->device_bytes += bytes;
    else if (change == PAGES_FREE)
        pages->device_bytes -= min_u64(bytes, pages->device_bytes);
    else if (mmu->migrates)
        movement = pages_change(pages, change, address, bytes);
    mmu_choose_routes(mmu, is_idle);
    return movement;
}

Movement mmu_use_range(Mmu *mmu, uint64_t address, uint64_t bytes) {
    if (mmu->hooks->is_plugged)
        hooks_serve(mmu->hooks, NULL, mmu->pages.policy->node.cycle);
    if (outgrows(mmu, mmu->config->tlb_entries))
        leave_in_tlb(mmu, address, bytes);
    return pages_bring(&mmu->pages, address, bytes);
}

uint64_t mmu_physical_line(Mmu *mmu, uint64_t line) {
    const Page *page = mmu->routes.is_needed && is_translated(line)
                           ? page_if_known(&mmu->pages, line * LINE_BYTES)
                           : NULL;
    return !page ? line
                 : with_home_tag(line, gpu_lacks(page)   ? HOST_TAG
                                       : page->is_placed ? page->tag
                                                         : 0);
}
