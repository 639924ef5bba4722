// A policy for pages. A managed one stays on the host until the GPU has asked for it often, and
// each goes to the partition that asks for it then.
//
//     lanesim run TRACE --plugin FILE.c --set mine.threshold=64
//
// lanesim_plugin.h says what each hook is told.
#include <lanesim_plugin.h>

enum { THRESHOLD, SPREAD }; // parameters
enum { PLACED };            // counters

static uint32_t home(const LanesimNode *node, const LanesimPage *page,
                     const LanesimRequest *request) {
    (void)request;
    if (page->may_stay && page->remote_accesses < node->parameters[THRESHOLD])
        return LANESIM_ON_HOST;
    node->counters[PLACED]++;
    return node->parameters[SPREAD] ? LANESIM_INTERLEAVED : page->near;
}

// Of the pages that have gone unused longest, one that need not be written back.
static uint32_t pick_page(const LanesimNode *node, const LanesimPage *candidates, uint32_t count) {
    (void)node;
    for (uint32_t i = 0; i < count; i++) {
        if (candidates[i].is_read_mostly)
            return i;
    }
    return 0;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_PAGES,
    .parameters = {[THRESHOLD] = {"threshold", 0, 0, 1000000,
                                  "Requests over the link before a page migrates"},
                   [SPREAD] = {"spread", 0, 0, 1, "Whether a page is dealt over all partitions"}},
    .counters = {[PLACED] = "placed"},
    .home = home,
    .pick_page = pick_page,
};

LANESIM_PLUGIN(1, &policy);
