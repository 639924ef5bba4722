// The part of a visit that follows addresses: passes, sectors, and the times between uses of a
// line.
#include "sim/analytic/visit.h"

#include "sim/rules/atomics.h"
#include "sim/rules/box.h"
#include "sim/rules/passes.h"

// In a warp's instructions: how far apart two warps are still in step, and how long a partly
// written line waits for more stores.
enum { IN_STEP = 2, STORES_JOIN = 8 };

typedef enum { READS, WRITES, UPDATES } Effect;

typedef struct {
    Visit *visit;
    const Instruction *instruction;
    Accesses *sums;
    uint32_t index;
    uint16_t warp;
    uint32_t step;
    Effect effect;
    bool through_l1;
    uint8_t slowest; // class
    Range range;
} RangeVisit;

static void add_volume(Volume *volume, SectorMask sectors) {
    volume->lines += sectors != 0;
    volume->sectors += count_sectors(sectors);
}

static void fetch(RangeVisit *touch, SeenLine *seen, SectorMask sectors) {
    SectorMask fetched =
        widen_sectors(sectors & ~seen->fetched, touch->visit->config->l2_fetch_size);
    touch->sums->fetched_sectors += count_sectors(fetched & ~seen->fetched);
    seen->fetched |= (uint8_t)fetched;
}

static unsigned read_line(RangeVisit *touch, SeenLine *seen, SectorMask sectors, unsigned class) {
    if (touch->through_l1)
        sectors = widen_sectors(sectors, touch->visit->config->l1_fetch_size);
    SectorMask missing = sectors & ~seen->held;
    if (!missing) {
        add_volume(&touch->sums->rereads[class], sectors);
        // A warp in step with the one that missed waits as long as that.
        bool shares_miss = seen->warp != touch->warp && !seen->written &&
                           touch->step - seen->step + IN_STEP <= 2 * IN_STEP;
        return shares_miss ? FIRST_USE : class;
    }
    add_volume(&touch->sums->first_reads, missing);
    touch->sums->rereads[class].sectors += count_sectors(sectors & ~missing);
    fetch(touch, seen, missing);
    seen->held |= (uint8_t)missing;
    seen->warp = touch->warp;
    seen->step = touch->step;
    seen->just_sent = 0;
    return FIRST_USE;
}

static void write_line(RangeVisit *touch, SeenLine *seen, LineAccess access) {
    SectorMask sectors = sectors_touched(access.words);
    bool joins = touch->visit->config->l1_write_queue && touch->through_l1 && seen->just_sent &&
                 seen->warp == touch->warp && touch->step - seen->step <= STORES_JOIN;
    if (!joins) {
        seen->just_sent = 0;
        seen->warp = touch->warp;
        seen->step = touch->step;
    }
    touch->sums->sent.lines += !joins;
    touch->sums->sent.sectors += count_sectors(sectors & ~seen->just_sent);
    seen->just_sent = access.words == (WordMask)-1 ? 0 : seen->just_sent | (uint8_t)sectors;
    seen->held |= (uint8_t)sectors;
    seen->fetched |= (uint8_t)sectors;
}

static unsigned update_line(RangeVisit *touch, SeenLine *seen, LineAccess access, unsigned class) {
    SectorMask sectors = sectors_touched(access.words);
    bool is_new = sectors & ~seen->fetched;
    fetch(touch, seen, sectors);
    add_volume(&touch->sums->sent, sectors);
    touch->sums->atomic_lookups += atomic_lookups(touch->visit->config, touch->instruction, access);
    return is_new ? FIRST_USE : class;
}

static void touch_line(RangeVisit *touch, LineAccess access) {
    Visit *visit = touch->visit;
    Accesses *sums = touch->sums;
    SeenLine *seen = lines_obtain(&visit->lines, access.line);
    uint64_t time = visit->clock - seen->used;
    unsigned class = 0;
    if (seen->used) {
        class = (unsigned)min_u64(63 - (unsigned)__builtin_clzll(time | 1), REUSE_CLASSES - 1);
        sums->reused_lines[class]++;
        sums->reuse_times[class] += (double)time;
    } else {
        seen->access = touch->index;
        sums->new_lines++;
    }
    seen->used = visit->clock;
    sums->lines++;
    SectorMask sectors = sectors_touched(access.words);
    if (touch->effect == READS) {
        class = read_line(touch, seen, sectors, class);
    } else {
        if (touch->effect == WRITES)
            write_line(touch, seen, access);
        else
            class = update_line(touch, seen, access, class);
        sums->written_sectors += count_sectors(sectors & ~seen->written);
        seen->written |= (uint8_t)sectors;
    }
    touch->slowest = (uint8_t)max_u64(touch->slowest, class);
    widen_range(&touch->range, (Range){access.line, access.line + 1});
}

static RangeVisit begin_touch(Visit *visit, unsigned warp, const Record *record, Effect effect) {
    const Instruction *instruction = &visit->survey->launch->code.items[record->instruction];
    uint32_t index = visit->survey->access_index[record->instruction];
    return (RangeVisit){.visit = visit,
                        .instruction = instruction,
                        .sums = &visit->stratum->accesses[index],
                        .index = index,
                        .warp = (uint16_t)warp,
                        .step = (uint32_t)visit->warps[warp].trail.executed,
                        .effect = effect,
                        .through_l1 = instruction->unit == UNIT_LSU && !instruction->bypasses_l1};
}

static void end_touch(const RangeVisit *touch, bool is_global, Step *step) {
    Reach *reach = &touch->visit->survey->reaches[touch->index];
    step->reuse = touch->slowest;
    if (is_global)
        widen_range(&reach->all, touch->range);
    if (is_global && touch->visit->is_middle)
        widen_range(&reach->middle, touch->range);
}

static Effect effect_of(const Instruction *instruction) {
    return instruction->action == ACTION_STORE ? WRITES : is_atomic(instruction) ? UPDATES : READS;
}

static unsigned visit_cached(Visit *visit, unsigned warp, const Record *record,
                             const Addresses *addresses, Step *step) {
    const Launch *launch = visit->survey->launch;
    const Instruction *instruction = &launch->code.items[record->instruction];
    unsigned bytes = (unsigned)max_u64(instruction->access_bytes, 1);
    bool is_local = addresses->space == SPACE_LOCAL;
    LineAccess lines[MAX_COALESCED_LINES];
    unsigned count =
        is_local ? coalesce_local(addresses, bytes, launch->lanes, local_memory_base(warp), lines)
                 : coalesce(addresses, bytes, lines);
    RangeVisit touch = begin_touch(visit, warp, record, effect_of(instruction));
    for (unsigned i = 0; i < count; i++)
        touch_line(&touch, lines[i]);
    if (touch.effect == UPDATES)
        touch.sums->atomic_overhead += atomic_overhead(visit->config, instruction, lines, count);
    uint64_t stride = 0;
    if (2 * count > count_bits(addresses->lanes) && !find_stride(addresses, &stride))
        touch.sums->scattered_lines += count;
    end_touch(&touch, !is_local, step);
    return cached_passes(visit->config, instruction, addresses, lines, count, NULL);
}

// An excerpt has none. Every line is a new one here, and its hit rates are assumed later.
static Addresses assumed_addresses(const Visit *visit, const Instruction *instruction,
                                   LaneMask lanes) {
    bool shared = instruction->space == SPACE_SHARED;
    uint64_t stride = instruction->access_bytes * (shared ? visit->config->capture_shared_stride
                                                          : visit->config->capture_stride);
    return (Addresses){.lanes = lanes,
                       .space = shared ? SPACE_SHARED : SPACE_GLOBAL,
                       .strided = true,
                       .base =
                           shared ? 0 : visit->clock * round_up(stride * MAX_LANES + 1, LINE_BYTES),
                       .stride = stride};
}

void visit_access(Visit *visit, unsigned warp, const Record *record, Step *step) {
    const Launch *launch = visit->survey->launch;
    const Instruction *instruction = &launch->code.items[record->instruction];
    Work *work = &visit->stratum->work[record->instruction];
    Addresses storage;
    const Addresses *addresses = &record->addresses;
    if (is_excerpt(launch) && instruction->space != SPACE_NONE) {
        storage = assumed_addresses(visit, instruction, record->guard);
        addresses = &storage;
    }
    addresses = addresses_used(instruction, addresses, &storage);
    bool has_addresses = addresses->lanes && instruction->action != ACTION_EXCHANGE;
    Space space = has_addresses ? addresses->space : instruction->space;
    unsigned passes = 1;
    step->on_chip = space == SPACE_SHARED || space == SPACE_NONE;
    if (instruction->action == ACTION_EXCHANGE) {
        passes = exchange_passes(instruction, record_operand(record, OPERAND_DISTINCT_VALUES));
    } else if (has_addresses && space == SPACE_SHARED) {
        passes = shared_passes(visit->config, instruction, launch->lanes,
                               shared_bank_cost(visit->config, instruction, addresses, NULL));
        if (lane_address(addresses, lowest_bit(addresses->lanes)) >> RANK_SHIFT &&
            volume(launch->cluster) > 1)
            work->remote += count_bits(addresses->lanes) * instruction->access_bytes;
    } else if (has_addresses && visit->survey->access_index[record->instruction] != NO_ACCESSES) {
        passes = visit_cached(visit, warp, record, addresses, step);
    }
    *(step->on_chip ? &work->shared_passes : &work->l1_passes) += passes;
    step->amount = (uint16_t)min_u64(passes, UINT16_MAX);
}

uint64_t visit_box(Visit *visit, unsigned warp, const Record *record, Step *step) {
    BulkKind kind = record_copy_kind(record);
    RangeVisit touch = begin_touch(visit, warp, record,
                                   kind == BULK_STORE    ? WRITES
                                   : kind == BULK_REDUCE ? UPDATES
                                                         : READS);
    uint64_t count = 0;
    for (BoxWalk box = box_walk(record->operands, record->operand_count); !box_is_done(&box);
         count++)
        touch_line(&touch, box_next(&box));
    end_touch(&touch, true, step);
    return count;
}
