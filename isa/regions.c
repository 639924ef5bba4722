#include "isa/regions.h"

#include <string.h>

static void remove_region(Regions *regions, uint32_t index) {
    OpenRegion *region = &regions->items[index];
    memmove(region, region + 1, (--regions->count - index) * sizeof *region);
    regions->items[regions->count] = (OpenRegion){0};
}

static void remove_lanes(Regions *regions, uint32_t index, uint32_t lanes) {
    regions->items[index].arrived &= ~lanes;
    if (!(regions->items[index].lanes &= ~lanes))
        remove_region(regions, index);
}

// Each lane finds the newest region of that name that it is in.
static void reach_end(Regions *regions, Flow flow, uint32_t lanes) {
    for (uint32_t index = regions->count; lanes && index-- > 0;) {
        OpenRegion *region = &regions->items[index];
        uint32_t members = names_region(flow.region, region->name) ? region->lanes & lanes : 0;
        lanes &= ~members;
        region->arrived |= members;
        remove_lanes(regions, index,
                     flow.kind == FLOW_BREAK      ? members
                     : flow.region >= REGION_SYNC ? lanes
                                                  : 0);
    }
}

void regions_follow(Regions *regions, Flow flow, LaneMask enabled) {
    if (flow.kind == FLOW_EXIT) {
        for (uint32_t index = regions->count; index-- > 0;)
            remove_lanes(regions, index, (uint32_t)enabled);
    } else if (opens_region(flow) && enabled) {
        if (regions->count == MOST_REGIONS)
            remove_region(regions, 0);
        regions->items[regions->count++] = (OpenRegion){flow.region, (uint32_t)enabled, 0};
    } else if (flow.region != REGION_NONE) {
        reach_end(regions, flow, (uint32_t)enabled);
    }
}

void regions_release(Regions *regions, uint32_t index) {
    remove_lanes(regions, index, regions->items[index].arrived);
}
