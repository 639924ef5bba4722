#include "sim/config/peaks.h"

#include "isa/arch.h"

KeyId tensor_key(MmaType type) {
    static const KeyId keys[MMA_TYPE_COUNT] = {
        [MMA_FP16] = KEY_tensor_fp16, [MMA_BF16] = KEY_tensor_bf16, [MMA_TF32] = KEY_tensor_tf32,
        [MMA_FP64] = KEY_tensor_fp64, [MMA_INT8] = KEY_tensor_int8, [MMA_FP8] = KEY_tensor_fp8,
        [MMA_FP4] = KEY_tensor_fp4,   [MMA_FP32] = KEY_tensor_fp32,
    };
    return keys[type];
}

uint64_t tensor_rate(const Config *config, MmaType type) {
    return type == MMA_NONE ? 0 : config_value(config, tensor_key(type));
}

uint64_t lane_rate(const Config *config, MmaType type) {
    switch (type) {
    case MMA_FP64:
        return config->sm_fp64_lanes;
    case MMA_FP32: // the lanes of a compute unit take a pair as quickly as one
        return config->sm_fma_lanes * (isa_of(config->gpu_arch) == ISA_AMDGPU ? 2 : 1);
    case MMA_FP16:
        return 2 * config->sm_fp16_lanes;
    default:
        return 0;
    }
}

double lane_peak(const Config *config, MmaType type) {
    return 2 * (double)(lane_rate(config, type) * config->sm_count) * (double)config->core_clock;
}

double tensor_peak(const Config *config, MmaType type) {
    uint64_t hertz = config->tensor_rated_clock && type != MMA_FP64
                         ? min_u64(config->tensor_rated_clock, config->core_clock)
                         : config->core_clock;
    return 2 * (double)(tensor_rate(config, type) * config->sm_count) * (double)hertz;
}
