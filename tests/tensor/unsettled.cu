// Forms whose result NVIDIA's documentation does not settle. The argument names the one to reach.
#include "../../traces/async.cuh"
#include "../programs/check.cuh"

#include <string>

enum { CHANNELS = 16, WIDTH = 6, IMAGES = 4 };

#define LOAD(mode, more)                                                                           \
    __shared__ alignas(1024) float tile[136][CHANNELS];                                            \
    __shared__ Barrier landed;                                                                     \
    landed.init(1);                                                                                \
    asm volatile("cp.async.bulk.tensor.3d.shared::cta.global" mode                                 \
                 ".mbarrier::complete_tx::bytes [%0], [%1, {0, 0, 0}], [%2]" more                  \
                 ";" ::"r"(shared_address(tile)),                                                  \
                 "l"(map), "r"(shared_address(&landed)), "h"(short(2)), "h"(short(0)))

static __global__ void load_wide(const CUtensorMap *map) {
    LOAD(".im2col::w", ", {%3, %4}");
}

static __global__ void load_128(const CUtensorMap *map) {
    LOAD(".im2col::w::128", ", {%3, %4}");
}

#define REPLACE(field, value)                                                                      \
    asm volatile("tensormap.replace.tile." field ".b1024.b32 [%0], " value ";" ::"l"(map))

// A map of zeros is one of single bytes.
static __global__ void edit_and_load(CUtensorMap *map, char which) {
    REPLACE("rank", "2");
    if (which == '9')
        REPLACE("swizzle_mode", "4");
    else if (which == 'f')
        REPLACE("swizzle_atomicity", "2");
    else
        REPLACE("interleave_layout", "1");
    LOAD("", "");
}

static __global__ void ask_order(cudaTextureObject_t texture, float *out) {
    int order;
    asm("txq.channel_order.b32 %0, [%1];" : "=r"(order) : "l"(texture));
    *out = order;
}

static __global__ void index_outside(cudaTextureObject_t texture, float4 *out) {
    asm("tex.level.1d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {-1}], 0;"
        : "=f"(out->x), "=f"(out->y), "=f"(out->z), "=f"(out->w)
        : "l"(texture));
}

static CUtensorMap wide_map(float *tensor, CUtensorMapIm2ColWideMode mode) {
    void *encode = nullptr;
    CUDA(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeIm2colWide", &encode, 12080,
                                          cudaEnableDefault));
    cuuint64_t sizes[] = {CHANNELS, WIDTH, IMAGES}, pitches[] = {64, 64 * WIDTH};
    cuuint32_t steps[] = {1, 1, 1};
    static CUtensorMap map;
    CUresult result = ((decltype(&cuTensorMapEncodeIm2colWide))encode)(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3, tensor, sizes, pitches, 0, 0, CHANNELS, WIDTH - 1,
        steps, CU_TENSOR_MAP_INTERLEAVE_NONE, mode, CU_TENSOR_MAP_SWIZZLE_64B,
        CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    EXPECT(result == CUDA_SUCCESS);
    return map;
}

int main(int, char **argv) {
    std::string which = argv[1];
    Buffer<float> tensor(CHANNELS * WIDTH * IMAGES);
    Buffer<CUtensorMap> maps(3, [&](int i) {
        return i < 2 ? wide_map(tensor, CUtensorMapIm2ColWideMode(i)) : CUtensorMap{};
    });
    if (which == "edge") {
        load_wide<<<1, 1>>>(maps);
    } else if (which == "128" || which == "mode") {
        load_128<<<1, 1>>>(maps.device + (which == "128"));
    } else if (which == "order" || which == "level") {
        cudaResourceDesc resource = {cudaResourceTypeLinear};
        resource.res.linear = {tensor.device, cudaCreateChannelDesc<float>(), 64};
        cudaTextureDesc sampling = {};
        cudaTextureObject_t texture;
        CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
        if (which == "order")
            ask_order<<<1, 1>>>(texture, tensor);
        else
            index_outside<<<1, 1>>>(texture, (float4 *)tensor.device);
    } else {
        edit_and_load<<<1, 1>>>(maps.device + 2, which[0]);
    }
    CUDA(cudaDeviceSynchronize());
}
