// What the copies of runs of bytes share with those of tensors.
#pragma once

#include "isa/sass/semantics/operation.h"

enum { PIECE = 16 };

// From a pair of uniform registers.
uint64_t bulk_global_address(const Step *step, const Term *term);

// Fills in the record's operands as for one run of bytes.
void report_copy(Step *step, BulkKind kind, uint64_t bytes, uint64_t address);

// Stores, or reduces into what is there. Elements have the instruction's type if `type` has no
// kind.
void write_copied_bytes(const Step *step, NumberType type, uint8_t *to, const uint8_t *from,
                        size_t bytes);

// The blocks that a load writes to. Its first register has the place, and its second the mbarrier.
uint32_t copy_receivers(const Step *step, uint32_t multicast);
void signal_delivery(Step *step, uint32_t blocks, uint64_t bytes);

// How a copy touches its destination.
TouchKind kind_of_copy(const Step *step);

// The first is in the shared memory of one of the cluster's blocks. Both add to the access log, and
// return NULL after a fault.
uint8_t *reach_in_block(const Step *step, uint32_t address, unsigned rank, uint64_t bytes,
                        unsigned alignment, TouchKind kind);
uint8_t *reach_in_global(const Step *step, uint64_t address, uint64_t bytes, unsigned alignment,
                         TouchKind kind);
