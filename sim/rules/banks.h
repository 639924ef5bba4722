// How many passes through the banks of shared memory, or of the L1's data, an access takes.
#pragma once

#include "isa/lanes.h"

enum { MAX_BANKS = 64 };

typedef enum {
    BANKS_CACHED, // lanes on one word share a pass
    BANKS_SHARED, // and wide loads that come in equal pairs share one too
    BANKS_ATOMIC, // no two lanes share a pass through a bank
} BankRule;

typedef struct {
    unsigned passes;
    unsigned conflicts; // the passes that an ideal layout would have saved
} BankCost;

BankCost bank_cost(const Addresses *addresses, unsigned access_bytes, unsigned banks,
                   BankRule rule);

// The last cost that was worked out for one instruction. Its next execution nearly always has the
// same pattern of addresses, moved by whole words, and that costs the same.
typedef struct {
    LaneMask lanes; // 0 if there is none
    BankRule rule;
    bool strided;
    BankCost cost;
    uint64_t stride;
    uint64_t offsets[MAX_LANES]; // from the first lane's word
} BankMemo;

// The same as bank_cost. `memo` may be NULL, and is otherwise only ever used for one size and
// number of banks.
BankCost bank_cost_with(BankMemo *memo, const Addresses *addresses, unsigned access_bytes,
                        unsigned banks, BankRule rule);
