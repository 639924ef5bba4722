// The L2 and DRAM of tests/data/plain.cfg, with the test standing in for the SMs.
#include "sim/mem/memory_system.h"
#include "tests/support/kernel.h"

typedef struct {
    Config config;
    HookHost hooks;
    Network network;
    Account account;
    Node **nodes;
    MemorySystem memory;
    Layout layout;
} Bench;

enum { SECTOR_0 = 0xff, WHOLE_LINE = -1 };

static void start(Bench *bench, const char *settings) {
    *bench = (Bench){0};
    load_test_gpu(&bench->config, NULL, formatted("sm.count=2 %s", settings), NULL);
    bench->layout = layout_of(&bench->config);
    network_init(&bench->network, dispatcher_node(&bench->layout));
    bench->nodes = keep(NEW_ARRAY(Node *, bench->network.node_count));
    hook_host_init(&bench->hooks, &bench->config, bench->network.node_count);
    memory_init(&bench->memory, &bench->hooks, bench->nodes);
    for (size_t id = slice_node(&bench->layout, 0); id < bench->network.node_count; id++) {
        bench->nodes[id]->network = &bench->network;
        bench->nodes[id]->accounts = &bench->account;
    }
}

static void stop(Bench *bench) {
    for (size_t id = slice_node(&bench->layout, 0); id < bench->network.node_count; id++)
        CHECK(node_at_rest(bench->nodes[id], EVERY_OWNER));
    memory_free(&bench->memory);
    hook_host_free(&bench->hooks);
    network_free(&bench->network);
    config_free(&bench->config);
}

static void post(Bench *bench, NodeId sm, NodeId to, MessageKind kind, uint64_t line, int words,
                 Cycle when) {
    Message message = {.time = ticks_of(when),
                       .line = line,
                       .words = (WordMask)words,
                       .requester = sm,
                       .kind = (uint8_t)kind};
    network_send(&bench->network, sm, to, BOX_REQUESTS, &message);
}

static void to_l2(Bench *bench, NodeId sm, MessageKind kind, uint64_t line, int words, Cycle when) {
    uint32_t slice = slice_in_partition(&bench->layout, home_of(&bench->layout, line).place,
                                        sm % bench->layout.partitions);
    post(bench, sm, slice_node(&bench->layout, slice), kind, line, words, when);
}

static void to_dram(Bench *bench, MessageKind kind, uint64_t line, Cycle when) {
    post(bench, 0, channel_node(&bench->layout, 0), kind, line, WHOLE_LINE, when);
}

// Runs until all is quiet, and returns when the SM's next reply arrives.
static Cycle next_reply(Bench *bench, NodeId sm) {
    MessageList spare = {0};
    for (;;) {
        NodeId first = slice_node(&bench->layout, 0);
        for (NodeId node = first; node < dispatcher_node(&bench->layout); node++)
            first = bench->network.due[node] < bench->network.due[first] ? node : first;
        if (bench->network.due[first] == NEVER)
            break;
        network_sort_mail(&bench->network, first, &spare);
        bench->network.due[first] =
            bench->nodes[first]->ops->run(bench->nodes[first], bench->network.due[first] + 1);
    }
    network_sort_mail(&bench->network, sm, &spare);
    free(spare.items);
    Mailbox *replies = &bench->network.inboxes[sm].boxes[BOX_REPLIES];
    REQUIRE(mailbox_next(replies) != NEVER);
    return cycle_at(mailbox_take(replies).time);
}

// A DRAM reply comes 50 after its transfer ends. A row is 8 lines; a line takes 4 cycles.

TEST(dram_opens_a_row_once_and_streams_from_it) {
    Bench bench;
    start(&bench, "");
    to_dram(&bench, MESSAGE_READ, 0, 0);
    to_dram(&bench, MESSAGE_READ, 1, 0);
    to_dram(&bench, MESSAGE_READ, 2, 1000);
    CHECK_EQUAL(next_reply(&bench, 0), 15 + 4 + 50);
    CHECK_EQUAL(next_reply(&bench, 0), 15 + 8 + 50);
    CHECK_EQUAL(next_reply(&bench, 0), 1000 + 4 + 50);
    CHECK_EQUAL(bench.account.counters.dram_row_hits, 2);
    stop(&bench);
}

// `step` lines apart, and so many at once that the queue is never empty.
static double cycles_for_a_line(uint64_t step, const char *gap) {
    enum { LINES = 512 };
    Bench bench;
    start(&bench, formatted("dram.banks=64 dram.queue=64 dram.row_gap=%s", gap));
    for (uint64_t i = 0; i < LINES; i++)
        to_dram(&bench, MESSAGE_READ, i * step, 0);
    Cycle last = 0;
    for (uint64_t i = 0; i < LINES; i++)
        last = next_reply(&bench, 0);
    stop(&bench);
    return (double)(last - 15 - 50) / LINES;
}

TEST(a_row_leaves_a_gap_on_the_bus_unless_all_of_it_is_read) {
    CHECK_NEAR(cycles_for_a_line(1, "8ns"), 4, 0.05);
    CHECK_NEAR(cycles_for_a_line(8, "0ns"), 4, 0.05);
    CHECK_NEAR(cycles_for_a_line(8, "8ns"), 4 + 8 * 7 / 8.0, 0.05);
}

TEST(another_row_of_a_bank_waits_for_precharge_and_the_row_cycle) {
    Bench bench;
    start(&bench, "dram.banks=1");
    to_dram(&bench, MESSAGE_READ, 0, 0);
    to_dram(&bench, MESSAGE_READ, 8, 0);
    to_dram(&bench, MESSAGE_READ, 16, 1000);
    next_reply(&bench, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 40 + 15 + 4 + 50);
    CHECK_EQUAL(next_reply(&bench, 0), 1000 + 10 + 15 + 4 + 50);
    stop(&bench);
}

TEST(banks_open_their_rows_at_the_same_time) {
    Bench bench;
    start(&bench, "");
    to_dram(&bench, MESSAGE_READ, 0, 0);
    to_dram(&bench, MESSAGE_READ, 8, 0);
    next_reply(&bench, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 15 + 8 + 50);
    stop(&bench);
}

TEST(a_row_hit_overtakes_an_older_conflict_if_the_queue_holds_both) {
    for (int depth = 1; depth <= 2; depth++) {
        Bench bench;
        start(&bench, formatted("dram.banks=1 dram.queue=%d", depth));
        to_dram(&bench, MESSAGE_READ, 0, 0);
        to_dram(&bench, MESSAGE_READ, 8, 1);
        to_dram(&bench, MESSAGE_READ, 1, 2);
        next_reply(&bench, 0);
        CHECK_EQUAL(next_reply(&bench, 0), depth == 2 ? 15 + 8 + 50 : 40 + 15 + 4 + 50);
        CHECK_EQUAL(bench.account.counters.dram_row_hits, depth == 2);
        stop(&bench);
    }
}

TEST(the_bus_is_idle_while_it_turns_round) {
    Bench bench;
    start(&bench, "");
    to_dram(&bench, MESSAGE_READ, 0, 0);
    to_dram(&bench, MESSAGE_WRITE, 1, 0);
    to_dram(&bench, MESSAGE_READ, 2, 0);
    next_reply(&bench, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 15 + 8 + 50); // the second read goes first
    CHECK_EQUAL(next_reply(&bench, 0), 15 + 8 + 8 + 4 + 50);
    stop(&bench);
}

TEST(a_refresh_closes_a_bank_and_holds_it) {
    Bench bench;
    start(&bench, "dram.banks=1 dram.refresh_interval=1000ns dram.refresh_time=200ns");
    to_dram(&bench, MESSAGE_READ, 0, 0);
    to_dram(&bench, MESSAGE_READ, 1, 7050);
    next_reply(&bench, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 7200 + 15 + 4 + 50);
    stop(&bench);
}

TEST(all_banks_can_be_refreshed_at_once) {
    for (uint64_t row = 0; row < 4; row++) {
        Bench bench;
        start(&bench,
              "dram.refresh_together=true dram.refresh_interval=1000ns dram.refresh_time=200ns");
        to_dram(&bench, MESSAGE_READ, 8 * row, 7050);
        CHECK_EQUAL(next_reply(&bench, 0), 7200 + 15 + 4 + 50);
        stop(&bench);
    }
}

TEST(buffered_writes_are_acknowledged_at_once_and_done_in_batches) {
    Bench bench;
    start(&bench, "dram.write_batch=4");
    // Channels start with batches of different sizes, so that they do not all turn together.
    uint64_t line = 0;
    for (; line < 4 && !bench.account.counters.dram_requests; line++) {
        to_dram(&bench, MESSAGE_WRITE, line, 1000 * line);
        CHECK_EQUAL(next_reply(&bench, 0), 1000 * line + 50);
    }
    CHECK_EQUAL(bench.account.counters.dram_requests, line);
    for (uint64_t more = 1; more <= 4; more++) {
        to_dram(&bench, MESSAGE_WRITE, line + more, 1000 * (line + more));
        next_reply(&bench, 0);
        CHECK_EQUAL(bench.account.counters.dram_requests, more < 4 ? line : line + 4);
    }
    stop(&bench);
}

TEST(check_bits_among_the_data_lengthen_a_transfer) {
    Bench bench;
    start(&bench, "dram.ecc_percent=25");
    to_dram(&bench, MESSAGE_READ, 0, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 15 + 5 + 50);
    stop(&bench);
}

// An L2 reply reaches the SM 40 + 50 after the slice has the data; DRAM adds 100 + 15 + sectors.

TEST(a_slice_serves_one_sector_a_cycle) {
    Bench bench;
    start(&bench, "");
    memory_write_range(&bench.memory, 0, 128, true);
    to_l2(&bench, 0, MESSAGE_READ, 0, WHOLE_LINE, 0);
    to_l2(&bench, 1, MESSAGE_READ, 0, WHOLE_LINE, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 90);
    CHECK_EQUAL(next_reply(&bench, 1), 4 + 90);
    stop(&bench);
}

TEST(reads_of_one_line_share_an_answer_until_it_is_written) {
    for (int written = 0; written < 2; written++) {
        Bench bench;
        start(&bench, "l2.coalescer_entries=4");
        memory_write_range(&bench.memory, 0, 128, true);
        to_l2(&bench, 0, MESSAGE_READ, 0, WHOLE_LINE, 0);
        if (written)
            to_l2(&bench, 0, MESSAGE_WRITE, 0, SECTOR_0, 0);
        to_l2(&bench, 1, MESSAGE_READ, 0, WHOLE_LINE, 0);
        to_l2(&bench, 1, MESSAGE_READ, 0, WHOLE_LINE, 0);
        CHECK_EQUAL(next_reply(&bench, 1), 4 + written + 90);
        CHECK_EQUAL(next_reply(&bench, 1), (written ? 4 + 1 + 4 : 4) + 90);
        stop(&bench);
    }
}

TEST(sms_share_a_miss_and_a_miss_fetches_its_neighbours) {
    Bench bench;
    start(&bench, "l2.fetch_size=64");
    to_l2(&bench, 0, MESSAGE_READ, 0, SECTOR_0, 0);
    to_l2(&bench, 1, MESSAGE_READ, 0, SECTOR_0 << 8, 10);
    CHECK_EQUAL(next_reply(&bench, 0), 115 + 2 + 90);
    CHECK_EQUAL(next_reply(&bench, 1), 115 + 2 + 90);
    CHECK_EQUAL(bench.account.counters.dram_sectors_read, 2);
    CHECK_EQUAL(bench.account.counters.l2_misses[ACCESS_LOAD], 1);
    stop(&bench);
}

TEST(a_slice_with_no_room_for_a_miss_stands_still) {
    Bench bench;
    start(&bench, "l2.slices=1 l2.max_misses=1");
    to_l2(&bench, 0, MESSAGE_READ, 0, SECTOR_0, 0);
    to_l2(&bench, 0, MESSAGE_READ, 1, SECTOR_0, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 116 + 90);
    CHECK_EQUAL(next_reply(&bench, 0), 116 + 101 + 90);
    stop(&bench);
}

TEST(a_far_line_costs_two_hops_until_it_has_a_near_copy) {
    Bench bench;
    start(&bench, "l2.partitions=2");
    NodeId near = home_of(&bench.layout, 0).place % 2;
    NodeId far = !near;
    memory_write_range(&bench.memory, 0, 128, true);
    to_l2(&bench, near, MESSAGE_READ, 0, SECTOR_0, 0);
    to_l2(&bench, far, MESSAGE_READ, 0, SECTOR_0, 0);
    to_l2(&bench, far, MESSAGE_READ, 0, SECTOR_0, 1000);
    CHECK_EQUAL(next_reply(&bench, near), 90);
    CHECK_EQUAL(next_reply(&bench, far), 2 * 45 + 90);
    CHECK_EQUAL(next_reply(&bench, far), 1000 + 90);

    // A write at home takes the copy away; a far write goes home for its acknowledgement.
    to_l2(&bench, near, MESSAGE_WRITE, 0, SECTOR_0, 2000);
    to_l2(&bench, far, MESSAGE_READ, 0, SECTOR_0, 3000);
    to_l2(&bench, far, MESSAGE_WRITE, 0, SECTOR_0, 4000);
    CHECK_EQUAL(next_reply(&bench, far), 3000 + 2 * 45 + 90);
    CHECK_EQUAL(next_reply(&bench, far), 4000 + 2 * 45 + 90);
    CHECK_EQUAL(bench.account.counters.dram_sectors_read, 0);
    stop(&bench);
}

TEST(private_partitions_each_read_memory_and_see_a_write_once_it_is_released) {
    Bench bench;
    start(&bench, "l2.partitions=2 l2.private=true");
    for (NodeId sm = 0; sm < 2; sm++) {
        to_l2(&bench, sm, MESSAGE_READ, 0, SECTOR_0, 1000 * (Cycle)sm);
        CHECK_EQUAL(next_reply(&bench, sm), sm ? 1000 + 101 + 90 : 116 + 90);
    }
    for (NodeId sm = 0; sm < 2; sm++) {
        to_l2(&bench, sm, sm ? MESSAGE_READ : MESSAGE_WRITE, 0, SECTOR_0, 2000 + 1000 * (Cycle)sm);
        CHECK_EQUAL(next_reply(&bench, sm), 2000 + 1000 * (Cycle)sm + 90);
    }
    memory_release(&bench.memory, 0, ticks_of(4000));
    to_l2(&bench, 0, MESSAGE_READ, 0, SECTOR_0, 5000);
    to_l2(&bench, 1, MESSAGE_READ, 0, SECTOR_0, 5000);
    CHECK_EQUAL(next_reply(&bench, 0), 5000 + 90);
    CHECK_EQUAL(next_reply(&bench, 1), 5000 + 101 + 90);
    CHECK_EQUAL(bench.account.counters.dram_sectors_written, 1);
    CHECK_EQUAL(bench.account.counters.l2_far_sectors, 0);
    stop(&bench);
}

TEST(an_atomic_goes_to_one_home_even_if_partitions_are_private) {
    Bench bench;
    start(&bench, "l2.partitions=2 l2.private=true");
    NodeId far = !(home_of(&bench.layout, 0).place % 2);
    to_l2(&bench, !far, MESSAGE_READ, 0, SECTOR_0, 0);
    to_l2(&bench, far, MESSAGE_ATOMIC, 0, SECTOR_0, 1000);
    CHECK_EQUAL(next_reply(&bench, far), 1000 + 2 * 45 + 90);
    stop(&bench);
}

// The last-level cache is 60 from L2, there and back, and moves a sector a cycle.
#define WITH_LLC "l2.partitions=2 l2.private=true llc.latency=60ns llc.bandwidth=32GB/s "

TEST(the_last_level_cache_serves_all_partitions_at_its_own_rate) {
    Bench bench;
    start(&bench, WITH_LLC "llc.size=1MiB");
    to_l2(&bench, 0, MESSAGE_READ, 0, WHOLE_LINE, 0);
    CHECK_EQUAL(next_reply(&bench, 0), 60 + 4 + 115 + 4 + 90);
    to_l2(&bench, 1, MESSAGE_READ, 0, WHOLE_LINE, 1000);
    CHECK_EQUAL(next_reply(&bench, 1), 1000 + 60 + 4 + 90);
    memory_write_range(&bench.memory, 128, 128,
                       true); // a copy leaves its data here, and not in an L2
    to_l2(&bench, 0, MESSAGE_READ, 1, WHOLE_LINE, 2000);
    to_l2(&bench, 1, MESSAGE_READ, 1, WHOLE_LINE, 2000);
    CHECK_EQUAL(next_reply(&bench, 0), 2000 + 60 + 4 + 90);
    CHECK_EQUAL(next_reply(&bench, 1), 2000 + 60 + 8 + 90);
    CHECK_EQUAL(bench.account.counters.dram_sectors_read, 4);
    stop(&bench);
}

TEST(the_last_level_cache_keeps_what_is_written_until_it_is_evicted) {
    Bench bench;
    start(&bench, WITH_LLC "llc.ways=1 llc.size=128B");
    for (uint64_t line = 0; line < 2; line++) {
        to_l2(&bench, 0, MESSAGE_WRITE, line, WHOLE_LINE, 2000 * line);
        next_reply(&bench, 0);
        memory_release(&bench.memory, 0, ticks_of(2000 * line + 500));
        to_l2(&bench, 1, MESSAGE_READ, line, WHOLE_LINE, 2000 * line + 1000);
        CHECK_EQUAL(next_reply(&bench, 1), 2000 * line + 1000 + 60 + 4 + 90);
        CHECK_EQUAL(bench.account.counters.dram_sectors_written, 4 * line);
    }
    CHECK_EQUAL(bench.account.counters.dram_sectors_read, 0);
    stop(&bench);
}

TEST(dirty_sectors_are_written_back_and_partial_ones_read_first) {
    Bench bench;
    start(&bench, "l2.slices=1 l2.ways=1 l2.size=128B");
    to_l2(&bench, 0, MESSAGE_WRITE, 0, 0x0f, 0);
    to_l2(&bench, 0, MESSAGE_WRITE, 0, 0xf0 | 0x100, 10); // completes sector 0, and starts sector 1
    next_reply(&bench, 0);
    CHECK_EQUAL(bench.account.counters.dram_requests, 0);
    to_l2(&bench, 0, MESSAGE_WRITE, 1, SECTOR_0, 1000);
    next_reply(&bench, 0);
    CHECK_EQUAL(bench.account.counters.dram_sectors_written, 2);
    CHECK_EQUAL(bench.account.counters.dram_sectors_read, 1);
    stop(&bench);
}

TEST(a_set_with_too_many_dirty_lines_writes_the_oldest_back_and_keeps_it) {
    Bench bench;
    start(&bench, "l2.slices=1 l2.ways=4 l2.size=512B l2.dirty_ways=2");
    to_l2(&bench, 0, MESSAGE_WRITE, 0, WHOLE_LINE, 0);
    to_l2(&bench, 0, MESSAGE_WRITE, 1, SECTOR_0, 10);
    next_reply(&bench, 0);
    CHECK_EQUAL(bench.account.counters.dram_sectors_written, 0);
    to_l2(&bench, 0, MESSAGE_WRITE, 2, SECTOR_0, 1000);
    to_l2(&bench, 0, MESSAGE_READ, 0, WHOLE_LINE, 2000);
    next_reply(&bench, 0);
    CHECK_EQUAL(bench.account.counters.dram_sectors_written, 4);
    CHECK_EQUAL(bench.account.counters.dram_sectors_read, 0);
    stop(&bench);
}

TEST(a_slice_can_take_writes_more_slowly_than_reads) {
    Bench bench;
    start(&bench, "l2.slices=1 l2.write_bytes=16");
    to_l2(&bench, 0, MESSAGE_WRITE, 0, WHOLE_LINE, 0);
    to_l2(&bench, 0, MESSAGE_WRITE, 1, WHOLE_LINE, 0);
    Cycle first = next_reply(&bench, 0);
    CHECK_EQUAL(next_reply(&bench, 0) - first, 8);
    stop(&bench);
}

TEST(the_lines_of_an_interleave_have_one_home_and_different_places_in_it) {
    Bench bench;
    start(&bench, "l2.interleave=512B");
    for (uint64_t line = 0; line < 64; line++) {
        Dealt home = home_of(&bench.layout, line);
        CHECK_EQUAL(home.place, home_of(&bench.layout, line / 4 * 4).place);
        CHECK_EQUAL(home.round, line / 16 * 4 + line % 4);
    }
    stop(&bench);
}

TEST(a_stream_uses_every_slice_of_a_partition_before_any_twice) {
    Bench bench;
    start(&bench, "l2.slices=16 l2.partitions=2");
    uint64_t homes = 0, near = 0;
    for (uint64_t line = 0; line < 16; line++) {
        uint32_t home = home_of(&bench.layout, line).place;
        homes |= bit(home);
        near |= line < 8 ? bit(slice_in_partition(&bench.layout, home, 0)) : 0;
    }
    CHECK_EQUAL(homes, 0xffff);
    CHECK_EQUAL(near, 0x5555);
    stop(&bench);
}

// Bug table, row 11.
TEST(any_number_of_slices_or_channels_spreads_streams_and_strides_evenly) {
    static const uint32_t counts[] = {3, 5, 40, 80};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        uint32_t count = counts[i];
        const uint64_t strides[] = {1, 2, 64, 4096, count};
        for (size_t s = 0; s < COUNT_OF(strides); s++) {
            unsigned dealt[80] = {0};
            for (uint64_t n = 0; n < UINT64_C(1000) * count; n++)
                dealt[deal(UINT64_C(240) * 1000003 + n * strides[s], divisor_of(count), 0).place]++;
            for (uint32_t place = 0; place < count; place++)
                CHECK_NEAR(dealt[place], 1000, strides[s] == 1 ? 0 : 150);
        }
        Outcome outcome =
            SIMULATE(.warps = {"1 R2 LDG.E 1 R4 4 1 0x0 128"},
                     .settings =
                         formatted("l2.size=50MiB l2.partitions=2 l2.slices=%u dram.channels=%u",
                                   count, count));
        CHECK_EQUAL(outcome.counters.dram_sectors_read, 32);
    }
}
