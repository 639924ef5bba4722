#include "isa/micro/accessors.h"

#ifdef __AVX2__
#include "isa/micro/patterns.h"

enum { MOST_WORDS = 4 };

// One part of an access that is known to be in bounds.
typedef struct {
    const AddressPattern *pattern;
    uint8_t *lowest; // where the lowest address is
    uint32_t *rows;
    StoreBuffer *buffer; // that takes the stores, or may have what is loaded
    uint64_t lanes;
    uint32_t low; // the low word of the lowest address
    unsigned width;
} Transfer;

INLINED uint8_t *place_of_lane(Transfer transfer, uint64_t lane) {
    return transfer.lowest + (transfer.pattern->lows[lane] - transfer.low);
}

INLINED bool has_all_lanes(Transfer transfer) {
    return transfer.lanes == low_bits(transfer.width);
}

INLINED void put_chunk(Transfer transfer, unsigned word, unsigned at, Chunk values) {
    Chunk *place = chunk_in(transfer.rows + word * transfer.width, at);
    *place =
        has_all_lanes(transfer) ? values : SELECT(TRUTHS_OF(transfer.lanes >> at), values, *place);
}

INLINED uint32_t word_in_memory(const uint8_t *place) {
    uint32_t word = 0;
    memcpy(&word, place, sizeof word);
    return word;
}

INLINED void load_dense(Transfer transfer) {
    uint64_t lanes = transfer.lanes;
    const uint8_t *first = transfer.lowest - lowest_bit(lanes) * WORD_BYTES;
    if (has_all_lanes(transfer)) {
        EACH_CHUNK_OF(transfer.width)
        *chunk_in(transfer.rows, at) = *(const Chunk *)(first + at * WORD_BYTES);
        return;
    }
    EACH_CHUNK_OF(transfer.width)
    put_chunk(transfer, 0, at,
              (Chunk)_mm256_maskload_epi32((const int *)(first + at * WORD_BYTES),
                                           (__m256i)TRUTHS_OF(lanes >> at)));
}

INLINED __m128i words_of_lane(Transfer transfer, unsigned lane, unsigned words) {
    const uint8_t *place = place_of_lane(transfer, lane);
    if (words == MOST_WORDS)
        return _mm_loadu_si128((const __m128i *)place);
    __m128i two = _mm_loadl_epi64((const __m128i *)place);
    return words == 2 ? two : _mm_insert_epi32(two, (int)word_in_memory(place + 8), 2);
}

// Turns four chunks of two lanes each into a chunk for each word, or back.
INLINED void transpose(__m256i *four) {
    __m256i low[] = {_mm256_unpacklo_epi32(four[0], four[1]),
                     _mm256_unpacklo_epi32(four[2], four[3])};
    __m256i high[] = {_mm256_unpackhi_epi32(four[0], four[1]),
                      _mm256_unpackhi_epi32(four[2], four[3])};
    four[0] = _mm256_unpacklo_epi64(low[0], low[1]);
    four[1] = _mm256_unpackhi_epi64(low[0], low[1]);
    four[2] = _mm256_unpacklo_epi64(high[0], high[1]);
    four[3] = _mm256_unpackhi_epi64(high[0], high[1]);
}

INLINED void load_transposed(Transfer transfer, unsigned words) {
    for (unsigned at = 0; at < transfer.width; at += LANES_IN_CHUNK) {
        __m256i four[MOST_WORDS];
        for (unsigned i = 0; i < MOST_WORDS; i++)
            four[i] = _mm256_set_m128i(words_of_lane(transfer, at + i + MOST_WORDS, words),
                                       words_of_lane(transfer, at + i, words));
        transpose(four);
        for (unsigned word = 0; word < words; word++)
            put_chunk(transfer, word, at, (Chunk)four[word]);
    }
}

INLINED uint32_t value_of_lane(Transfer transfer, uint64_t lane, unsigned bytes, bool is_signed) {
    uint32_t value = 0;
    memcpy(&value, place_of_lane(transfer, lane), bytes);
    unsigned unused = 32 - 8 * bytes;
    return is_signed ? (uint32_t)((int32_t)(value << unused) >> unused) : value;
}

// Of a word or less. `bytes` must be a constant.
INLINED void gather(Transfer transfer, unsigned bytes, bool is_signed) {
    if ((unsigned)__builtin_popcountll(transfer.lanes) <= transfer.width / 3) {
        FOR_EACH_BIT(lane, transfer.lanes)
            transfer.rows[lane] = value_of_lane(transfer, lane, bytes, is_signed);
        return;
    }
    int unused = is_signed ? 32 - 8 * (int)bytes : 0;
    for (unsigned at = 0; at < transfer.width; at += LANES_IN_CHUNK) {
#define LANE(i) value_of_lane(transfer, at + (i), bytes, false)
        Chunk values = {LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7)};
#undef LANE
        put_chunk(transfer, 0, at, (Chunk)((SignedChunk)(values << unused) >> unused));
    }
}

// `words` must be a constant.
INLINED void load_words(Transfer transfer, unsigned words) {
    Shape shape = transfer.pattern->shape;
    if (words == 1 && shape == SHAPE_DENSE) {
        load_dense(transfer);
    } else if (words == 1 && shape == SHAPE_RUNS) {
        EACH_CHUNK_OF(transfer.width)
        put_chunk(transfer, 0, at, *(const Chunk *)place_of_lane(transfer, at));
    } else if (shape == SHAPE_REPEATED) {
        EACH_CHUNK_OF(transfer.width) {
            const uint8_t *place = place_of_lane(transfer, at);
            for (unsigned word = 0; word < words; word++)
                put_chunk(transfer, word, at, SPLAT(word_in_memory(place + word * WORD_BYTES)));
        }
    } else if (words > 1) {
        load_transposed(transfer, words);
    } else {
        gather(transfer, WORD_BYTES, false);
    }
}

// For what the store buffer may have.
INLINED void load_by_lane(Transfer transfer, unsigned bytes, bool is_signed) {
    uint8_t values[MOST_NATIVE_LANES * MOST_WORDS * WORD_BYTES];
    FOR_EACH_BIT(lane, transfer.lanes)
        memcpy(values + lane * bytes, place_of_lane(transfer, lane), bytes);
    store_buffer_overlay_lanes(transfer.buffer, values, transfer.lowest - transfer.low,
                               transfer.pattern->lows, transfer.lanes, bytes);
    unsigned unused = is_signed && bytes < WORD_BYTES ? 32 - 8 * bytes : 0;
    FOR_EACH_BIT(lane, transfer.lanes) {
        for (unsigned word = 0; word * WORD_BYTES < bytes; word++) {
            uint32_t value = 0;
            memcpy(&value, values + lane * bytes + word * WORD_BYTES, min_u64(bytes, WORD_BYTES));
            transfer.rows[word * transfer.width + lane] =
                (uint32_t)((int32_t)(value << unused) >> unused);
        }
    }
}

// One and four words have accessors of their own.
INLINED void load_other_size(Transfer transfer, const NativeAccess *access) {
    if (transfer.buffer && access->bytes == 2 * WORD_BYTES)
        load_by_lane(transfer, 2 * WORD_BYTES, false);
    else if (transfer.buffer)
        load_by_lane(transfer, access->bytes, access->is_signed);
    else if (access->bytes == 1)
        gather(transfer, 1, access->is_signed);
    else if (access->bytes == 2)
        gather(transfer, 2, access->is_signed);
    else if (access->bytes == 2 * WORD_BYTES)
        load_words(transfer, 2);
    else
        load_words(transfer, 3);
}

// `values` has each lane's bytes in turn. Lanes whose places are adjacent are buffered together.
INLINED void store_runs(Transfer transfer, const uint8_t *values, unsigned bytes) {
    const uint32_t *lows = transfer.pattern->lows;
    uint64_t lanes = transfer.lanes;
    uint64_t follows = lanes & lanes << 1;
    FOR_EACH_BIT(lane, transfer.pattern->shape == SHAPE_DENSE ? 0 : follows)
        follows ^= (uint64_t)(lows[lane] != (uint64_t)lows[lane - 1] + bytes) << lane;
    if (!follows) {
        store_buffer_scatter(transfer.buffer, transfer.lowest - transfer.low, lows, lanes, values,
                             bytes);
        return;
    }
    FOR_EACH_BIT(lane, lanes & ~follows)
        store_buffer_write(transfer.buffer, place_of_lane(transfer, lane), values + lane * bytes,
                           (size_t)bytes * (1 + lowest_bit(~(follows >> lane >> 1))));
}

// `bytes` must be a constant.
INLINED void store_lanes(Transfer transfer, unsigned bytes) {
    uint8_t values[MOST_NATIVE_LANES * MOST_WORDS * WORD_BYTES];
    const uint8_t *packed = bytes == WORD_BYTES ? (const uint8_t *)transfer.rows : values;
    for (unsigned lane = 0; bytes != WORD_BYTES && lane < transfer.width; lane++) {
        for (unsigned word = 0; word * WORD_BYTES < bytes; word++)
            memcpy(values + lane * bytes + word * WORD_BYTES,
                   transfer.rows + word * transfer.width + lane, min_u64(bytes, WORD_BYTES));
    }
    if (transfer.buffer) {
        store_runs(transfer, packed, bytes);
    } else if (bytes == WORD_BYTES && transfer.pattern->shape <= SHAPE_RUNS &&
               has_all_lanes(transfer)) {
        EACH_CHUNK_OF(transfer.width)
        *(Chunk *)place_of_lane(transfer, at) = *chunk_in(transfer.rows, at);
    } else {
        FOR_EACH_BIT(lane, transfer.lanes)
            memcpy(place_of_lane(transfer, lane), packed + lane * bytes, bytes);
    }
}

INLINED void store_other_size(Transfer transfer, const NativeAccess *access) {
    if (access->bytes == 2 * WORD_BYTES)
        store_lanes(transfer, 2 * WORD_BYTES);
    else if (access->bytes == 2)
        store_lanes(transfer, 2);
    else
        store_lanes(transfer, 1);
}

// All that is constant in one accessor. `bytes` is 0 if it serves any size.
typedef struct {
    unsigned width, bytes;
    bool is_global, stores;
} Variant;

INLINED uint8_t *place_of_part(NativeFrame *frame, const NativeAccess *access, uint64_t base,
                               Variant variant) {
    const AddressPattern *pattern = pattern_for(frame, access);
    return variant.is_global ? place_in_global(frame, access, pattern, base)
                             : place_in_shared(frame, access, pattern, base);
}

INLINED void transfer_part(Transfer transfer, const NativeAccess *access, Variant variant) {
    if (variant.stores && variant.bytes)
        store_lanes(transfer, variant.bytes);
    else if (variant.stores)
        store_other_size(transfer, access);
    else if (!variant.bytes)
        load_other_size(transfer, access);
    else if (variant.bytes > WORD_BYTES && transfer.buffer)
        load_by_lane(transfer, variant.bytes, false);
    else
        load_words(transfer, variant.bytes / WORD_BYTES);
    if (!variant.stores && variant.bytes == WORD_BYTES && transfer.buffer)
        store_buffer_overlay_lanes(transfer.buffer, transfer.rows, transfer.lowest - transfer.low,
                                   transfer.pattern->lows, transfer.lanes, WORD_BYTES);
}

// The access's pattern must be known.
INLINED bool transfer_parts(NativeFrame *frame, const NativeAccess *access, uint64_t lanes,
                            uint64_t base, Variant variant) {
    const Machine *machine = (const Machine *)frame->machine;
    const AddressPattern *pattern = pattern_for(frame, access);
    bool has_two_parts = !variant.is_global && variant.width > 32 && access->has_two_parts;
    uint8_t *first = place_of_part(frame, access, base, variant);
    uint8_t *second =
        has_two_parts ? place_of_part(frame, access, base + (uint64_t)access->gap, variant) : first;
    // During a search for endless loops, the interpreter looks for stores that change nothing.
    if (!first || !second || (variant.stores && !machine->disturbed))
        return false;
    bool is_buffered =
        variant.is_global &&
        (variant.stores ||
         store_buffer_may_cover(machine->store_buffer, (uintptr_t)first, pattern->extent));
    frame->rows_unspoilt &= access->rows_unspoilt;
    Transfer transfer = {pattern,      first,
                         NULL,         is_buffered ? machine->store_buffer : NULL,
                         lanes,        (uint32_t)pattern->lowest,
                         variant.width};
    for (unsigned part = 0; part <= has_two_parts; part++, transfer.lowest = second) {
        transfer.rows = row_in(frame, access->data[part], variant.width);
        transfer_part(transfer, access, variant);
    }
    return true;
}

static bool load_scalars(NativeFrame *frame, const NativeAccess *access, uint64_t lanes,
                         uint64_t base) {
    (void)lanes;
    Machine *machine = (Machine *)frame->machine;
    const uint8_t *from = reach_global_again(machine, access->ordinal, base, access->bytes);
    uint8_t *to = frame->warp + access->data[0];
    if (!from || store_buffer_may_cover(machine->store_buffer, (uintptr_t)from, access->bytes))
        return false;
    if (access->bytes == WORD_BYTES)
        memcpy(to, from, WORD_BYTES);
    else if (access->bytes == 4 * WORD_BYTES)
        memcpy(to, from, 4 * WORD_BYTES);
    else
        memcpy(to, from, access->bytes);
    return true;
}

#define PARAMETERS NativeFrame *frame, const NativeAccess *access, uint64_t lanes, uint64_t base

// The commonest case is a function of its own, which need save none of the host's registers.
#define ACCESSOR(name, width, bytes, is_global, stores)                                            \
    __attribute__((noinline)) static bool name##_in_general(PARAMETERS) {                          \
        return (has_pattern(frame, access, lanes) ||                                               \
                find_pattern_##width(frame, access, lanes)) &&                                     \
               transfer_parts(frame, access, lanes, base,                                          \
                              (Variant){width, bytes, is_global, stores});                         \
    }                                                                                              \
    static bool name(PARAMETERS) {                                                                 \
        if (is_global || !bytes || lanes != low_bits(width) ||                                     \
            !has_pattern(frame, access, lanes) ||                                                  \
            pattern_for(frame, access)->shape == SHAPE_SCATTERED ||                                \
            (stores && bytes > WORD_BYTES))                                                        \
            return name##_in_general(frame, access, lanes, base);                                  \
        return transfer_parts(frame, access, lanes, base, (Variant){width, bytes, false, stores}); \
    }
#define SIZES(name, width, is_global, stores)                                                      \
    ACCESSOR(name##_word_##width, width, 4, is_global, stores)                                     \
    ACCESSOR(name##_four_words_##width, width, 16, is_global, stores)                              \
    ACCESSOR(name##_any_##width, width, 0, is_global, stores)
#define ACCESSORS(width)                                                                           \
    __attribute__((noinline)) static bool find_pattern_##width(                                    \
        NativeFrame *frame, const NativeAccess *access, uint64_t lanes) {                          \
        return find_pattern(frame, access, lanes, width);                                          \
    }                                                                                              \
    SIZES(load_global, width, true, false)                                                         \
    SIZES(store_global, width, true, true)                                                         \
    SIZES(load_shared, width, false, false)                                                        \
    SIZES(store_shared, width, false, true)

ACCESSORS(32)
ACCESSORS(64)

#define ROW(name, width)                                                                           \
    { name##_word_##width, name##_four_words_##width, name##_any_##width }
#define TABLE(width)                                                                               \
    {                                                                                              \
        ROW(load_global, width), ROW(store_global, width), ROW(load_shared, width),                \
            ROW(store_shared, width), {                                                            \
            load_scalars, load_scalars, load_scalars                                               \
        }                                                                                          \
    }

const NativeAccessor native_accessors[2][ACCESSOR_COUNT][ACCESSOR_SIZES] = {TABLE(32), TABLE(64)};
#else
const NativeAccessor native_accessors[2][ACCESSOR_COUNT][ACCESSOR_SIZES];
#endif
