// Evicts any line, by a sequence that the seed fixes. The state counts the set's fills.
#include "sim/plugin/built_in.h"

#include "sim/base/bits.h"

static void count_fill(const LanesimNode *node, void *set, uint32_t way,
                       const LanesimRequest *request) {
    (void)node, (void)way, (void)request;
    ++*(uint64_t *)set;
}

static uint32_t any_way(const LanesimNode *node, void *set, const LanesimRequest *request) {
    (void)request;
    return hash_below(scramble(*(const uint64_t *)set + salt_of(node->seed)), node->ways);
}

const LanesimPolicy random_replacement = {
    .name = "random",
    .kind = LANESIM_REPLACEMENT,
    .set_bytes = sizeof(uint64_t),
    .insert = count_fill,
    .victim = any_way,
};
