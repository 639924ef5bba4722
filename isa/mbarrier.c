#include "isa/mbarrier.h"

#include "sim/base/bits.h"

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

void mbarrier_describe(Mbarrier barrier, uint32_t address, Text *text) {
    Fields fields = unpack(barrier);
    text_add(
        text,
        "waits for phase %d of the mbarrier at shared address 0x%x, which has %u of %u arrivals "
        "and %d bytes pending",
        fields.phase, address, fields.pending, fields.expected, fields.bytes);
}
