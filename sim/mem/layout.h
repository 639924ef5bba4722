// Which node each component is, and which of them an address belongs to.
#pragma once

#include "sim/base/address_map.h"
#include "sim/config/config.h"
#include "sim/mem/cache.h"
#include "sim/mem/messages.h"

// SMs are the first nodes, then come the slices, the channels, their last-level caches, the two
// directions of the link to the host, the MMU, the dispatcher and the copy engines.
typedef struct {
    uint32_t sms, slices, channels;
    uint32_t partitions;       // SM and slice i are in partition i % partitions
    uint32_t interleave_lines; // that go to one channel together
    unsigned home_bits;        // 2 to this many lines have one home together
    uint32_t llcs;             // one for each channel, or none
    bool spreads;              // neighbours get homes that are not each other's opposites
    uint64_t salt;             // for `deal`
    Divisor by_slices, by_channels, by_partitions, by_interleave, by_slices_in_partition;
} Layout;

static inline Layout layout_of(const Config *config) {
    Layout layout = {.sms = (uint32_t)config->sm_count,
                     .slices = (uint32_t)config->l2_slices,
                     .channels = (uint32_t)config->dram_channels,
                     .partitions = (uint32_t)min_u64(config->l2_partitions, config->l2_slices),
                     .interleave_lines = (uint32_t)(config->dram_interleave / LINE_BYTES),
                     .home_bits = lowest_bit(config->l2_interleave / LINE_BYTES),
                     .salt = salt_of(config->seed),
                     .llcs = config->llc_size ? (uint32_t)config->dram_channels : 0};
    layout.spreads =
        layout.partitions > 1 && layout.slices % layout.partitions == 0 && !config->l2_private;
    layout.by_slices_in_partition = divisor_of(layout.slices / layout.partitions);
    layout.by_slices = divisor_of(layout.slices);
    layout.by_channels = divisor_of(layout.channels);
    layout.by_partitions = divisor_of(layout.partitions);
    layout.by_interleave = divisor_of(layout.interleave_lines);
    return layout;
}

static inline NodeId slice_node(const Layout *layout, uint32_t slice) {
    return (NodeId)(layout->sms + slice);
}

static inline NodeId channel_node(const Layout *layout, uint32_t channel) {
    return (NodeId)(layout->sms + layout->slices + channel);
}

static inline NodeId llc_node(const Layout *layout, uint32_t channel) {
    return channel_node(layout, layout->channels + channel);
}

enum { FROM_HOST, TO_HOST, HOST_DIRECTIONS };

static inline NodeId host_node(const Layout *layout, uint32_t direction) {
    return llc_node(layout, layout->llcs + direction);
}

static inline NodeId mmu_node(const Layout *layout) {
    return host_node(layout, HOST_DIRECTIONS);
}

static inline NodeId dispatcher_node(const Layout *layout) {
    return (NodeId)(mmu_node(layout) + 1);
}

static inline NodeId copy_engine_node(const Layout *layout, uint32_t engine) {
    return (NodeId)(dispatcher_node(layout) + 1 + engine);
}

// Past the MMU, some high bits of a line stand for its physical address. They are 0 for a page that
// is interleaved, 1 plus its partition, or HOST_TAG.
enum { HOME_TAG_SHIFT = 49, HOST_TAG = 15 };

static inline uint32_t home_tag(uint64_t line) {
    return line >> HOME_TAG_SHIFT & HOST_TAG;
}

static inline uint64_t with_home_tag(uint64_t line, uint32_t tag) {
    return (line & ~((uint64_t)HOST_TAG << HOME_TAG_SHIFT)) | (uint64_t)tag << HOME_TAG_SHIFT;
}

static inline bool is_across_link(const Config *config, uint64_t line) {
    return (is_pinned_address(line * LINE_BYTES) || home_tag(line) == HOST_TAG) &&
           config->host_link_latency;
}

// Of `count` slices or channels, the one in `partition` that is opposite to `place`.
static inline uint32_t opposite_in(const Layout *layout, uint32_t place, uint32_t partition,
                                   uint32_t count) {
    uint32_t opposite = place - divide(place, layout->by_partitions).remainder + partition;
    return opposite < count                 ? opposite
           : opposite >= layout->partitions ? opposite - layout->partitions
                                            : place;
}

static inline bool is_in_one_partition(const Layout *layout, uint64_t line) {
    return home_tag(line) - 1 < layout->partitions;
}

static inline Dealt home_of(const Layout *layout, uint64_t line) {
    Dealt home = deal(line >> layout->home_bits, layout->by_slices, layout->salt);
    if (layout->spreads) {
        Divided at = divide(home.place, layout->by_slices_in_partition);
        home.place = at.remainder * layout->partitions +
                     divide(at.quotient + at.remainder, layout->by_partitions).remainder;
    }
    if (is_in_one_partition(layout, line)) {
        home.round =
            home.round * layout->partitions + divide(home.place, layout->by_partitions).remainder;
        home.place = opposite_in(layout, home.place, home_tag(line) - 1, layout->slices);
    }
    home.round = home.round << layout->home_bits | (line & low_bits(layout->home_bits));
    return home;
}

// The slice of `partition` that serves the lines of slice `home`: that slice, or its opposite.
static inline uint32_t slice_in_partition(const Layout *layout, uint32_t home, uint32_t partition) {
    return opposite_in(layout, home, partition, layout->slices);
}

// Lines that a page's home brings together from several channels get rows of their own.
static inline Dealt channel_of(const Layout *layout, uint64_t line) {
    Dealt channel =
        deal(divide(line, layout->by_interleave).quotient, layout->by_channels, layout->salt);
    if (is_in_one_partition(layout, line)) {
        channel.round += (uint64_t)divide(channel.place, layout->by_partitions).remainder << 36;
        channel.place = opposite_in(layout, channel.place, home_tag(line) - 1, layout->channels);
    }
    return channel;
}

// The slice that an SM sends its requests for a line to.
static inline NodeId node_for_request(const Layout *layout, uint64_t line, uint32_t partition) {
    return slice_node(layout, slice_in_partition(layout, home_of(layout, line).place, partition));
}

// The node behind the L2 that serves a line of the GPU's own memory.
static inline NodeId node_behind_l2(const Layout *layout, uint64_t line) {
    uint32_t channel = channel_of(layout, line).place;
    return layout->llcs ? llc_node(layout, channel) : channel_node(layout, channel);
}
