#include "sim/system/sampling/demands.h"

#include "sim/analytic/levels.h"
#include "sim/rules/atomics.h"
#include "sim/rules/fetches.h"
#include "sim/system/sampling/stretch.h"

// Blocks that start together read what they share at the same moment. Over this many long waves
// they may drift apart until the L2 no longer keeps it for them, and DRAM is read for it again.
enum { WAVES_TO_PART = 4 };

double change_of_pace(double now, double later, Norm norm) {
    later /= fmax(now, 1);
    double others = 1 - pow(fmin(now, 1), norm);
    return pow(others + pow(later, norm), 1.0 / norm) - 1;
}

// Of its peak, what DRAM sustains while it turns between reads and writes.
#define DRAM_EFFICIENCY 0.87

static uint64_t global_sectors(const Counters *counters) {
    uint64_t sectors = (counters->bulk_bytes_read + counters->bulk_bytes_written) / SECTOR_BYTES;
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        sectors += counters->global[kind].sectors;
    return sectors;
}

// The stretch, beside the rest.
typedef struct {
    const Forecast *forecast;
    const Config *config;
    const Milestone *from, *to;
    Counters counted;
    double cycles;
    double rest; // its work, in stretches
    Load load;
    bool are_filling; // the caches still have what was there before the kernel
} Stretch;

static double dram_load(const Stretch *stretch, double sectors) {
    const Config *config = stretch->config;
    return sectors * SECTOR_BYTES * (double)config->core_clock /
           (stretch->cycles * DRAM_EFFICIENCY * (double)config->dram_bandwidth);
}

// Data that fits the caches is read from DRAM only once. Of data that does not, what earlier work
// left there may be gone before the kernel comes to it.
static double later_reads(const Stretch *stretch) {
    const Preview *preview = stretch->forecast->preview;
    uint64_t room = sectors_in_caches(stretch->config);
    double read = (double)stretch->counted.dram_sectors_read;
    if (stretch->are_filling && lines_in(&preview->touched) * (LINE_BYTES / SECTOR_BYTES) > room) {
        double own =
            (double)preview->span * ratio(stretch->to->work - stretch->from->work, preview->work);
        return fmax(read, fmin(own, (double)stretch->counted.l2_sectors[ACCESS_LOAD]));
    }
    uint64_t unread =
        preview->span - min_u64(stretch->to->counters.dram_sectors_read, preview->span);
    return preview->span > room ? read : fmin(read, (double)unread / stretch->rest);
}

// Once the caches are full, every sector that is dirtied sends one to DRAM. Until then, and while
// the queues before DRAM are still filling, the SMs are held back less than they will be.
static double dram_writes(const Stretch *stretch) {
    const Counters *counted = &stretch->counted;
    double room = (double)sectors_in_caches(stretch->config);
    double used = stretch->forecast->origin
                      ? room
                      : (double)room_used(stretch->config, &stretch->to->counters);
    double to_use = (double)room_used(stretch->config, counted) * stretch->rest;
    // Some sets fill long before the whole cache has.
    double once_full = 1 - fmin(fraction(fmax(room / 2 - used, 0), to_use), 1);
    double read = (double)counted->dram_sectors_read;
    double written = (double)counted->l2_sectors_dirtied;
    return once_full *
           change_of_pace(dram_load(stretch, read + (double)counted->dram_sectors_written),
                          dram_load(stretch, read + written), BANDWIDTH);
}

static uint64_t sectors_taken_by_l2(const Counters *counters) {
    return counters->l2_sectors[ACCESS_STORE] + counters->l2_sectors[ACCESS_REDUCE] +
           counters->l2_sectors[ACCESS_ATOMIC];
}

// A warp does not wait for its writes, so the SMs run ahead of a busy slice until their queues
// fill.
static double queued_writes(const Stretch *stretch) {
    uint64_t taken = sectors_taken_by_l2(&stretch->counted);
    double now =
        stretch->load.shared * ratio(taken, taken + stretch->counted.l2_sectors[ACCESS_LOAD]);
    return change_of_pace(now, now * ratio(stretch->counted.sectors_from_sms, taken), BANDWIDTH);
}

// What is queued by now will still be when the last warp ends.
static double cycles_to_drain(const Stretch *stretch) {
    const Counters *so_far = &stretch->to->counters;
    uint64_t queued =
        so_far->sectors_from_sms - min_u64(sectors_taken_by_l2(so_far), so_far->sectors_from_sms);
    return stretch->load.shared * stretch->cycles *
           fmin(ratio(queued, sectors_taken_by_l2(&stretch->counted)), 1);
}

static double dram_reads(const Stretch *stretch) {
    const Forecast *forecast = stretch->forecast;
    double read = (double)stretch->counted.dram_sectors_read;
    double written = (double)stretch->counted.dram_sectors_written;
    double waves = waves_done(forecast);
    bool may_part = waves >= 1 && waves < WAVES_TO_PART && cycles_in_a_wave(forecast) > LONG_WAVE &&
                    forecast->preview->span > sectors_in_caches(stretch->config) &&
                    (double)stretch->counted.l2_sectors[ACCESS_LOAD] > 2 * read;
    double later = may_part ? 2 * read : later_reads(stretch);
    return change_of_pace(dram_load(stretch, read + written), dram_load(stretch, later + written),
                          BANDWIDTH);
}

// Misses hold up an SM that has nothing else to do. They take their share of all its loads'
// latency.
static double misses(const Stretch *stretch) {
    enum { MISS_IN_HITS = 10 };
    double read = (double)stretch->counted.dram_sectors_read;
    double missing = MISS_IN_HITS * read;
    double now = (1 - pow(stretch->load.own, 2)) *
                 fraction(missing, missing + (double)global_sectors(&stretch->counted));
    return change_of_pace(now, now * fraction(later_reads(stretch), read), WAIT);
}

// Later blocks may run the same instructions on addresses that are further apart. An L1 takes about
// as long over a sector as its SM over an instruction.
static double sectors(const Stretch *stretch) {
    double work = (double)(stretch->to->work - stretch->from->work);
    double now = (double)global_sectors(&stretch->counted);
    double later = ((double)stretch->forecast->preview->global_sectors -
                    (double)global_sectors(&stretch->to->counters)) /
                   stretch->rest;
    double whole = fmax(fmax(now, later), work);
    return change_of_pace(now / whole, fmax(later, 0) / whole, WAIT);
}

// Instructions that the stretch does not have may take half as long again as those that it has.
static double instructions(const Stretch *stretch) {
    const Forecast *forecast = stretch->forecast;
    double other = difference_in_mix(forecast, stretch->from, forecast->preview->tallies);
    return change_of_pace(other, 1.5 * other, WAIT);
}

// Code is fetched for the first time only once.
static double first_fetches(const Stretch *stretch) {
    enum { INSTRUCTIONS_IN_A_LINE = 8 };
    const Config *config = stretch->config;
    const Instruction *code = grid_launch(stretch->forecast->grid)->code.items;
    uint64_t fresh = 0;
    for (size_t i = 0; i < stretch->forecast->code_count; i++)
        fresh += stretch->to->executed[i] && !stretch->from->executed[i] &&
                 !launch_prefetches(config, code[i].pc / CODE_LINE_BYTES);
    double fetches = ratio(fresh, INSTRUCTIONS_IN_A_LINE * (1 + config->icache_prefetch_lines));
    // Other warps have work for about half of that time.
    double waiting = fetches * first_fetch_cycles(config) / 2;
    return change_of_pace(waiting / stretch->cycles, 0, WAIT);
}

// Whether a thread tries a compare-and-swap depends on what others have stored by then, which no
// preview shows. A running maximum, for one, soon stops changing. At worst all lanes want one word.
static double swaps(const Stretch *stretch) {
    enum { WAVES_TO_SETTLE = 4 };
    const Forecast *forecast = stretch->forecast;
    if (waves_done(forecast) >= WAVES_TO_SETTLE)
        return 0;
    const Instruction *code = grid_launch(forecast->grid)->code.items;
    uint64_t tried = 0;
    for (size_t i = 0; i < forecast->code_count; i++) {
        if (code[i].compares && code[i].space != SPACE_SHARED)
            tried += stretch->to->executed[i] - stretch->from->executed[i];
    }
    double lanes = (double)(tried * lanes_of_arch((unsigned)stretch->config->gpu_arch));
    return change_of_pace(fmin(stretch->load.shared, lanes / stretch->cycles), 0, WAIT);
}

// Atomics to a few lines queue up before one slice, far behind the warps that issued them. The
// kernel cannot end before that slice has done them all.
static double hot_atomics(const Stretch *stretch) {
    const Forecast *forecast = stretch->forecast;
    const Instruction *code = grid_launch(forecast->grid)->code.items;
    const Counters *so_far = &stretch->to->counters;
    uint64_t issued = 0;
    uint64_t all = 0;
    for (size_t i = 0; i < forecast->code_count; i++) {
        if (is_atomic(&code[i]) && code[i].space != SPACE_SHARED) {
            issued += stretch->to->executed[i];
            all += forecast->preview->tallies[i].executed;
        }
    }
    uint64_t sent = so_far->global[ACCESS_ATOMIC].sectors + so_far->global[ACCESS_REDUCE].sectors;
    uint64_t taken = so_far->l2_sectors[ACCESS_ATOMIC] + so_far->l2_sectors[ACCESS_REDUCE];
    double needed = in_cycles(so_far->busiest_slice) * ratio(sent, taken) * ratio(all, issued);
    double left = stretch->rest * stretch->cycles;
    return fraction(fmax(needed - (double)(stretch->to->time - forecast->start) - left, 0), left);
}

Unlikeness find_unlikeness(const Forecast *forecast, Load load) {
    static double (*const unsure[])(const Stretch *) = {
        dram_reads, misses, sectors, instructions, first_fetches, swaps, hot_atomics};
    const Milestone *from = forecast->from;
    const Milestone *to = latest(forecast);
    Stretch stretch = {forecast,
                       forecast->config,
                       from,
                       to,
                       .cycles = (double)(to->time - from->time),
                       .rest = ratio(forecast->preview->work - to->work, to->work - from->work),
                       .load = load};
    counters_extend(&stretch.counted, &from->counters, &to->counters, 1);
    stretch.are_filling = !forecast->origin && room_used(forecast->config, &from->counters) <
                                                   sectors_in_caches(forecast->config);
    double writes = dram_writes(&stretch);
    // Private L2s' writes are added at the end. While the caches fill, it is sure only that the
    // writes of earlier work will stop.
    double sure = forecast->config->l2_private ? 0 : stretch.are_filling ? fmin(writes, 0) : writes;
    Unlikeness unlikeness = {sure + queued_writes(&stretch), writes - sure / 3,
                             stretch.are_filling ? writes : 0, cycles_to_drain(&stretch)};
    for (size_t i = 0; i < COUNT_OF(unsure); i++)
        unlikeness.uncertainty = hypot(unlikeness.uncertainty, unsure[i](&stretch));
    return unlikeness;
}
