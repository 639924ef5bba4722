#include "sim/rules/coalesce.h"

// An offset into a thread's local window.
enum { LOCAL_OFFSET_BITS = 24 };

typedef struct {
    LineAccess *lines;
    unsigned count;
    uint64_t highest; // addresses mostly ascend, and a line beyond this needs no search
} Gathered;

static void gather_line(Gathered *gathered, uint64_t line, WordMask words, uint32_t lanes) {
    for (unsigned i = line <= gathered->highest ? gathered->count : 0; i--;) {
        if (gathered->lines[i].line == line) {
            gathered->lines[i].words |= words;
            gathered->lines[i].lanes += lanes;
            return;
        }
    }
    gathered->lines[gathered->count++] = (LineAccess){line, words, lanes};
    gathered->highest = max_u64(gathered->highest, line);
}

static uint64_t last_byte(uint64_t first, uint64_t bytes) {
    return first + min_u64(bytes - 1, UINT64_MAX - first);
}

static void gather_range(Gathered *gathered, uint64_t first, uint64_t bytes, uint32_t lanes) {
    uint64_t last = last_byte(first, bytes);
    for (uint64_t line = first / LINE_BYTES; line <= last / LINE_BYTES; line++)
        gather_line(gathered, line, words_in_range(line, first, last), lanes);
}

// Lanes that follow one another in memory, with no need to visit each.
static void gather_run(Gathered *gathered, uint64_t first, unsigned lanes, unsigned access_bytes) {
    uint64_t last = last_byte(first, (uint64_t)lanes * access_bytes);
    for (uint64_t line = first / LINE_BYTES; line <= last / LINE_BYTES; line++) {
        uint32_t from = (uint32_t)(max_u64(line * LINE_BYTES, first) - first);
        uint32_t to = (uint32_t)(min_u64(line * LINE_BYTES + LINE_BYTES - 1, last) - first);
        gather_line(gathered, line, words_in_range(line, first, last),
                    to / access_bytes - from / access_bytes + 1);
    }
}

// How many lanes from `lane` on are a run.
static unsigned run_length(const Addresses *addresses, unsigned lane, unsigned access_bytes) {
    unsigned length = 1;
    for (LaneMask later = addresses->lanes >> lane >> 1; later & 1; later >>= 1, length++) {
        uint64_t address = lane_address(addresses, lane + length);
        if (address != lane_address(addresses, lane + length - 1) + access_bytes ||
            address < access_bytes)
            break;
    }
    return length;
}

unsigned coalesce(const Addresses *addresses, unsigned access_bytes, LineAccess *lines) {
    LaneMask lanes = addresses->lanes;
    Gathered gathered = {lines, 0, 0};
    if (addresses->strided && addresses->stride == access_bytes && lanes_are_adjacent(lanes)) {
        gather_run(&gathered, addresses->base, count_bits(lanes), access_bytes);
    } else if (addresses->strided && addresses->stride == 0) {
        gather_range(&gathered, addresses->base, access_bytes, count_bits(lanes));
    } else {
        while (lanes) {
            unsigned lane = lowest_bit(lanes);
            unsigned length = run_length(addresses, lane, access_bytes);
            if (length > 1)
                gather_run(&gathered, lane_address(addresses, lane), length, access_bytes);
            else
                gather_range(&gathered, lane_address(addresses, lane), access_bytes, 1);
            lanes &= ~low_bits(lane + length);
        }
    }
    return gathered.count;
}

unsigned coalesce_local(const Addresses *addresses, unsigned access_bytes, unsigned warp_lanes,
                        uint64_t warp_base, LineAccess *lines) {
    Gathered gathered = {lines, 0, 0};
    FOR_EACH_BIT(lane, addresses->lanes) {
        uint64_t offset = lane_address(addresses, (unsigned)lane) & low_bits(LOCAL_OFFSET_BITS);
        for (uint64_t word = offset / WORD_BYTES; word * WORD_BYTES < offset + access_bytes;
             word++) {
            uint64_t address = warp_base + (word * warp_lanes + lane) * WORD_BYTES;
            gather_line(&gathered, address / LINE_BYTES,
                        (WordMask)bit(address / WORD_BYTES % WORDS_PER_LINE), 1);
        }
    }
    return gathered.count;
}

// The exclusive or of a line's digits. With four banks it gives the passes that Ernst's gpu-strides
// counted on an A100.
static uint64_t tag_hash(uint64_t line, unsigned digit_bits) {
    for (unsigned shift = digit_bits; shift < 64; shift *= 2)
        line ^= line >> shift;
    return line & low_bits(digit_bits);
}

unsigned busiest_tag_bank(const LineAccess *lines, unsigned count, unsigned banks) {
    enum { MOST_BANKS = 64 };
    uint16_t in_bank[MOST_BANKS] = {0};
    unsigned digit_bits = 1;
    while (bit(digit_bits) < banks)
        digit_bits++;
    unsigned most = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t hash = tag_hash(lines[i].line, digit_bits);
        most = (unsigned)max_u64(most, ++in_bank[hash < banks ? hash : hash - banks]);
    }
    return most;
}
