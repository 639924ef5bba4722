// Textures and surfaces. Coordinates are multiples of 1/4 and texels small, so blends are exact.
#include "check.cuh"

#include <cuda_fp16.h>

enum { WIDTH = 8, HEIGHT = 4, DEPTH = 6, THREADS = 64 };

__host__ __device__ float texel(int x, int y, int z, int channel = 0) {
    return x + 10 * y + 100 * z + 1000 * channel;
}

// Runs from before the first texel to past the last.
__host__ __device__ float place(int thread) {
    return thread / 4.0f - 3;
}

static int clamp(int index, int size) {
    return index < 0 ? 0 : index < size ? index : size - 1;
}

template <class F> __global__ void evaluate(float *out, F function) {
    out[threadIdx.x] = function(threadIdx.x);
}

template <class Device, class Host> void check(const char *what, Device device, Host host) {
    Buffer<float> out(THREADS);
    evaluate<<<1, THREADS>>>(out.device, device);
    expect(what, out, host);
}

#define FETCHES(device, host)                                                                      \
    check(                                                                                         \
        #device, [=] __device__(int i) -> float { return device; },                                \
        [=](int i) -> float { return host; })

static cudaResourceDesc array_of(int width, int height, int depth, unsigned flags) {
    static float4 texels[DEPTH * WIDTH * WIDTH];
    int rows = height ? height : 1, slices = depth ? depth : 1;
    for (int i = 0; i < width * rows * slices; i++) {
        int x = i % width, y = i / width % rows, z = i / width / rows;
        texels[i] = {texel(x, y, z, 0), texel(x, y, z, 1), texel(x, y, z, 2), texel(x, y, z, 3)};
    }
    cudaResourceDesc resource = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float4>();
    CUDA(cudaMalloc3DArray(&resource.res.array.array, &format,
                           make_cudaExtent(width, height, depth), flags));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(texels, width * sizeof(float4), width, rows);
    copy.dstArray = resource.res.array.array;
    copy.extent = make_cudaExtent(width, rows, slices);
    copy.kind = cudaMemcpyHostToDevice;
    CUDA(cudaMemcpy3D(&copy));
    return resource;
}

static cudaTextureObject_t texture_of(cudaResourceDesc resource,
                                      cudaTextureAddressMode edge = cudaAddressModeClamp,
                                      bool filters = false, bool normalised = false) {
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = sampling.addressMode[2] = edge;
    sampling.filterMode = filters ? cudaFilterModeLinear : cudaFilterModePoint;
    sampling.normalizedCoords = normalised;
    sampling.borderColor[0] = -1;
    cudaTextureObject_t texture;
    CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

template <class T>
static cudaTextureObject_t linear_texture(T *memory, int count, cudaChannelFormatDesc format,
                                          cudaTextureReadMode mode = cudaReadModeElementType) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {memory, format, count * sizeof(T)};
    cudaTextureDesc sampling = {};
    sampling.readMode = mode;
    cudaTextureObject_t texture;
    CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

static void check_linear_memory() {
    Buffer<short> shorts(40, [](int i) { return -800 * i; });
    auto whole = linear_texture(shorts.device, 40, cudaCreateChannelDesc<short>());
    FETCHES(tex1Dfetch<short>(whole, i - 2), i >= 2 && i < 42 ? -800 * (i - 2) : 0);
    auto scaled = linear_texture(shorts.device, 40, cudaCreateChannelDesc<short>(),
                                 cudaReadModeNormalizedFloat);
    FETCHES(tex1Dfetch<float>(scaled, i % 40), -800 * (i % 40) / 32767.0);
    Buffer<unsigned short> halves(THREADS,
                                  [](int i) { return __half_as_ushort(__half(i / 8.0f)); });
    auto widened = linear_texture(halves.device, THREADS, cudaCreateChannelDescHalf());
    FETCHES(tex1Dfetch<float>(widened, i), i / 8.0f);

    Buffer<float> rows(16 * HEIGHT, [](int i) { return texel(i % 16, i / 16, 0); });
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {rows.device, cudaCreateChannelDesc<float>(), WIDTH, HEIGHT, 64};
    auto pitched = texture_of(resource);
    FETCHES(tex2D<float>(pitched, place(i), 2), texel(clamp(floorf(place(i)), WIDTH), 2, 0));
    CUDA(cudaDestroyTextureObject(pitched));
    EXPECT(cudaDestroyTextureObject(pitched) == cudaErrorInvalidValue);
    cudaGetLastError();
}

static void check_edges_and_filters() {
    cudaResourceDesc plane = array_of(WIDTH, HEIGHT, 0, cudaArrayTextureGather);
    auto index = [](int i) { return int(floorf(place(i))); };
    auto bordered = texture_of(plane, cudaAddressModeBorder);
    FETCHES(tex2D<float4>(bordered, place(i), 1).x,
            index(i) == clamp(index(i), WIDTH) ? texel(index(i), 1, 0) : -1);
    auto wrapped = texture_of(plane, cudaAddressModeWrap, false, true);
    FETCHES(tex2D<float4>(wrapped, place(i) / WIDTH, 0.5f).z, texel(index(i) & 7, 2, 0, 2));
    auto mirrored = texture_of(plane, cudaAddressModeMirror, false, true);
    FETCHES(tex2D<float4>(mirrored, place(i) / WIDTH, 0).w,
            texel(index(i) & 8 ? ~index(i) & 7 : index(i), 0, 0, 3));
    auto filtered = texture_of(plane, cudaAddressModeClamp, true);
    FETCHES(tex2D<float4>(filtered, place(i), 1.75f).x,
            fminf(fmaxf(place(i) - 0.5f, 0), WIDTH - 1) + 12.5f);
    auto plain = texture_of(plane);
    auto digest = [] __host__ __device__(float4 v) { return v.x + 2 * v.y + 4 * v.z + 8 * v.w; };
    FETCHES(digest(tex2D<float4>(plain, i % 8, 3)), 15 * texel(i % 8, 3, 0) + 34000);
    FETCHES(digest(tex2Dgather<float4>(plain, i % 7 + 1, 2, 1)),
            digest({texel(i % 7, 2, 0, 1), texel(i % 7 + 1, 2, 0, 1), texel(i % 7 + 1, 1, 0, 1),
                    texel(i % 7, 1, 0, 1)}));
    FETCHES(tex2Dgather<float4>(plain, i % 7 + 1, 2, 2).w, texel(i % 7, 1, 0, 2));
    FETCHES(tex2DGrad<float4>(plain, i % 8, 1, {0, 1}, {1, 0}).x, texel(i % 8, 1, 0));

    Buffer<cudaTextureObject_t> table(2, [=](int i) { return i ? bordered : plain; });
    const cudaTextureObject_t *handles = table;
    FETCHES(tex2D<float4>(handles[i % 2], -1, i % 4).x, i % 2 ? -1 : texel(0, i % 4, 0));
    FETCHES(tex2Dgather<float4>(handles[i % 2], 1, 2, 0).w, texel(0, 1, 0));
    FETCHES(tex2Dgather<float4>(handles[i % 2], 1, 2, 2).w, texel(0, 1, 0, 2));
    FETCHES(tex2DGrad<float4>(handles[i % 2], 3, 2, {0, 1}, {1, 0}).x, texel(3, 2, 0));
}

static void check_shapes() {
    auto line = texture_of(array_of(WIDTH, 0, 0, 0), cudaAddressModeBorder, true);
    FETCHES(tex1D<float4>(line, 1 + i % 20 / 4.0f).x, 0.5f + i % 20 / 4.0f);
    auto volume = texture_of(array_of(WIDTH, HEIGHT, DEPTH, 0), cudaAddressModeClamp, true);
    FETCHES(tex3D<float4>(volume, 1, 2.5f, 1 + i % 16 / 4.0f).x, 70.5f + 25 * (i % 16));
    auto lines = texture_of(array_of(WIDTH, 0, DEPTH, cudaArrayLayered));
    FETCHES(tex1DLayered<float4>(lines, 3, i % 8).x, texel(3, 0, clamp(i % 8, DEPTH)));
    auto planes = texture_of(array_of(WIDTH, HEIGHT, DEPTH, cudaArrayLayered));
    FETCHES(tex2DLayered<float4>(planes, i % 8, 1, i % 5).y, texel(i % 8, 1, i % 5, 1));
    FETCHES(tex2DLayeredGrad<float4>(planes, 2, 1, i % 5, {0, 1}, {1, 0}).x, texel(2, 1, i % 5));
    auto cube =
        texture_of(array_of(WIDTH, WIDTH, 6, cudaArrayCubemap), cudaAddressModeClamp, false, true);
    FETCHES(texCubemap<float4>(cube, i % 2 ? -2 : 2, 1.25f, 0.25f).x,
            i % 2 ? texel(4, 1, 1) : texel(3, 1, 0));
}

static void check_surfaces() {
    cudaResourceDesc plane = array_of(WIDTH, HEIGHT, 0, cudaArraySurfaceLoadStore);
    cudaResourceDesc volume = array_of(WIDTH, HEIGHT, DEPTH, cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t flat, deep;
    CUDA(cudaCreateSurfaceObject(&flat, &plane));
    CUDA(cudaCreateSurfaceObject(&deep, &volume));
    FETCHES(surf2Dread<float4>(flat, 16 * (i - 3), 9, cudaBoundaryModeClamp).y,
            texel(clamp(i - 3, WIDTH), 3, 0, 1));
    FETCHES(surf3Dread<float4>(deep, 16, 2, i, cudaBoundaryModeZero).x,
            i < DEPTH ? texel(1, 2, i) : 0);
    FETCHES(
        (surf2Dwrite(make_float4(i, 0, 0, -i), flat, 16 * (i % 8), i / 8, cudaBoundaryModeZero), 0),
        0);
    float4 row[WIDTH + 2];
    CUDA(cudaMemcpy2DFromArray(row, sizeof row, plane.res.array.array, 16, 3, 32, 1,
                               cudaMemcpyDeviceToHost));
    EXPECT(row[0].x == 25 && row[1].w == -26);
    CUDA(cudaMemcpyFromArray(row, plane.res.array.array, 16, 0, sizeof row, cudaMemcpyDefault));
    EXPECT(row[0].x == 1 && row[WIDTH + 1].x == 10);
    EXPECT(cudaMemcpy2DFromArray(row, sizeof row, plane.res.array.array, 16, 0, 16 * WIDTH, 1,
                                 cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
    cudaGetLastError();
    CUDA(cudaDestroySurfaceObject(flat));
    CUDA(cudaFreeArray(plane.res.array.array));
}

#if defined __CUDACC__ && !defined PASCAL
// What only PTX can ask for.
#define RESULTS "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
#define FETCH(instruction, operands, ...)                                                          \
    [&] {                                                                                          \
        float4 v;                                                                                  \
        asm(instruction " {%0, %1, %2, %3}, " operands ";" : RESULTS : __VA_ARGS__);               \
        return v;                                                                                  \
    }()
#define QUERY(instruction, image)                                                                  \
    [&] {                                                                                          \
        int answer;                                                                                \
        asm(instruction ".b32 %0, [%1];" : "=r"(answer) : "l"(image));                             \
        return answer;                                                                             \
    }()

static __device__ float fetch_halves(cudaTextureObject_t texture, float x) {
    __half2 halves[2];
    int resident;
    asm("{.reg .pred p; tex.2d.v2.f16x2.f32 {%0, %1}|p, [%3, {%4, %5}]; selp.u32 %2, 1, 0, p;}"
        : "=r"((unsigned &)halves[0]), "=r"((unsigned &)halves[1]), "=r"(resident)
        : "l"(texture), "f"(x), "f"(1.5f));
    return resident * (__high2float(halves[0]) + __low2float(halves[1]));
}

static __device__ float fetch_halves_by_gradients(cudaTextureObject_t texture, float x) {
    __half2 halves[2];
    int resident;
    asm("{.reg .pred p; tex.grad.3d.v2.f16x2.f32 {%0, %1}|p, [%3, {%4, %5, %5, %5}], "
        "{%5, %5, %5, %5}, {%4, %4, %4, %4}; selp.u32 %2, 1, 0, p;}"
        : "=r"((unsigned &)halves[0]), "=r"((unsigned &)halves[1]), "=r"(resident)
        : "l"(texture), "f"(x), "f"(1.5f));
    return resident * (__high2float(halves[0]) + __low2float(halves[1]));
}

static void check_offsets_and_queries() {
    cudaTextureObject_t flat = texture_of(array_of(WIDTH, HEIGHT, 0, cudaArrayTextureGather));
    cudaTextureObject_t deep = texture_of(array_of(WIDTH, HEIGHT, DEPTH, 0));
    cudaTextureObject_t layers = texture_of(array_of(WIDTH, HEIGHT, DEPTH, cudaArrayLayered));
    FETCHES(FETCH("tex.2d.v4.f32.f32", "[%4, {%5, %6}], {%7, -1}", "l"(flat), "f"(3.5f), "f"(2.5f),
                  "r"(i % 16 - 8))
                .y,
            texel(clamp(i % 16 - 5, WIDTH), 1, 0, 1));
    FETCHES(FETCH("tex.3d.v4.f32.f32", "[%4, {%5, %5, %5, %5}], {1, -1, %6, 0}",
                  "l"(i % 2 ? deep : flat), "f"(2.5f), "r"(i % 4))
                .x,
            texel(3, 1, i % 2 ? 2 + i % 4 : 0));
    FETCHES(FETCH("tex.2d.v4.f32.s32", "[%4, {%5, 3}], {2, -3}", "l"(flat), "r"(i % 6)).x,
            texel(i % 6 + 2, 0, 0));
    FETCHES(FETCH("tex.grad.a2d.v4.f32.f32", "[%4, {%5, %6, %6, %6}], {%6, %6}, {%6, %6}, {-1, 2}",
                  "l"(layers), "r"(i % DEPTH), "f"(1.5f))
                .z,
            texel(0, 3, i % DEPTH, 2));
    FETCHES(FETCH("tex.grad.2d.v4.f32.f32", "[%4, {%5, %5}], {%5, %5}, {%5, %5}, {%6, 1}",
                  "l"(flat), "f"(1.5f), "r"(i % 4))
                .x,
            texel(1 + i % 4, 2, 0));
    FETCHES(FETCH("tld4.b.2d.v4.f32.f32", "[%4, {%5, %5}], {%6, -1}", "l"(flat), "f"(2.0f),
                  "r"(i % 6 - 1))
                .w,
            texel(i % 6, 0, 0, 2));
    FETCHES(fetch_halves(flat, i % WIDTH), texel(i % WIDTH, 1, 0, 1) + texel(i % WIDTH, 1, 0, 2));
    FETCHES(QUERY("txq.width", flat) + 10 * QUERY("txq.height", deep) +
                100 * QUERY("txq.depth", i % 2 ? deep : flat),
            WIDTH + 10 * HEIGHT + 100 * (i % 2 ? DEPTH : 1));
}

// With one level, the gradients choose nothing. Some lanes stay out, or take another path.
static void check_gradients() {
    auto volume = texture_of(array_of(WIDTH, HEIGHT, DEPTH, 0), cudaAddressModeClamp, true);
    auto deep = texture_of(array_of(WIDTH, HEIGHT, DEPTH, 0));
    auto cube =
        texture_of(array_of(WIDTH, WIDTH, 6, cudaArrayCubemap), cudaAddressModeClamp, false, true);
    auto cubes = texture_of(array_of(4, 4, 12, cudaArrayCubemap | cudaArrayLayered),
                            cudaAddressModeClamp, false, true);
    float4 dx = {1, 2, 3}, dy = {-3, 0.5f, INFINITY};
    FETCHES(tex3DGrad<float4>(volume, 1, 2.5f, 1 + i % 16 / 4.0f, dx, dy).w,
            3070.5f + 25 * (i % 16));
    FETCHES(i % 3 ? tex3DGrad<float4>(deep, i % 8, i % 4, i % 6, dx, dy).y : i * dx.y,
            i % 3 ? texel(i % 8, i % 4, i % 6, 1) : 2 * i);
    FETCHES(tex3DGrad<float4>(i % 3 ? deep : volume, i % 8 + 0.5f, 1.5f, 3, dx, dy).z,
            texel(i % 8, 1, 3, 2) - (i % 3 ? 0 : 50));
    FETCHES(texCubemapGrad<float4>(cube, i % 3 ? -2 : 2, 1.25f, 0.25f, dx, dy).x,
            i % 3 ? texel(4, 1, 1) : texel(3, 1, 0));
    FETCHES(
        texCubemapLayeredGrad<float4>(cubes, 2, 1.25f, 0.25f, i % 3 ? i % 3 - 1 : 1 << 16, dx, dy)
            .y,
        texel(1, 0, i % 3 == 1 ? 0 : 6, 1));
    FETCHES(FETCH("tex.grad.3d.v4.f32.f32",
                  "[%4, {%5, %5, %5, %5}], {%5, %5, %5, %5}, {%5, %5, %5, %5}, {%6, -1, 2, 0}",
                  "l"(deep), "f"(2.5f), "r"(i % 5 - 2))
                .x,
            texel(i % 5, 1, 4));
    FETCHES(fetch_halves_by_gradients(deep, i % 4 * 2),
            texel(i % 4 * 2, 1, 1, 1) + texel(i % 4 * 2, 1, 1, 2));
}

static void check_sampling_queries() {
    enum { WRAP, MIRROR, CLAMP_TO_EDGE = 3, CLAMP_TO_BORDER };
    cudaResourceDesc layers =
        array_of(WIDTH, HEIGHT, DEPTH, cudaArrayLayered | cudaArraySurfaceLoadStore);
    cudaResourceDesc volume = array_of(WIDTH, HEIGHT, DEPTH, cudaArraySurfaceLoadStore);
    cudaTextureDesc sampling = {{cudaAddressModeMirror, cudaAddressModeBorder, cudaAddressModeWrap},
                                cudaFilterModeLinear};
    sampling.normalizedCoords = true;
    cudaTextureObject_t mixed, plain = texture_of(layers);
    CUDA(cudaCreateTextureObject(&mixed, &volume, &sampling, nullptr));
    auto cubes = texture_of(array_of(4, 4, 12, cudaArrayCubemap | cudaArrayLayered));
    FETCHES(QUERY("txq.normalized_coords", i % 2 ? mixed : plain), i % 2);
    FETCHES(QUERY("txq.filter_mode", i % 2 ? mixed : plain), i % 2);
    FETCHES(QUERY("txq.addr_mode_0", i % 2 ? mixed : plain), i % 2 ? MIRROR : CLAMP_TO_EDGE);
    FETCHES(QUERY("txq.addr_mode_1", mixed), CLAMP_TO_BORDER);
    FETCHES(QUERY("txq.addr_mode_2", mixed), WRAP);
    FETCHES(QUERY("txq.array_size", i % 3 == 0   ? plain
                                    : i % 3 == 1 ? cubes
                                                 : mixed),
            i % 3 == 0   ? DEPTH
            : i % 3 == 1 ? 2
                         : 0);
    FETCHES(QUERY("txq.num_mipmap_levels", plain), 0);
    FETCHES(QUERY("txq.num_samples", plain), 0);
    cudaSurfaceObject_t layered, deep;
    CUDA(cudaCreateSurfaceObject(&layered, &layers));
    CUDA(cudaCreateSurfaceObject(&deep, &volume));
    FETCHES(QUERY("suq.array_size", i % 2 ? layered : deep), i % 2 * DEPTH);
    FETCHES(QUERY("suq.memory_layout", layered), 0);
}

template <class T> static cudaSurfaceObject_t zeroed_surface() {
    cudaResourceDesc resource = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    CUDA(cudaMallocArray(&resource.res.array.array, &format, WIDTH, HEIGHT,
                         cudaArraySurfaceLoadStore));
    T zeros[HEIGHT][WIDTH] = {};
    CUDA(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, zeros, sizeof *zeros, sizeof *zeros,
                             HEIGHT, cudaMemcpyDefault));
    cudaSurfaceObject_t surface;
    CUDA(cudaCreateSurfaceObject(&surface, &resource));
    return surface;
}

static __global__ void change_surfaces(cudaSurfaceObject_t words, cudaSurfaceObject_t bytes) {
    int i = threadIdx.x;
    asm("sured.b.add.2d.u32.trap [%0, {%1, 0}], %2;" ::"l"(words), "r"(i % WIDTH * 4), "r"(i));
    asm("sured.p.min.2d.b32.zero [%0, {%1, 1}], %2;" ::"l"(words), "r"(i), "r"(3 - i));
    asm("sured.b.max.2d.u32.clamp [%0, {%1, 2}], %2;" ::"l"(words), "r"(4 * i), "r"(-i));
    asm("sust.p.2d.v2.b32.zero [%0, {%1, 3}], {%1, %2};" ::"l"(bytes), "r"(i), "r"(-30 * i));
}

static void check_reductions_and_formats() {
    cudaSurfaceObject_t words = zeroed_surface<int>(), bytes = zeroed_surface<char2>();
    change_surfaces<<<1, THREADS>>>(words, bytes);
    FETCHES(surf2Dread<int>(words, i % WIDTH * 4, 0), 8 * (i % WIDTH) + 224);
    FETCHES(surf2Dread<int>(words, i % WIDTH * 4, 1), std::min(3 - i % WIDTH, 0));
    FETCHES(surf2Dread<int>(words, i % WIDTH * 4, 2), -(i % WIDTH));
    FETCHES(surf2Dread<char2>(bytes, i % WIDTH * 2, 3).y, std::max(i % WIDTH * -30, -128));
    FETCHES(QUERY("suq.width", words) + 10 * QUERY("suq.height", bytes), WIDTH + 10 * HEIGHT);
}
#endif

int main() {
#if defined __CUDACC__ && !defined PASCAL
    check_offsets_and_queries();
    check_gradients();
    check_sampling_queries();
    check_reductions_and_formats();
#endif
    check_linear_memory();
    check_edges_and_filters();
    check_shapes();
    check_surfaces();
    return finish();
}
