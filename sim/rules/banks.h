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
