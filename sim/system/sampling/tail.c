#include "sim/system/sampling/tail.h"

#include "sim/core/scheduler.h"

#include <math.h>

enum { SMS_LOOKED_AT = 4 };

// Blocks on an SM drift out of step over this many waves. Their tail is then about this much of a
// wave whatever their number; it was 0.3 to 0.45 in full runs of `make bench`'s kernels.
#define WAVES_TO_DRIFT 4
#define STAGGERED_TAIL 0.35
#define STAGGERED_UNCERTAINTY 0.1

static int fastest_first(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

// By rank, when only `left` of the warps are. Each waits less as its rivals become fewer, but
// together they go no faster than all did.
static void speeds_of_rest(const double *speeds, unsigned count, unsigned left, double *now) {
    double of_all = 0;
    double of_rest = 0;
    double sum = 0;
    for (unsigned i = 0; i < count; i++) {
        of_all += speeds[i];
        of_rest += i < left ? speeds[i] : 0;
    }
    for (unsigned i = 0; i < left; i++) {
        double rivals = left < count ? (of_rest - speeds[i]) / (of_all - speeds[i]) : 1;
        now[i] = 1 - (1 - speeds[i]) * rivals;
        sum += now[i];
    }
    for (unsigned i = 0; i < left; i++)
        now[i] *= fmin(of_all / sum, 1);
}

// Each time the fastest warp ends, the others move up a rank. Returns the time that they take, over
// what they would if their sum held to the end.
static double stretch_by_rank(double *speeds, unsigned count) {
    double left[MAX_SUBCORE_WARPS];
    double sum = 0;
    double time = 0;
    qsort(speeds, count, sizeof *speeds, fastest_first);
    for (unsigned i = 0; i < count; i++) {
        left[i] = 1;
        sum += speeds[i];
    }
    for (unsigned first = 0; first < count; first++) {
        double now[MAX_SUBCORE_WARPS] = {0};
        speeds_of_rest(speeds, count, count - first, now);
        double step = left[first] / now[0];
        for (unsigned i = first; i < count; i++)
            left[i] -= step * now[i - first];
        time += step;
    }
    return count ? time * sum / count : 1;
}

double measure_starvation(const Chip *chip) {
    double sum = 0;
    unsigned count = 0;
    for (uint64_t sm = 0; sm < min_u64(SMS_LOOKED_AT, chip->config->sm_count); sm++) {
        for (unsigned subcore = 0; chip_sm(chip, sm) && subcore < chip->config->sm_subcores;
             subcore++) {
            double speeds[MAX_SUBCORE_WARPS];
            sum += stretch_by_rank(
                speeds, sm_warp_speeds(chip_sm(chip, sm), subcore, chip->sm_time, speeds));
            count++;
        }
    }
    return count ? sum / count - 1 : 0;
}

// Blocks that keep in step leave a last wave that is not full. What limits all SMs together lets it
// end sooner in proportion, what limits each SM in proportion to the fullest one's blocks, and
// latency not at all.
static Tail tail_in_step(Ending ending) {
    double last = ending.waves - ceil(ending.waves) + 1;
    double fullest = ceil(last * ending.places - 1e-9) / ending.places;
    if (ending.waves <= 1) { // the pace is that of this very wave
        fullest = last * ending.places < 1 ? 1 : fullest / last;
        last = 1;
    }
    double by_sharing = ending.load.shared * ending.load.shared;
    double by_own = ending.load.own * ending.load.own;
    double alone = by_own * fullest + 1 - by_own;
    double starved = ending.starvation * alone;
    double uncertainty =
        by_own * (1 - by_own) * fabs(1 - fullest) + by_sharing * fabs(alone - last);
    // Blocks that come later change the warps' ranks.
    double of_starving = starved / (ending.waves > 1 ? 4 : 6);
    return (Tail){(1 - by_sharing) * (alone + starved - last),
                  (1 - by_sharing) * hypot(uncertainty, of_starving)};
}

Tail foretell_tail(Ending ending) {
    Tail in_step = tail_in_step(ending);
    double staggered = ending.places > 1 ? fmin(fmax(ending.waves - 1, 0) / WAVES_TO_DRIFT, 1) : 0;
    double unshared = 1 - ending.load.shared * ending.load.shared;
    double unevenness = (ending.longest - 1) / 4;
    return (Tail){
        (1 - staggered) * in_step.length + staggered * unshared * STAGGERED_TAIL + unevenness,
        (1 - staggered) * in_step.uncertainty + staggered * STAGGERED_UNCERTAINTY + unevenness};
}
