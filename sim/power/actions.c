#include "sim/power/actions.h"

#include "sim/base/sectors.h"

// A stream uses about half of each row that it opens before another request closes it.
#define ROW_USE 0.5

Cost cost_of_products(MmaType type) {
    static const Cost costs[MMA_TYPE_COUNT] = {
        [MMA_NONE] = COST_TENSOR_16, [MMA_FP16] = COST_TENSOR_16, [MMA_BF16] = COST_TENSOR_16,
        [MMA_TF32] = COST_TENSOR_32, [MMA_FP32] = COST_TENSOR_32, [MMA_FP64] = COST_TENSOR_64,
        [MMA_INT8] = COST_TENSOR_8,  [MMA_FP8] = COST_TENSOR_8,   [MMA_FP4] = COST_TENSOR_4};
    return costs[type];
}

// COST_COUNT if its lanes do no arithmetic. An access adds up an address.
static Cost cost_in_lanes(Unit unit) {
    switch (unit) {
    case UNIT_ALU:
    case UNIT_VECTOR:
    case UNIT_LSU:
    case UNIT_SHARED:
        return COST_ALU;
    case UNIT_IMAD:
        return COST_IMAD;
    case UNIT_FMA:
        return COST_FP32;
    case UNIT_FP16:
        return COST_FP16;
    case UNIT_FP64:
        return COST_FP64;
    case UNIT_SFU:
        return COST_SFU;
    default:
        return COST_COUNT;
    }
}

static unsigned vector_registers(const Operands *operands) {
    unsigned count = 0;
    for (unsigned i = 0; i < operands->count; i++)
        count += operands->items[i].file == FILE_VECTOR ? operands->items[i].count : 0;
    return count;
}

void count_instruction(Actions *actions, const Instruction *instruction, Executions executions) {
    double *counts = actions->counts;
    Cost cost = cost_in_lanes(instruction->unit);
    counts[COST_ISSUE] += executions.executed;
    counts[COST_REGISTER] += executions.enabled * (vector_registers(&instruction->reads) +
                                                   vector_registers(&instruction->writes));
    if (cost != COST_COUNT)
        counts[cost] += executions.enabled * (cost == COST_FP32 && instruction->does_two ? 2 : 1);
    if (instruction->action == ACTION_COMPUTE)
        counts[cost_of_products(instruction->mma_type)] +=
            executions.enabled / executions.width * instruction->mma_products;
}

// Bulk copies and the tensor cores use shared memory's banks a line at a time.
void count_traffic(Actions *actions, const Counters *c) {
    double *counts = actions->counts;
    for (MmaType type = 0; type < MMA_TYPE_COUNT; type++)
        counts[cost_of_products(type)] += (double)c->async_products[type];
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++) {
        counts[COST_SHARED] += (double)c->shared[kind].passes;
        counts[COST_L1] += (double)(c->global[kind].sectors + c->local[kind].sectors);
        counts[COST_L2] += (double)c->l2_sectors[kind];
    }
    counts[COST_SHARED] += (double)(c->operand_bytes + c->bulk_bytes_read + c->bulk_bytes_written +
                                    c->multicast_bytes + c->remote_bytes) /
                           LINE_BYTES;
    counts[COST_CROSSBAR] += (double)(c->sectors_to_sms + c->sectors_from_sms);
    counts[COST_L2] += (double)(c->l2_far_sectors + c->dram_sectors_read + c->dram_sectors_written);
    counts[COST_L2_LINK] += (double)c->l2_far_sectors;
    counts[COST_LLC] += (double)(c->llc_sectors_read + c->llc_sectors_written);
    counts[COST_DRAM] += (double)(c->dram_sectors_read + c->dram_sectors_written);
    counts[COST_DRAM_ROW] += (double)(c->dram_requests - c->dram_row_hits);
    counts[COST_SM_CYCLE] += (double)c->sm_active_cycles;
}

void count_dram_bytes(Actions *actions, double bytes, double row_bytes) {
    actions->counts[COST_L2] += bytes / SECTOR_BYTES;
    actions->counts[COST_DRAM] += bytes / SECTOR_BYTES;
    actions->counts[COST_DRAM_ROW] += bytes / (ROW_USE * row_bytes);
}
