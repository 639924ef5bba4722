#include "sim/mem/memory_system.h"

#include <assert.h>

void memory_init(MemorySystem *memory, const Config *config, Network *network, Counters *counters) {
    Layout layout = layout_of(config);
    *memory = (MemorySystem){config, layout, NEW_ARRAY(L2Slice, layout.slices),
                             NEW_ARRAY(DramChannel, layout.channels)};
    for (uint32_t i = 0; i < layout.slices; i++)
        l2_init(&memory->slices[i], config, network, i, counters);
    for (uint32_t i = 0; i < layout.channels; i++)
        dram_init(&memory->channels[i], config, network, i, counters);
}

void memory_free(MemorySystem *memory) {
    for (uint32_t i = 0; i < memory->layout.slices; i++)
        l2_free(&memory->slices[i]);
    for (uint32_t i = 0; i < memory->layout.channels; i++)
        dram_free(&memory->channels[i]);
    free(memory->slices);
    free(memory->channels);
}

MemoryLatencies memory_least_latencies(const MemorySystem *memory) {
    const L2Slice *slice = memory->slices;
    Tick to_partition = memory->layout.partitions > 1 ? slice->to_partition : NEVER;
    return (MemoryLatencies){ticks_of(memory->config->crossbar_latency), slice->to_sm,
                             min_u64(slice->to_dram, to_partition)};
}

Tick memory_run_node(MemorySystem *memory, NodeId node, Tick until) {
    NodeId first_channel = channel_node(&memory->layout, 0);
    if (node >= first_channel)
        return dram_run(&memory->channels[node - first_channel], until);
    return l2_run(&memory->slices[node - slice_node(&memory->layout, 0)], until);
}

Tick memory_last_transfer(const MemorySystem *memory) {
    Tick last = 0;
    for (uint32_t i = 0; i < memory->layout.channels; i++)
        last = max_u64(last, memory->channels[i].bus_free);
    return last;
}

void memory_end_kernel(MemorySystem *memory, Counters *counters) {
    for (L2Slice *slice = memory->slices; slice < memory->slices + memory->layout.slices; slice++) {
        assert(l2_at_rest(slice));
        counters->busy[RESOURCE_L2] += slice->busy;
        counters->busiest_slice = max_u64(counters->busiest_slice, slice->busy);
        slice->busy = 0;
    }
}

void memory_flush(MemorySystem *memory) {
    for (uint32_t i = 0; i < memory->layout.slices; i++)
        cache_empty(&memory->slices[i].cache);
}

void memory_preload(MemorySystem *memory, uint64_t line, WordMask words, bool written) {
    uint32_t home = home_of(&memory->layout, line).place;
    l2_preload(&memory->slices[home], line, words);
    for (uint32_t partition = 0; written && partition < memory->layout.partitions; partition++) {
        uint32_t holder = slice_in_partition(&memory->layout, home, partition);
        if (holder != home)
            l2_drop(&memory->slices[holder], line);
    }
}

void memory_write_range(MemorySystem *memory, uint64_t address, uint64_t bytes) {
    if (!bytes)
        return;
    // A long copy leaves only its end behind.
    uint64_t capacity = memory->config->l2_size;
    if (bytes > capacity) {
        memory_flush(memory);
        address += bytes - capacity;
        bytes = capacity;
    }
    uint64_t last = address + bytes - 1;
    for (uint64_t line = address / LINE_BYTES; line <= last / LINE_BYTES; line++)
        memory_preload(memory, line,
                       words_of_sectors(sectors_touched(words_in_range(line, address, last))),
                       true);
}
