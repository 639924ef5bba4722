// Copies of tensors that are not plain tiles, and a tensor map that a kernel makes from nothing.
#include "../../traces/async.cuh"
#include "../programs/check.cuh"

#include <cuda/ptx>
#include <vector>

namespace ptx = cuda::ptx;

enum { CHANNELS = 4, WIDTH = 5, HEIGHT = 4, DEPTH = 3, IMAGES = 2, PIXELS = 40 };
enum { ROWS = WIDTH * HEIGHT * DEPTH * IMAGES };

struct Tile {
    alignas(128) float rows[PIXELS][CHANNELS];
    Barrier landed;

    __device__ void expect(int count) {
        landed.init(1);
        landed.arrive_and_expect(count * sizeof *rows);
    }
    __device__ void show(int count, float *out) {
        landed.wait(0);
        memcpy(out, rows, count * sizeof *rows);
    }
};

static __global__ void load_pixels(const __grid_constant__ CUtensorMap map, float *out) {
    __shared__ Tile tile;
    tile.expect(PIXELS);
    asm volatile(
        "cp.async.bulk.tensor.5d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
        " [%0], [%1, {0, 1, 1, 1, 0}], [%2], {%3, %4, %3};" ::"r"(shared_address(&tile)),
        "l"(&map), "r"(shared_address(&tile.landed)), "h"(short(1)), "h"(short(2))
        : "memory");
    tile.show(PIXELS, out);
}

static void check_pixels(Buffer<float> &tensor) {
    void *encode = nullptr;
    CUDA(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeIm2col", &encode, 12000,
                                          cudaEnableDefault));
    cuuint64_t sizes[] = {CHANNELS, WIDTH, HEIGHT, DEPTH, IMAGES};
    cuuint64_t pitches[] = {16, 16 * WIDTH, 16 * WIDTH * HEIGHT, 16 * WIDTH * HEIGHT * DEPTH};
    cuuint32_t steps[] = {1, 2, 1, 1, 1};
    int lower[] = {-1, -2, 0}, upper[] = {0, -2, -1};
    CUtensorMap map;
    auto describe = [&] {
        return ((decltype(&cuTensorMapEncodeIm2col))encode)(
            &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 5, tensor, sizes, pitches, lower, upper,
            CHANNELS, PIXELS, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
            CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    };
    EXPECT(describe() == CUDA_SUCCESS);
    Buffer<float> out(PIXELS * CHANNELS);
    load_pixels<<<1, 1>>>(map, out);
    std::vector<int> rows;
    for (int w = 1, h = 1, d = 1, n = 0; rows.size() < PIXELS;) {
        bool inside = w + 1 < WIDTH && h + 2 < HEIGHT && d + 1 < DEPTH && n < IMAGES;
        rows.push_back(inside ? ((n * DEPTH + d + 1) * HEIGHT + h + 2) * WIDTH + w + 1 : -1);
        if ((w += 2) >= WIDTH && (w = -1, ++h >= HEIGHT - 2) && (h = -2, ++d >= DEPTH - 1))
            d = 0, n++;
    }
    expect("im2col", out,
           [&](int i) { return rows[i / 4] < 0 ? 0 : tensor[4 * rows[i / 4] + i % 4]; });
    lower[0] = -17;
    EXPECT(describe() == CUDA_ERROR_INVALID_VALUE);
}

// It describes one row at a time, and fills with NaN.
static __global__ void make_map(CUtensorMap *map, float *tensor) {
    constexpr ptx::n32_t<0> first;
    constexpr ptx::n32_t<1> second;
    ptx::tensormap_replace_global_address(ptx::space_global, map, tensor);
    ptx::tensormap_replace_rank(ptx::space_global, map, 1);
    ptx::tensormap_replace_box_dim(ptx::space_global, map, first, int(CHANNELS));
    ptx::tensormap_replace_box_dim(ptx::space_global, map, second, 1);
    ptx::tensormap_replace_global_dim(ptx::space_global, map, first, int(CHANNELS));
    ptx::tensormap_replace_global_dim(ptx::space_global, map, second, int(ROWS));
    ptx::tensormap_replace_global_stride(ptx::space_global, map, first, 16ll);
    ptx::tensormap_replace_elemtype(ptx::space_global, map, ptx::n32_t<11>());
    ptx::tensormap_replace_fill_mode(ptx::space_global, map, second);
    ptx::fence_proxy_tensormap_generic(ptx::sem_release, ptx::scope_gpu);
}

// Hopper has to take four rows one at a time. Blackwell can also put them back, and mask bytes.
static __global__ void move_rows(const CUtensorMap *map, float *out, float *masked) {
    __shared__ Tile tile;
    tile.expect(4);
    const int from[] = {0, 7, 100, ROWS, 2};
#if __CUDA_ARCH__ < 1000
    for (int i = 0; i < 4; i++) {
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile.rows[8 * i], map,
                                  {0, from[i + 1]}, &tile.landed.state);
    }
    tile.landed.wait(0);
    for (int i = 0; i < 4; i++)
        memcpy(out + 4 * i, tile.rows[8 * i], 16);
#else
    ptx::cp_async_bulk_tensor_tile_gather4(ptx::space_shared, ptx::space_global, tile.rows, map,
                                           from, &tile.landed.state);
    tile.show(4, out);
    ptx::cp_async_bulk_tensor_tile_scatter4(ptx::space_global, ptx::space_shared, map,
                                            {0, 9, 0, ROWS + 1, 50}, tile.rows);
    ptx::cp_async_bulk_cp_mask(ptx::space_global, ptx::space_shared, masked, tile.rows, 32,
                               uint16_t(0x0f0f));
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
#endif
}

int main() {
    // One element has a bit that TF32 has no room for.
    Buffer<float> tensor(ROWS * CHANNELS, [](int i) { return i + 1 + (i == 8) * 0x1p-12f; });
    check_pixels(tensor);
    Buffer<char> map(sizeof(CUtensorMap));
    Buffer<uint32_t> out(16);
    Buffer<float> masked(8);
    make_map<<<1, 1>>>((CUtensorMap *)map.device, tensor);
    move_rows<<<1, 1>>>((CUtensorMap *)map.device, (float *)out.device, masked);
    const int rows[] = {7, 100, -1, 2};
    expect("gathered", out, [&](int i) {
        return rows[i / 4] < 0 ? 0x7ff77ff7 : uint32_t(bits_of(4.0f * rows[i / 4] + i % 4 + 1));
    });
    cudaDeviceProp device;
    CUDA(cudaGetDeviceProperties(&device, 0));
    if (device.major >= 10) {
        expect("masked", masked, [&](int i) { return i % 2 ? 0 : 4.0f * rows[i / 4] + i % 4 + 1; });
        expect("scattered", tensor, [](int i) {
            int row = i / 4 == 9 ? 7 : i / 4 == 0 ? 100 : i / 4 == 50 ? 2 : i / 4;
            return 4 * row + i % 4 + 1 + (i == 8) * 0x1p-12f;
        });
    }
    return finish();
}
