#include "sim/rules/atomics.h"

static unsigned elements_in(const Instruction *instruction, LineAccess access) {
    return (unsigned)divide_up(count_bits(access.words),
                               divide_up(max_u64(instruction->access_bytes, 1), WORD_BYTES));
}

unsigned atomic_repeats(const Instruction *instruction, LineAccess access) {
    return (unsigned)divide_up(max_u64(access.lanes, 1), elements_in(instruction, access));
}

double atomic_lookups(const Config *config, const Instruction *instruction, LineAccess access) {
    AtomicTimes times = atomic_times(config, instruction->atomic_operands, access.words);
    return (double)(last_repeat_starts(times, atomic_repeats(instruction, access)) +
                    times.interval) /
           (double)ticks_of_fine_cycles(config->l2_lookup_interval);
}

// A packet has a header and at most a line of operands, and names no element twice. Reductions of
// one element go two to a packet. Burtchell and Burtscher's rates on A100 and Ada fit these rules.
unsigned atomic_overhead(const Config *config, const Instruction *instruction,
                         const LineAccess *lines, size_t count) {
    uint64_t packets = 0;
    uint64_t data = 0;
    uint64_t lone = 0;
    uint64_t touched = 0;
    for (const LineAccess *access = lines; access < lines + count; access++) {
        unsigned elements = elements_in(instruction, *access);
        unsigned repeats = atomic_repeats(instruction, *access);
        unsigned sectors = count_sectors(sectors_touched(access->words));
        uint64_t bytes = (uint64_t)elements * atomic_operand_bytes(instruction);
        touched += sectors;
        if (elements == 1 && instruction->action == ACTION_REDUCE) {
            lone += repeats;
        } else {
            packets += repeats * divide_up(bytes, LINE_BYTES);
            data += repeats * max_u64(sectors, divide_up(bytes, SECTOR_BYTES));
        }
    }
    uint64_t pairs = divide_up(lone, 2);
    uint64_t total = data + pairs + (packets + pairs) * config->crossbar_atomic_header;
    return (unsigned)(total - min_u64(total, touched));
}
