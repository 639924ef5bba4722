#include "sim/engine/network.h"
#include "sim/mem/cache.h"
#include "tests/support/test.h"

enum { LRU, FIFO, RANDOM };

typedef struct {
    Config config;
    HookHost host;
} Owners;

static void start_one_set(Cache *cache, Owners *owners, uint32_t ways, uint64_t policy) {
    owners->config = (Config){.l2_replacement = policy};
    hook_host_init(&owners->host, &owners->config, 1);
    cache_init(cache, hooks_for(&owners->host, 0,
                                (LanesimNode){.unit = LANESIM_LLC, .sets = 1, .ways = ways}));
}

// Fills one set with lines 1 to `ways`, uses line 1 again, and sees which line goes next.
static uint64_t first_victim(uint64_t policy, uint32_t ways) {
    Cache cache;
    CacheLine evicted;
    Owners owners;
    start_one_set(&cache, &owners, ways, policy);
    for (uint64_t line = 1; line <= ways; line++)
        cache_insert(&cache, 0, line, &evicted);
    CHECK(cache_find(&cache, 0, 1));
    cache_insert(&cache, 0, 100, &evicted);
    CHECK(!cache_find(&cache, 0, evicted.line));
    cache_empty(&cache);
    CHECK(!cache_find(&cache, 0, 100));
    cache_free(&cache);
    hook_host_free(&owners.host);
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
        Owners owners;
        start_one_set(&cache, &owners, ways, LRU);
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
        hook_host_free(&owners.host);
    }
}

static bool is_in_order(const Message *a, const Message *b) {
    return a->time != b->time       ? a->time < b->time
           : a->sender != b->sender ? a->sender < b->sender
                                    : a->token < b->token;
}

// In bursts of any size, with some of the earlier mail still unread.
TEST(a_mailbox_orders_by_time_then_sender_then_sending) {
    Network network;
    network_init(&network, 5);
    Mailbox *mailbox = &network.inboxes[0].boxes[BOX_REPLIES];
    MessageList spare = {0};
    uint64_t seed = 1;
    uint32_t sent = 0;
    uint32_t taken = 0;
    Message last = {0};
    for (int burst = 0; burst < 200; burst++) {
        uint32_t spread = 1U << random_below(&seed, 20);
        for (uint32_t left = random_below(&seed, 100); left; left--)
            network_send(
                &network, (NodeId)(1 + random_below(&seed, 4)), 0, BOX_REPLIES,
                &(Message){.time = last.time + 1 + random_below(&seed, spread), .token = sent++});
        network_sort_mail(&network, 0, &spare);
        for (uint32_t left = burst == 199 ? sent - taken : (sent - taken) / 2; left;
             left--, taken++) {
            Message message = mailbox_take(mailbox);
            CHECK(is_in_order(&last, &message));
            last = message;
        }
    }
    CHECK(mailbox_next(mailbox) == NEVER && network.due[0] != NEVER);
    free(spare.items);
    network_free(&network);
}
