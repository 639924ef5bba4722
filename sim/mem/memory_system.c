#include "sim/mem/memory_system.h"

void memory_init(MemorySystem *memory, HookHost *host, Node **nodes) {
    const Config *config = host->config;
    Layout layout = layout_of(config);
    *memory = (MemorySystem){config,
                             layout,
                             NEW_ARRAY(L2Slice, layout.slices),
                             NEW_ARRAY(DramChannel, layout.channels),
                             NEW_ARRAY(Llc, layout.llcs + 1),
                             NEW_ARRAY(HostLink, HOST_DIRECTIONS),
                             NEW(Mmu),
                             nodes};
    for (uint32_t i = 0; i < HOST_DIRECTIONS; i++) {
        host_link_init(&memory->host_links[i], config, i);
        nodes[host_node(&layout, i)] = &memory->host_links[i].node;
    }
    mmu_init(memory->mmu, host);
    nodes[mmu_node(&layout)] = &memory->mmu->node;
    for (uint32_t i = 0; i < layout.llcs; i++) {
        llc_init(&memory->llcs[i], host, i);
        nodes[llc_node(&layout, i)] = &memory->llcs[i].node;
    }
    for (uint32_t i = 0; i < layout.slices; i++) {
        l2_init(&memory->slices[i], host, i);
        nodes[slice_node(&layout, i)] = &memory->slices[i].node;
    }
    for (uint32_t i = 0; i < layout.channels; i++) {
        dram_init(&memory->channels[i], host, i);
        nodes[channel_node(&layout, i)] = &memory->channels[i].node;
    }
}

void memory_free(MemorySystem *memory) {
    const Layout *layout = &memory->layout;
    for (NodeId id = slice_node(layout, 0); id < host_node(layout, 0); id++)
        memory->nodes[id]->ops->destroy(memory->nodes[id]);
    memory->mmu->node.ops->destroy(&memory->mmu->node);
    free(memory->mmu);
    free(memory->host_links);
    free(memory->llcs);
    free(memory->slices);
    free(memory->channels);
}

MemoryLatencies memory_least_latencies(const MemorySystem *memory) {
    const L2Slice *slice = memory->slices;
    Tick to_partition = memory->layout.partitions > 1 ? slice->to_partition : NEVER;
    Tick to_host = memory->config->host_link_latency ? slice->to_host : NEVER;
    Tick crossbar = ticks_of(memory->config->crossbar_latency);
    Tick prefetch =
        config_policy(memory->config, KEY_l2_prefetch).hooks->prefetch ? crossbar : NEVER;
    Tick to_mmu = memory->mmu->routes.is_needed ? mmu_one_way(memory->config) : NEVER;
    Tick to_dram = min_u64(slice->to_dram, memory->channels->one_way);
    return (MemoryLatencies){
        min_u64(crossbar, to_mmu), slice->to_sm,
        min_u64(min_u64(to_dram, to_mmu), min_u64(min_u64(to_partition, to_host), prefetch))};
}

// From the slices that could have a copy of a line in slice `kept`, which may be UINT32_MAX.
static void drop_copies(MemorySystem *memory, uint64_t line, uint32_t kept) {
    uint32_t home = home_of(&memory->layout, line).place;
    for (uint32_t partition = 0; partition < memory->layout.partitions; partition++) {
        uint32_t holder = slice_in_partition(&memory->layout, home, partition);
        if (holder != kept)
            l2_drop(&memory->slices[holder], line);
    }
}

static void drop_outdated(void *context, const L2Slice *writer, uint64_t line) {
    drop_copies(context, line, writer->index);
}

void memory_release(MemorySystem *memory, Owner owner, Tick now) {
    for (uint32_t i = 0; memory->config->l2_private && i < memory->layout.slices; i++)
        l2_write_back_all(&memory->slices[i], owner, now, drop_outdated, memory);
}

void memory_add_counts(const MemorySystem *memory, Owner owner, Counters *counters) {
    for (uint32_t i = 0; i < memory->layout.slices; i++) {
        counters->busy[RESOURCE_L2] += memory->slices[i].busy[owner];
        counters->busiest_slice = max_u64(counters->busiest_slice, memory->slices[i].busy[owner]);
    }
}

void memory_end_grid(MemorySystem *memory, Owner owner) {
    for (L2Slice *slice = memory->slices; slice < memory->slices + memory->layout.slices; slice++) {
        l2_forget_host_lines(slice);
        slice->busy[owner] = 0;
    }
}

static void flush_nodes_before(MemorySystem *memory, NodeId end) {
    for (NodeId id = slice_node(&memory->layout, 0); id < end; id++)
        memory->nodes[id]->ops->flush(memory->nodes[id]);
}

void memory_flush_l2(MemorySystem *memory) {
    flush_nodes_before(memory, channel_node(&memory->layout, 0));
}

void memory_flush(MemorySystem *memory) {
    flush_nodes_before(memory, host_node(&memory->layout, 0));
}

void memory_reset_priorities(MemorySystem *memory) {
    for (uint32_t i = 0; i < memory->layout.slices; i++)
        cache_reset_priorities(&memory->slices[i].cache);
}

void memory_preload_near(MemorySystem *memory, uint64_t line, NodeId sm) {
    line = mmu_physical_line(memory->mmu, line);
    if (is_across_link(memory->config, line))
        return;
    const Layout *layout = &memory->layout;
    uint32_t slice =
        slice_in_partition(layout, home_of(layout, line).place, sm % layout->partitions);
    l2_preload(&memory->slices[slice], line, (WordMask)-1);
}

void memory_preload_far(MemorySystem *memory, uint64_t line, WordMask words) {
    if (memory->layout.llcs)
        llc_preload(&memory->llcs[channel_of(&memory->layout, line).place], line, words);
}

void memory_preload(MemorySystem *memory, uint64_t line, WordMask words, bool written) {
    line = mmu_physical_line(memory->mmu, line);
    if (is_across_link(memory->config, line))
        return;
    uint32_t home = memory->config->l2_private ? UINT32_MAX : home_of(&memory->layout, line).place;
    if (!memory->config->l2_private)
        l2_preload(&memory->slices[home], line, words);
    memory_preload_far(memory, line, words);
    if (written)
        drop_copies(memory, line, home);
}

void memory_write_range(MemorySystem *memory, uint64_t address, uint64_t bytes, bool may_flush) {
    if (!bytes)
        return;
    // A long copy leaves only its end behind.
    const Config *config = memory->config;
    uint64_t capacity = max_u64(config->l2_size, config->llc_size);
    bool sweeps_l2 = may_flush && bytes > config->l2_size;
    if (sweeps_l2)
        memory_flush_l2(memory);
    if (bytes > capacity) {
        if (may_flush)
            memory_flush(memory);
        address += bytes - capacity;
        bytes = capacity;
    }
    uint64_t last = address + bytes - 1;
    for (uint64_t line = address / LINE_BYTES; line <= last / LINE_BYTES; line++)
        memory_preload(memory, line,
                       words_of_sectors(sectors_touched(words_in_range(line, address, last))),
                       !sweeps_l2);
}

static void crowd_line(Cache *cache, CacheLine *entry, uint64_t dirty_ways, double written) {
    enum { LINES_TOGETHER = 64 }; // so that writing them back finds open rows
    if (entry->dirty || scramble(entry->line / LINES_TOGETHER) >= written * UINT32_MAX)
        return;
    CacheLine *oldest = cache_note_dirty(cache, entry, (uint32_t)dirty_ways);
    if (oldest)
        oldest->dirty = 0;
    entry->dirty = (uint8_t)sectors_touched(entry->words);
}

void memory_crowd(MemorySystem *memory, double written) {
    const Config *config = memory->config;
    const Layout *layout = &memory->layout;
    uint64_t line = bit(61) / LINE_BYTES;
    for (uint64_t end = line + config->llc_size / LINE_BYTES; line < end; line++) {
        Llc *llc = &memory->llcs[channel_of(layout, line).place];
        crowd_line(&llc->cache, llc_preload(llc, line, (WordMask)-1), config->llc_ways, written);
    }
    for (uint64_t end = line + config->l2_size / LINE_BYTES; line < end; line++) {
        L2Slice *slice = &memory->slices[home_of(layout, line).place];
        crowd_line(&slice->cache, l2_preload(slice, line, (WordMask)-1), config->l2_dirty_ways,
                   written);
    }
}
