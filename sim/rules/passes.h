// How many passes one access takes through the pipe of shared memory or of the L1.
#pragma once

#include "isa/instruction.h"
#include "sim/config/config.h"
#include "sim/rules/banks.h"
#include "sim/rules/coalesce.h"

// Those that have an address are not always all that are enabled. `storage` may hold the result.
const Addresses *addresses_used(const Instruction *instruction, const Addresses *addresses,
                                Addresses *storage);

BankCost shared_bank_cost(const Config *config, const Instruction *instruction,
                          const Addresses *addresses, BankMemo *memo);

// The banks' passes, or more if sending the addresses and data of a warp of `lanes` takes longer.
unsigned shared_passes(const Config *config, const Instruction *instruction, unsigned lanes,
                       BankCost cost);

// For a shuffle or a match; and the cycles that a match of so many passes adds after the last.
unsigned exchange_passes(const Instruction *instruction, uint64_t distinct_values);
Cycle exchange_delay(const Config *config, const Instruction *instruction, unsigned passes);

// For a global or local access that touches these lines.
unsigned cached_passes(const Config *config, const Instruction *instruction,
                       const Addresses *addresses, const LineAccess *lines, unsigned count,
                       BankMemo *memo);
