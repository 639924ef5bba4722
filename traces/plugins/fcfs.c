// First come, first served: the DRAM scheduler that Rixner et al. (ISCA 2000) compare theirs with.
// It never lets a request for an open row pass an older one.
#include <lanesim_plugin.h>

static uint32_t pick_request(const LanesimNode *node, const LanesimDramQueue *queue) {
    (void)node, (void)queue;
    return 0;
}

static const LanesimPolicy fcfs = {
    .name = "fcfs", .kind = LANESIM_DRAM, .pick_request = pick_request};

LANESIM_PLUGIN(1, &fcfs);
