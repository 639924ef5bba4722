// Configuration values: integers in a base unit, written and read in the units that people use.
#pragma once

#include "sim/base/text.h"

typedef enum {
    VALUE_COUNT,
    VALUE_CYCLES,
    VALUE_FINE_CYCLES, // thousandths of a cycle
    VALUE_SIZE,        // bytes
    VALUE_FREQUENCY,   // hertz
    VALUE_BANDWIDTH,   // bytes a second
    VALUE_TIME,        // picoseconds
    VALUE_ENERGY,      // femtojoules
    VALUE_POWER,       // microwatts
    VALUE_VOLTAGE,     // millivolts
    VALUE_FLAG,
    VALUE_COMPACTION, // none or block
    VALUE_ARCH,       // see isa/arch.h; the limits are those of SM versions
    VALUE_POLICY,     // its number; both limits are its kind. Only config.h can read or write one.
    VALUE_CARVEOUTS,  // a set of sizes: bit i stands for i * CARVEOUT_STEP bytes
} ValueKind;

enum { CARVEOUT_STEP = 4096 };

#define KIB(n) ((uint64_t)(n) << 10)
#define MIB(n) ((uint64_t)(n) << 20)
#define MHZ(n) (UINT64_C(1000000) * (n))
#define GBPS(n) (UINT64_C(1000000000) * (n))
#define NS(n) (UINT64_C(1000) * (n))
#define PJ(n) (UINT64_C(1000) * (n))
#define WATTS(n) (UINT64_C(1000000) * (n))

typedef struct {
    ValueKind kind;
    uint64_t least, most; // for numbers
} ValueType;

// False if `text` is not of the type or is out of its range.
bool value_parse(ValueType type, const char *text, uint64_t *value);

// Adds the value in a form that value_parse reads back exactly.
void value_format(ValueKind kind, uint64_t value, Text *text);

// Adds what the type allows, such as "a size from 1KiB to 4GiB".
void value_describe(ValueType type, Text *text);
