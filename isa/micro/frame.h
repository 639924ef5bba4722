// What native code and the executor share. Every translation is compiled with this file.
#pragma once

#include "isa/tally.h"

enum { ADDRESS_PATTERNS = 8, MOST_NATIVE_LANES = 64 };

// A load or a store, as far as it is known before it runs. Each lane's address is its address
// register, shifted, plus a base that the lanes share.
typedef struct {
    uint16_t address;  // a row of registers
    uint16_t data[2];  // each part's first row; for a scalar load, an offset in the warp
    uint8_t bytes;     // of each part
    uint8_t shift;     // of the address
    uint8_t alignment; // that the instruction demands
    uint8_t window;    // the bits of a shared address that count
    uint8_t ordinal;   // among the global accesses of its region
    bool is_pair;      // the address has its high word in the next row
    bool is_signed, has_two_parts;
    int32_t gap;            // from the first part to the second
    uint32_t key;           // all that a pattern depends on, besides the registers and the lanes
    uint64_t rows_unspoilt; // by what it loads; see NativeFrame
} NativeAccess;

typedef enum {
    SHAPE_DENSE,    // each lane's word follows that of the lane before
    SHAPE_RUNS,     // the same holds within each chunk
    SHAPE_REPEATED, // the lanes of each chunk have one address
    SHAPE_SCATTERED,
} Shape;

// How the addresses in one register lie. Accesses often differ only in their bases, and share this.
typedef struct {
    _Alignas(32) uint32_t lows[MOST_NATIVE_LANES]; // the low word of each lane's address
    uint64_t lanes, lowest;
    uint32_t key;
    uint32_t extent;   // in bytes, from the lowest address to the end of the highest access
    uint32_t any_bits; // that are set in some address's distance from the lowest
    uint32_t shape;
} AddressPattern;

typedef struct NativeFrame NativeFrame;

// False, with nothing changed, if the access must be left to the interpreter.
typedef bool (*NativeAccessor)(NativeFrame *frame, const NativeAccess *access, uint64_t lanes,
                               uint64_t base);

typedef enum {
    ACCESSOR_LOAD_GLOBAL,
    ACCESSOR_STORE_GLOBAL,
    ACCESSOR_LOAD_SHARED,
    ACCESSOR_STORE_SHARED,
    ACCESSOR_LOAD_SCALARS,
    ACCESSOR_COUNT
} AccessorKind;

// Each kind has an accessor for one word, for four words, and for any size.
enum { ACCESSOR_SIZES = 3 };

// One run of a warp through native code.
struct NativeFrame {
    uint8_t *warp, *machine; // the vendor's own
    uint8_t *registers, *shared;
    const NativeAccessor (*accessors)[ACCESSOR_SIZES];
    Tally *tallies;
    uint64_t threads;       // the lanes that count in the tallies
    uint64_t limit;         // the instruction at which a straight run would use up its time slice
    uint64_t rows_unspoilt; // a bit, modulo 64, for each row that has not changed since its pattern
    AddressPattern patterns[ADDRESS_PATTERNS];
};

// Added to an instruction's index when the interpreter must run that one.
#define LEAVES_NATIVE_CODE UINT32_C(0x80000000)

// Runs from the instruction `at` to one that it cannot run, and returns that one's index.
typedef uint32_t (*NativeCode)(NativeFrame *frame, uint32_t at);
