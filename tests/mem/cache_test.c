#include "sim/mem/cache.h"
#include "sim/mem/network.h"
#include "tests/support/test.h"

enum { LRU, FIFO, RANDOM };

// Fills one set with lines 1 to `ways`, uses line 1 again, and sees which line goes next.
static uint64_t first_victim(uint64_t policy, uint32_t ways) {
    Cache cache;
    CacheLine evicted;
    cache_init(&cache, 1, ways, policy);
    for (uint64_t line = 1; line <= ways; line++)
        cache_insert(&cache, 0, line, &evicted);
    CHECK(cache_find(&cache, 0, 1));
    cache_insert(&cache, 0, 100, &evicted);
    CHECK(!cache_find(&cache, 0, evicted.line));
    cache_empty(&cache);
    CHECK(!cache_find(&cache, 0, 100));
    cache_free(&cache);
    return evicted.line;
}

TEST(policies_choose_their_victims) {
    for (uint32_t ways = 2; ways <= MAX_WAYS; ways++) {
        CHECK_EQUAL(first_victim(LRU, ways), 2);
        CHECK_EQUAL(first_victim(FIFO, ways), 1);
        CHECK(first_victim(RANDOM, ways) - 1 < ways);
    }
}

TEST(lru_agrees_with_a_plain_list) {
    uint64_t seed = 1;
    for (uint32_t ways = 1; ways <= MAX_WAYS; ways++) {
        Cache cache;
        CacheLine evicted;
        uint64_t recent[MAX_WAYS + 1] = {0};
        cache_init(&cache, 1, ways, LRU);
        for (int step = 0; step < 2000; step++) {
            uint64_t line = 1 + random_below(&seed, 2 * ways);
            uint32_t position = 0;
            while (position < ways && recent[position] != line)
                position++;
            bool hit = cache_find(&cache, 0, line) != NULL;
            CHECK_EQUAL(hit, position < ways);
            if (!hit)
                cache_insert(&cache, 0, line, &evicted);
            memmove(recent + 1, recent, position * sizeof *recent);
            recent[0] = line;
        }
        cache_free(&cache);
    }
}

TEST(a_mailbox_orders_by_time_then_sender_then_sending) {
    static const struct {
        Tick time;
        NodeId sender;
        uint32_t rank;
    } sent[] = {{9, 0, 4}, {5, 2, 2}, {5, 1, 1}, {5, 2, 3}, {1, 2, 0}};
    Network network;
    network_init(&network, 3);
    for (size_t i = 0; i < COUNT_OF(sent); i++)
        network_send(&network, sent[i].sender, 0, BOX_REPLIES,
                     &(Message){.time = sent[i].time, .token = sent[i].rank});
    CHECK_EQUAL(network.due[0], 1);
    for (uint32_t rank = 0; rank < COUNT_OF(sent); rank++)
        CHECK_EQUAL(mailbox_take(&network.nodes[0].boxes[BOX_REPLIES]).token, rank);
    network_free(&network);
}
