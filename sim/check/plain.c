// A faster way for the touches that nearly all are: ordinary loads and stores, within bounds, of
// memory that is defined, with no race. It leaves shadow memory as races.c would, and stops at a
// touch that needs more. Neighbouring lanes mostly find the same accesses, so it judges each once.
#include "sim/base/vectors.h"
#include "sim/check/state.h"

typedef enum {
    IS_BEFORE,
    IS_OWN, // by the same warp since it last synchronised, and so before only its own lane
    IS_UNORDERED,
    IS_UNCLEAR,
} Standing;

typedef struct {
    uint32_t number;
    Standing standing;
    bool is_defined, is_own;
} Judged;

// Addresses that need no further look at their bounds.
typedef struct {
    uint64_t first, end;
    uint64_t to_place; // what to add to an address
    Shadow *shadow;
    bool is_initialised;
    uint64_t page_number;
    ShadowPage *page;
} Region;

// What a read found in a cell, and what it then did there.
typedef struct {
    Cell found[SECOND_READ + 1];
    Plane into; // WRITE if it was not kept
    bool clears_second;
} Reading;

typedef struct {
    Visit *visit;
    const VectorClock *clock;
    Cell own; // for lane 0
    Judged judged[SECOND_READ + 1];
    uint32_t compared[2]; // the last pair of reads, and whether this one is as far from the first
    bool replaces_second;
    Reading last_reading;
} Run;

INLINED Judged judge(const Run *run, uint32_t number) {
    const Visit *visit = run->visit;
    const Access *earlier = &visit->checker->accesses.items[number];
    if (!number)
        return (Judged){0, IS_BEFORE, false, false};
    if (earlier->work != visit->work)
        return (Judged){number,
                        earlier->work->precedes == visit->work->serial ? IS_BEFORE : IS_UNCLEAR,
                        true, false};
    bool is_own = earlier->agent == visit->warp->agents[ENDS_AT_ONCE];
    Coverage coverage = is_own && earlier->time < visit->warp->synced
                            ? COVERS_ALL_LANES
                            : clock_coverage(run->clock, earlier->agent, earlier->time);
    return (Judged){number,
                    coverage == COVERS_ALL_LANES       ? IS_BEFORE
                    : coverage == MAY_COVER_SOME_LANES ? IS_UNCLEAR
                    : is_own                           ? IS_OWN
                    : earlier->ending == ENDS_AT_ONCE || !visit->access.ending ||
                            visit->access.ending == ENDS_WITH_MMA_GROUP
                        ? IS_UNORDERED
                        : IS_UNCLEAR,
                    !earlier->origin, is_own};
}

INLINED Standing standing_of(Run *run, Plane plane, Cell cell, unsigned lane) {
    Judged *judged = &run->judged[plane];
    if (judged->number != cell >> CELL_LANE_BITS)
        *judged = judge(run, cell >> CELL_LANE_BITS);
    if (judged->standing != IS_OWN)
        return judged->standing;
    return cell % MAX_LANES == lane ? IS_BEFORE : IS_UNORDERED;
}

INLINED bool replaces_second(Run *run, Cell first, Cell second) {
    if (run->compared[0] != first >> CELL_LANE_BITS ||
        run->compared[1] != second >> CELL_LANE_BITS) {
        const Checker *checker = run->visit->checker;
        run->compared[0] = first >> CELL_LANE_BITS;
        run->compared[1] = second >> CELL_LANE_BITS;
        run->replaces_second = reach_between(access_of(checker, first), &run->visit->access) >=
                               reach_between(access_of(checker, first), access_of(checker, second));
    }
    return run->replaces_second;
}

INLINED void put_cell(const Region *region, Plane plane, size_t i, Cell cell) {
    Cell *cells = region->page->planes[plane];
    (cells ? cells : shadow_plane(region->shadow, region->page, plane))[i] = cell;
}

INLINED bool check_cell(Run *run, const Region *region, size_t i, const Touch *touch) {
    Cell *const *planes = region->page->planes;
    unsigned lane = touch->lane;
    Cell write = planes[WRITE] ? planes[WRITE][i] : 0;
    Cell first = planes[FIRST_READ] ? planes[FIRST_READ][i] : 0;
    Cell second = planes[SECOND_READ] ? planes[SECOND_READ][i] : 0;
    if (standing_of(run, WRITE, write, lane) != IS_BEFORE)
        return false;
    Standing of_first = first ? standing_of(run, FIRST_READ, first, lane) : IS_BEFORE;
    Standing of_second = second ? standing_of(run, SECOND_READ, second, lane) : IS_BEFORE;
    if (touch->kind == TOUCH_WRITE) {
        if (of_first != IS_BEFORE || of_second != IS_BEFORE)
            return false;
        run->visit->overwrites_own_read |= (first && run->judged[FIRST_READ].is_own) ||
                                           (second && run->judged[SECOND_READ].is_own);
        put_cell(region, WRITE, i, run->own | lane);
        if (first)
            planes[FIRST_READ][i] = 0;
        if (second)
            planes[SECOND_READ][i] = 0;
        return true;
    }
    bool is_defined = run->judged[WRITE].is_defined ||
                      (!write && (region->is_initialised || region->page->is_initialised));
    if (!is_defined || of_first == IS_UNCLEAR || of_second == IS_UNCLEAR)
        return false;
    Plane into = of_first == IS_BEFORE                                           ? FIRST_READ
                 : of_second == IS_BEFORE || replaces_second(run, first, second) ? SECOND_READ
                                                                                 : WRITE;
    bool clears_second = into == FIRST_READ && second && of_second == IS_BEFORE;
    run->last_reading = (Reading){
        {[WRITE] = write, [FIRST_READ] = first, [SECOND_READ] = second}, into, clears_second};
    if (into != WRITE)
        put_cell(region, into, i, run->own | lane);
    if (clears_second)
        planes[SECOND_READ][i] = 0;
    return true;
}

static Region region_of(const Visit *visit, const Touch *touch) {
    Checker *checker = visit->checker;
    const Launch *launch = visit->launch->launch;
    CheckedBlock *block = visit->warp->block;
    if (touch->space == SPACE_GLOBAL) {
        Buffer buffer = find_buffer(checker, touch->address);
        return (Region){.first = buffer.start,
                        .end = buffer.reach ? buffer.start + buffer.bytes : 0,
                        .shadow = &checker->global,
                        .is_initialised = !buffer.is_fresh};
    }
    bool has_bounds = touch->space == SPACE_SHARED && launch->has_access_logs;
    return (Region){.first = has_bounds ? launch->shared_first : 0,
                    .end = has_bounds ? launch->shared_end : SHARED_OFFSET_MASK,
                    .to_place = place_in_cluster(block, touch->space, 0),
                    .shadow = &block->cluster->shadow};
}

// A cell that has been done already is done again by races.c to no effect.
INLINED bool check_plain_touch(Run *run, Region *region, const Touch *touch) {
    uint64_t place = touch->address + region->to_place;
    if (!region->page || region->page_number != place / SHADOW_PAGE_BYTES) {
        region->page_number = place / SHADOW_PAGE_BYTES;
        region->page = shadow_page(region->shadow, place);
    }
    const ShadowPage *page = region->page;
    size_t offset = place % SHADOW_PAGE_BYTES;
    unsigned bits = page->cell_bits;
    if ((offset | touch->bytes) & (bit(bits) - 1) || offset + touch->bytes > SHADOW_PAGE_BYTES ||
        page->planes[FIRST_UPDATE])
        return false;
    for (size_t i = offset >> bits; i < (offset + touch->bytes) >> bits; i++) {
        if (!check_cell(run, region, i, touch))
            return false;
    }
    return true;
}

INLINED uint64_t manner_of(const Touch *touch) {
    return (uint64_t)touch->bytes << 16 | (uint64_t)touch->space << 8 | touch->kind;
}

// How many of the `count` touches after `model` are the same but for their lanes.
INLINED size_t count_repeats(const Touch *model, size_t count) {
    uint64_t manner = manner_of(model);
    size_t repeats = 0;
    while (repeats < count && model[repeats + 1].address == model->address &&
           manner_of(&model[repeats + 1]) == manner)
        repeats++;
    return repeats;
}

// Whether a cell stands to a lane's read as the one that `model` found stood to that.
INLINED bool stands_alike(const Run *run, Plane plane, Cell cell, const Touch *touch,
                          const Touch *model) {
    Cell found = run->last_reading.found[plane];
    return (cell ^ found) < MAX_LANES &&
           (run->judged[plane].standing != IS_OWN ||
            (cell % MAX_LANES == touch->lane) == (found % MAX_LANES == model->lane));
}

// `model` has just read one cell. Reads of the next cells that find the same end as it did. Returns
// how many of the `count` touches after it are then done.
INLINED size_t follow_read(const Run *run, const Region *region, const Touch *model, size_t count) {
    Cell *const *planes = region->page->planes;
    const Cell *writes = planes[WRITE];
    Cell *firsts = planes[FIRST_READ];
    Cell *seconds = planes[SECOND_READ];
    const Reading reading = run->last_reading;
    Cell *kept = reading.into == WRITE ? NULL : planes[reading.into];
    const Cell own = run->own;
    const uint64_t manner = manner_of(model);
    const unsigned bits = region->page->cell_bits;
    uint64_t address = model->address;
    uint64_t offset = (address + region->to_place) % SHADOW_PAGE_BYTES;
    uint64_t room = min_u64(SHADOW_PAGE_BYTES - offset, region->end - address);
    const Touch *end = model + 1 + min_u64(count, (room >> bits) - 1);
    const Touch *touch = model + 1;
    for (size_t i = (offset >> bits) + 1; touch < end; touch++, i++) {
        address += bit(bits);
        if (touch->address != address || manner_of(touch) != manner ||
            (writes && !stands_alike(run, WRITE, writes[i], touch, model)) ||
            !stands_alike(run, FIRST_READ, firsts[i], touch, model) ||
            (seconds && !stands_alike(run, SECOND_READ, seconds[i], touch, model)))
            break;
        if (kept)
            kept[i] = own | touch->lane;
        if (reading.clears_second && seconds)
            seconds[i] = 0;
    }
    return (size_t)(touch - model - 1);
}

bool may_be_plain(const Visit *visit) {
    const Site *site = visit->site;
    const CheckedWarp *warp = visit->warp;
    return warp->group_count == 1 && !site->is_strong && !visit->access.releases &&
           !visit->undefined_operand && !warp->block->has_stale_l1 &&
           !warp->block->cluster->flags.addresses_seen && site->ending != ENDS_WITH_MBARRIER &&
           site->action != ACTION_FREE_COLUMNS &&
           !(site->follows_fence && visit->launch->sites->has_system_fence);
}

size_t check_plain_touches(Visit *visit, const Touch *touches, size_t count) {
    if (visit->undefined_result)
        return 0;
    visit->access.origin = 0;
    visit->access.is_repeat = false;
    Run run = {.visit = visit,
               .clock = visit->warp->groups->clock,
               .own = number_access(visit) << CELL_LANE_BITS};
    Region regions[2] = {0};
    unsigned space_on_chip = SPACE_NONE;
    for (size_t done = 0; done < count; done++) {
        const Touch *touch = &touches[done];
        bool is_global = touch->space == SPACE_GLOBAL;
        Region *region = &regions[is_global];
        if (touch->kind == TOUCH_UPDATE || touch->space == SPACE_LOCAL)
            return done;
        if (touch->address < region->first || touch->address + touch->bytes > region->end ||
            (!is_global && touch->space != space_on_chip)) {
            *region = region_of(visit, touch);
            space_on_chip = is_global ? space_on_chip : touch->space;
            if (touch->address < region->first || touch->address + touch->bytes > region->end)
                return done;
        }
        if (!check_plain_touch(&run, region, touch))
            return done;
        if (touch->kind != TOUCH_READ)
            continue;
        // Two of the lanes that read one place are all that a cell could keep.
        if (done && touch->address == touch[-1].address && manner_of(touch) == manner_of(touch - 1))
            done += count_repeats(touch, count - done - 1);
        else if (touch->bytes == bit(region->page->cell_bits))
            done += follow_read(&run, region, touch, count - done - 1);
    }
    return count;
}
