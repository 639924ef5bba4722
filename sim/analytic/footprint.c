#include "sim/analytic/footprint.h"

#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"

typedef struct {
    Range range;
    uint32_t index;
} Placed;

static int by_first(const void *a, const void *b) {
    const Placed *first = a;
    const Placed *second = b;
    if (first->range.first != second->range.first)
        return first->range.first < second->range.first ? -1 : 1;
    return (first->index > second->index) - (first->index < second->index);
}

static void add_to_region(Region *region, const Accesses *accesses, const Reach *reach) {
    widen_range(&region->range, reach->all);
    widen_range(&region->middle, reach->middle);
    region->occupied += accesses->new_lines * SECTORS_PER_LINE;
    region->read += accesses->fetched_sectors;
    region->written += accesses->written_sectors;
    region->lines += accesses->lines;
    region->scattered_lines += accesses->scattered_lines;
    for (unsigned set = 0; set < AXIS_SETS; set++)
        region->shared_along[set] += reach->shared_along[set];
    region->shared_in_sm += reach->shared_in_sm;
}

static void make_shares(Region *region) {
    double sectors = 0;
    for (unsigned set = 0; set < AXIS_SETS; set++)
        sectors += region->shared_along[set];
    // Local memory has the same addresses in every visit, and is no more shared for that.
    bool is_known = sectors > 0 && region->range.end;
    for (unsigned set = 0; set < AXIS_SETS; set++)
        region->shared_along[set] = is_known ? region->shared_along[set] / sectors : !set;
    region->shared_in_sm = is_known ? region->shared_in_sm / sectors : 0;
}

// The first region is local memory.
static void find_regions(Footprint *footprint) {
    const Survey *survey = footprint->survey;
    Placed *placed = NEW_ARRAY(Placed, survey->access_count + 1);
    for (uint32_t i = 0; i < survey->access_count; i++)
        placed[i] = (Placed){survey->reaches[i].all, i};
    qsort(placed, survey->access_count, sizeof *placed, by_first);
    ARRAY_PUSH(&footprint->regions, (Region){0});
    for (const Placed *next = placed; next < placed + survey->access_count; next++) {
        if (next->range.end &&
            next->range.first >= footprint->regions.items[footprint->regions.count - 1].range.end)
            ARRAY_PUSH(&footprint->regions, (Region){0});
        uint32_t index = next->range.end ? (uint32_t)footprint->regions.count - 1 : 0;
        footprint->region_of[next->index] = index;
        add_to_region(&footprint->regions.items[index], &survey->accesses[next->index],
                      &survey->reaches[next->index]);
    }
    free(placed);
    ARRAY_FOR_EACH(Region, region, &footprint->regions)
        make_shares(region);
}

void footprint_build(Footprint *footprint, const Survey *survey, uint64_t resident) {
    *footprint = (Footprint){.survey = survey,
                             .resident = (double)max_u64(min_u64(resident, survey->clusters), 1),
                             .region_of = NEW_ARRAY(uint32_t, survey->access_count + 1)};
    find_regions(footprint);
    for (size_t i = 0; i < survey->access_count; i++) {
        footprint->new_lines += survey->accesses[i].new_lines;
        for (unsigned class = 0; class < REUSE_CLASSES; class ++) {
            footprint->reused_lines[class] += survey->accesses[i].reused_lines[class];
            footprint->reuse_time[class] += survey->accesses[i].reuse_times[class];
        }
    }
    for (unsigned class = 0; class < REUSE_CLASSES; class ++)
        footprint->reuse_time[class] =
            share_of(footprint->reuse_time[class], footprint->reused_lines[class]);
}

void footprint_free(Footprint *footprint) {
    free(footprint->regions.items);
    free(footprint->region_of);
}

static double sectors_in(Range range) {
    return (double)(range.end - range.first) * SECTORS_PER_LINE;
}

bool is_random(const Region *region) {
    return 2 * region->scattered_lines > region->lines &&
           2 * sectors_in(region->middle) > sectors_in(region->range);
}

// What a cluster shares with its neighbour along an axis, a row of clusters has once.
static double after_sharing(const Survey *survey, const Region *region, double clusters) {
    double sides[GRID_AXES];
    double left = clusters;
    for (unsigned axis = 0; axis < GRID_AXES; axis++) {
        sides[axis] = clamp(left, 1, survey->axes[axis]);
        left /= survey->axes[axis];
    }
    double distinct = 0;
    for (unsigned set = 0; set < AXIS_SETS; set++) {
        double copies = 1;
        FOR_EACH_BIT(axis, set)
            copies *= sides[axis];
        distinct += region->shared_along[set] * clusters / copies;
    }
    return distinct;
}

double distinct_sectors(const Footprint *footprint, const Region *region, double each,
                        double clusters) {
    if (!region->range.end)
        return each * fmin(clusters, footprint->resident);
    // One cluster's range moves evenly through the region.
    double span = sectors_in(region->range);
    double own = region->middle.end ? sectors_in(region->middle) : span;
    double room = own + (span - own) * share_of(fmax(clusters - 1, 0),
                                                (double)footprint->survey->clusters - 1);
    if (!is_random(region))
        return fmin(each * after_sharing(footprint->survey, region, clusters), room);
    return clusters <= 1 ? each * clusters : span * (1 - pow(1 - fmin(each / span, 1), clusters));
}

double bytes_in_clusters(const Footprint *footprint, double clusters) {
    double sectors = 0;
    ARRAY_FOR_EACH(const Region, region, &footprint->regions)
        sectors += distinct_sectors(footprint, region, region->occupied, clusters);
    return sectors * SECTOR_BYTES;
}

// An access is the first to its line in a window if the last was further back than the window's
// start.
double bytes_in_reuse(const Footprint *footprint, unsigned class) {
    double life = footprint->survey->executed;
    double window = class == FIRST_USE ? life : fmin(footprint->reuse_time[class], life);
    double lines = footprint->new_lines * window;
    for (unsigned other = 0; other < REUSE_CLASSES; other++)
        lines += footprint->reused_lines[other] * fmin(footprint->reuse_time[other], window);
    return fmin(share_of(lines, life), footprint->new_lines) * LINE_BYTES;
}

double clusters_that_fit(const Footprint *footprint, double capacity) {
    enum { HALVINGS = 48 };
    double fits = 0;
    double too_many = (double)footprint->survey->clusters;
    if (bytes_in_clusters(footprint, too_many) <= capacity)
        return too_many;
    for (unsigned i = 0; i < HALVINGS; i++) {
        double middle = (fits + too_many) / 2;
        *(bytes_in_clusters(footprint, middle) <= capacity ? &fits : &too_many) = middle;
    }
    return too_many;
}

double sectors_missed(const Footprint *footprint, const Region *region, double each, double fit) {
    double all = (double)footprint->survey->clusters;
    double once = distinct_sectors(footprint, region, each, all);
    if (fit >= all)
        return once;
    // Clusters that run together use what they share at about the same time, however much it is.
    double wave = footprint->resident;
    if (fit <= wave && !is_random(region))
        return fmax(once, distinct_sectors(footprint, region, each, wave) * all / wave);
    double slope = (distinct_sectors(footprint, region, each, fit) -
                    distinct_sectors(footprint, region, each, fit / 2)) /
                   (fit / 2);
    return fmax(once, slope * all);
}

Remnant remnant_of(const Footprint *footprint, const Region *region) {
    double sectors =
        distinct_sectors(footprint, region, region->occupied, (double)footprint->survey->clusters);
    return (Remnant){.range = region->range,
                     .density = sectors / sectors_in(region->range),
                     .by_kernel = true,
                     .dirty = region->written > 0};
}
