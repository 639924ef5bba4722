#include "isa/mbarrier.h"

#include "isa/record_operands.h"
#include "sim/base/bits.h"

#include <string.h>

enum { COUNT_BITS = 20, BYTE_BITS = 21, EXPECTED_AT = 1, BYTES_AT = 21, PENDING_AT = 43 };

typedef struct {
    uint32_t expected, pending;
    int32_t bytes;
    bool phase;
} Fields;

static Fields unpack(Mbarrier barrier) {
    return (Fields){(uint32_t)((0 - (barrier >> EXPECTED_AT)) & low_bits(COUNT_BITS)),
                    (uint32_t)((0 - (barrier >> PENDING_AT)) & low_bits(COUNT_BITS)),
                    (int32_t)((uint32_t)(barrier >> BYTES_AT) << (32 - BYTE_BITS)) >>
                        (32 - BYTE_BITS),
                    barrier >> 63};
}

static Mbarrier pack(Fields fields) {
    return ((0 - fields.expected) & low_bits(COUNT_BITS)) << EXPECTED_AT |
           ((uint32_t)fields.bytes & low_bits(BYTE_BITS)) << BYTES_AT |
           ((0 - fields.pending) & low_bits(COUNT_BITS)) << PENDING_AT |
           (uint64_t)fields.phase << 63;
}

Mbarrier mbarrier_make(uint32_t arrivals, bool phase) {
    return pack((Fields){arrivals, arrivals, 0, phase});
}

uint32_t mbarrier_expected(Mbarrier barrier) {
    return unpack(barrier).expected;
}

Mbarrier mbarrier_updated(Mbarrier barrier, MbarrierUpdate update) {
    Fields fields = unpack(barrier);
    fields.expected -= update.drops;
    fields.pending -= update.arrivals;
    fields.bytes = (int32_t)((uint32_t)fields.bytes + (uint32_t)update.bytes);
    if (fields.pending || fields.bytes)
        return pack(fields);
    return mbarrier_make(fields.expected, !fields.phase);
}

uint8_t put_lane_counts(uint64_t *operands, uint32_t lanes, const uint32_t *counts) {
    uint64_t *packed = operands + OPERAND_LANE_COUNTS;
    memset(packed, 0, (MAX_RECORD_OPERANDS - OPERAND_LANE_COUNTS) * sizeof *packed);
    FOR_EACH_BIT(lane, lanes) {
        FOR_EACH_BIT(place, counts[lane] & low_bits(COUNT_BITS)) {
            uint64_t at = lane * COUNT_BITS + place;
            packed[at / 64] |= bit(at % 64);
        }
    }
    return MAX_RECORD_OPERANDS;
}

MbarrierUpdate recorded_update(const uint64_t *operands, unsigned count, uint64_t lanes) {
    uint64_t all[MAX_RECORD_OPERANDS + 1] = {0};
    memcpy(all, operands, count * sizeof *all);
    uint32_t signals = count_bits(lanes);
    uint32_t total = count > OPERAND_LANE_COUNTS ? 0 : signals;
    FOR_EACH_BIT(lane, count > OPERAND_LANE_COUNTS ? (uint32_t)lanes : 0) {
        const uint64_t *pair = all + OPERAND_LANE_COUNTS + lane * COUNT_BITS / 64;
        uint64_t shift = lane * COUNT_BITS % 64;
        total +=
            (uint32_t)((pair[0] >> shift | pair[1] << 1 << (63 - shift)) & low_bits(COUNT_BITS));
    }
    uint32_t bytes = (uint32_t)(all[OPERAND_BYTES_EXPECTED] - all[OPERAND_BYTES_DELIVERED]);
    uint32_t times = bytes ? signals : total;
    return (MbarrierUpdate){(uint32_t)all[OPERAND_ARRIVALS] * times,
                            (uint32_t)all[OPERAND_DROPS] * times, (int32_t)(bytes * total)};
}

void mbarrier_describe(Mbarrier barrier, uint32_t address, Text *text) {
    Fields fields = unpack(barrier);
    text_add(
        text,
        "waits for phase %d of the mbarrier at shared address 0x%x, which has %u of %u arrivals "
        "and %d bytes pending",
        fields.phase, address, fields.pending, fields.expected, fields.bytes);
}
