// lanesim model occupancy
#include "sim/rules/occupancy.h"
#include "sim/cli/model/question.h"

enum { MOST_SASS_REGISTERS = 255, MOST_SCALAR_REGISTERS = 128 };

static BlockDemand read_demand(const Question *question) {
    const Config *config = question->config;
    bool is_amd = isa_of(config->gpu_arch) == ISA_AMDGPU;
    BlockDemand demand = {.lanes = lanes_of_arch((unsigned)config->gpu_arch)};
    demand.threads = (uint64_t)read_amount(question, OPTION_THREADS_IN_BLOCK, AMOUNT_EXTENT, 1,
                                           (double)config->sm_max_block_threads, REQUIRED);
    demand.registers =
        (uint64_t)read_amount(question, OPTION_THREAD_REGISTERS, AMOUNT_EXTENT, 1,
                              is_amd ? MAX_KERNEL_REGISTERS : MOST_SASS_REGISTERS, REQUIRED);
    demand.shared_bytes = (uint64_t)ceil(
        read_amount(question, OPTION_BLOCK_SHARED, AMOUNT_BYTES, 0, MAX_SHARED_BYTES, 0));
    demand.scalar_registers = (uint64_t)read_amount(question, OPTION_SCALAR_REGISTERS,
                                                    AMOUNT_EXTENT, 0, MOST_SCALAR_REGISTERS, 0);
    demand.barriers =
        (uint64_t)read_amount(question, OPTION_BARRIERS, AMOUNT_EXTENT, 0, BLOCK_BARRIERS, 1);
    if (demand.scalar_registers && !config->sm_scalar_registers)
        error_set(question->error, in_file("--scalar-registers"),
                  "they are no limit on %s: sm.scalar_registers is 0", config->name);
    return demand;
}

static void answer_limits(const Question *question, Occupancy occupancy) {
    Answer *answer = question->answer;
    json_t *limits = json_object();
    answer_row(answer, "Allowed by", "%s", "");
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (!has_limit(question->config, limit))
            continue;
        json_object_set_new(limits, occupancy_limit_name(limit),
                            json_integer((json_int_t)occupancy.allowed_by[limit]));
        text_add(&answer->text, "%s%s %s", limit ? ", " : "", occupancy_limit_name(limit),
                 label_count(occupancy.allowed_by[limit]).text);
    }
    json_object_set_new(answer->fields, "blocks_allowed_by", limits);
}

static void respond(const Question *question) {
    const Config *config = question->config;
    BlockDemand demand = read_demand(question);
    if (failed(question->error))
        return;
    Occupancy occupancy = launchable_occupancy(config, demand);
    uint64_t warps = occupancy.blocks * occupancy.warps_per_block;
    uint64_t in_subcore = most_warps_in_subcore(config, demand);
    Answer *answer = question->answer;
    text_add(&answer->text, "blocks of %s threads with %s registers each, and %s of shared memory",
             label_count(demand.threads).text, label_count(demand.registers).text,
             label_bytes((double)demand.shared_bytes).text);
    answer_number(answer, "blocks", (double)occupancy.blocks);
    answer_number(answer, "warps", (double)warps);
    answer_number(answer, "occupancy", ratio(warps, config->sm_max_warps));
    answer_string(answer, "limiter", occupancy_limit_name(occupancy.limiter));
    answer_number(answer, "warps_in_subcore", (double)in_subcore);
    answer_number(answer, "shared_carveout_bytes", (double)occupancy.shared_carveout);
    answer_row(answer, "Occupancy", "%.4g%%: %s block%s in an SM, with %s of its %s warps",
               percent(warps, config->sm_max_warps), label_count(occupancy.blocks).text,
               plural(occupancy.blocks), label_count(warps).text,
               label_count(config->sm_max_warps).text);
    answer_row(answer, "Limited by", "%s", occupancy_limit_name(occupancy.limiter));
    if (!occupancy.blocks) {
        text_add(&answer->text, ": ");
        explain_misfit(config, demand, occupancy.limiter, &answer->text);
    }
    answer_limits(question, occupancy);
    if (isa_of(config->gpu_arch) == ISA_AMDGPU)
        answer_row(answer, "In a SIMD", "up to %s waves, which is the occupancy that LLVM reports",
                   label_count(in_subcore).text);
}

bool command_model_occupancy(const Arguments *arguments, Error *error) {
    return ask("occupancy", respond, arguments, error);
}
