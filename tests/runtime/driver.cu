// The driver API, beside the runtime's. It finds libcuda.so.1 as it runs, because a toolkit need
// not have a copy to link with.
#include "../programs/check.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <set>
#include <thread>

// The argument is expanded first, to the name with its version.
#define DRIVER(name) FIND(name)
#define FIND(name) ((decltype(&name))dlsym(RTLD_DEFAULT, #name))
#define GIVES(result, name, ...) EXPECT(DRIVER(name)(__VA_ARGS__) == result)
#define WORKS(name, ...) GIVES(CUDA_SUCCESS, name, __VA_ARGS__)

static const char ptx[] = R"(
.version 7.8
.target sm_80
.address_size 64
.visible .global .u32 offset = 100;
.visible .entry add(.param .u64 data, .param .u32 term) {
    .reg .u64 p;
    .reg .u32 a, b, c;
    ld.param.u64 p, [data];
    ld.param.u32 a, [term];
    ld.global.u32 b, [offset];
    ld.u32 c, [p];
    add.u32 a, a, b;
    add.u32 a, a, c;
    st.u32 [p], a;
    ret;
})";

__global__ void increment(int *data) {
    data[threadIdx.x]++;
}

__global__ void note_sm(unsigned *sms) {
    asm("mov.u32 %0, %%smid;" : "=r"(sms[blockIdx.x]));
}

__global__ void fetch(float *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex2D<float>(texture, threadIdx.x, 1);
}

static int word_at(CUdeviceptr address) {
    int word = -1;
    WORKS(cuMemcpyDtoH, &word, address, sizeof word);
    return word;
}

// This comes before the runtime's first call.
static void check_contexts() {
    CUcontext own, primary, current;
    CUdeviceptr memory;
    unsigned flags;
    int active = -1;
    GIVES(CUDA_ERROR_NOT_INITIALIZED, cuDeviceGetCount, &active);
    WORKS(cuInit, 0);
    WORKS(cuDevicePrimaryCtxGetState, 0, &flags, &active);
    EXPECT(!active);
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc, &memory, 4);
    WORKS(cuDevicePrimaryCtxRetain, &primary, 0);
    WORKS(cuCtxSetCurrent, primary);
    WORKS(cuCtxCreate, &own, nullptr, 0, 0);
    WORKS(cuMemAlloc, &memory, 4);
    WORKS(cuPointerGetAttribute, &current, CU_POINTER_ATTRIBUTE_CONTEXT, memory);
    EXPECT(current == own && own != primary);
    WORKS(cuCtxDestroy, own);
    WORKS(cuCtxGetCurrent, &current);
    EXPECT(current == primary);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemFree, memory);
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuCtxPushCurrent, own);
    GIVES(CUDA_ERROR_NOT_SUPPORTED, cuIpcCloseMemHandle, 0);
    EXPECT(cudaGetLastError() == cudaSuccess);
    WORKS(cuDeviceGetAttribute, &active, CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 0);
    EXPECT(active);
}

static void check_modules() {
    CUmodule module;
    CUfunction add, absent;
    CUdeviceptr offset;
    EXPECT(DRIVER(cuModuleLoadData)(&module, ptx) == CUDA_SUCCESS);
    EXPECT(DRIVER(cuModuleGetFunction)(&add, module, "add") == CUDA_SUCCESS);
    EXPECT(DRIVER(cuModuleGetFunction)(&absent, module, "absent") == CUDA_ERROR_NOT_FOUND);
    EXPECT(DRIVER(cuModuleGetGlobal)(&offset, nullptr, module, "offset") == CUDA_SUCCESS);

    Buffer<int> sum(1);
    struct {
        int *data;
        int term;
    } packed = {sum, 3};
    size_t size = sizeof packed;
    void *arguments[] = {&packed.data, &packed.term};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    auto launch = DRIVER(cuLaunchKernel);
    EXPECT(launch(add, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) == CUDA_SUCCESS);
    EXPECT(DRIVER(cuMemsetD32)(offset, 1000, 1) == CUDA_SUCCESS);
    EXPECT(launch(add, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra) == CUDA_SUCCESS);
    EXPECT(launch(add, 0, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) == CUDA_ERROR_INVALID_VALUE);
    WORKS(cuFuncSetBlockShape, add, 1, 1, 1);
    WORKS(cuParamSetv, add, 0, &packed.data, sizeof packed.data);
    WORKS(cuParamSeti, add, sizeof packed.data, 20);
    WORKS(cuParamSetSize, add, sizeof packed.data + sizeof(int));
    WORKS(cuLaunchGrid, add, 1, 1);
    int blocks, threads;
    WORKS(cuOccupancyMaxPotentialBlockSize, &blocks, &threads, add, nullptr, 0, 96);
    EXPECT(threads == 64 && blocks % 32 == 0); // Blocks of 96 would not fill an SM.
    WORKS(cuMemAllocPitch, &offset, &size, 100, 3, 4);
    EXPECT(size == 512);
    EXPECT(DRIVER(cuModuleUnload)(module) == CUDA_SUCCESS);
    expect("each way to pass arguments, with the module gone", sum, [](int) { return 2126; });
    EXPECT(launch(add, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) == CUDA_ERROR_INVALID_HANDLE);
}

#define HEAD ".version 7.8\n.target sm_80\n.address_size 64\n"

static void check_compiling_and_linking() {
    char log[1000] = "";
    CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    GIVES(CUDA_ERROR_INVALID_PTX, cuModuleLoadDataEx, &module, HEAD ".entry e() { oops; }", 2, keys,
          values);
    EXPECT(strstr(log, "oops") && (size_t)values[1] == strlen(log));
    GIVES(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, cuModuleLoadData, &module,
          ".version 99.9\n.target sm_80\n");
    GIVES(CUDA_ERROR_INVALID_IMAGE, cuModuleLoadData, &module, "no code at all");

    char caller[] = HEAD ".extern .func store(.param .u64 to);\n"
                         ".visible .entry e(.param .u64 to) { .reg .u64 p; .param .u64 a;\n"
                         "ld.param.u64 p, [to]; st.param.u64 [a], p; call store, (a); ret; }";
    char callee[] = HEAD ".visible .func store(.param .u64 to) { .reg .u64 p;\n"
                         "ld.param.u64 p, [to]; st.u32 [p], 42; ret; }";
    CUlinkState link;
    void *cubin;
    values[1] = (void *)sizeof log;
    WORKS(cuLinkCreate, 2, keys, values, &link);
    WORKS(cuLinkAddData, link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, 0, 0);
    EXPECT(DRIVER(cuLinkComplete)(link, &cubin, nullptr) != CUDA_SUCCESS && strstr(log, "store"));
    WORKS(cuLinkAddData, link, CU_JIT_INPUT_PTX, callee, sizeof callee, "callee", 0, 0, 0);
    WORKS(cuLinkComplete, link, &cubin, nullptr);
    CUlibrary library;
    CUkernel kernel;
    Buffer<int> out(1);
    void *arguments[] = {&out.device};
    WORKS(cuLibraryLoadData, &library, cubin, 0, 0, 0, 0, 0, 0);
    WORKS(cuLinkDestroy, link);
    WORKS(cuLibraryGetKernel, &kernel, library, "e");
    CUDA(cudaLaunchKernel((void *)kernel, 1, 1, arguments, 0, 0));
    expect("a linked library's kernel", out, [](int) { return 42; });
}

// The same bytes are mapped twice, side by side.
static void check_virtual_memory() {
    CUmemAllocationProp properties = {
        CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle physical;
    CUdeviceptr base;
    size_t page, before, after;
    WORKS(cuMemGetInfo, &before, nullptr);
    WORKS(cuMemGetAllocationGranularity, &page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    WORKS(cuMemAddressReserve, &base, 2 * page, 0, 0, 0);
    WORKS(cuMemCreate, &physical, page, &properties, 0);
    WORKS(cuMemMap, base, page, 0, physical, 0);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemMap, base, page, 0, physical, 0);
    WORKS(cuMemMap, base + page, page, 0, physical, 0);
    WORKS(cuMemRelease, physical);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemsetD32, base, 6, 1);
    WORKS(cuMemSetAccess, base, 2 * page, &access, 1);
    WORKS(cuMemsetD32, base, 6, 1);
    increment<<<1, 1>>>((int *)(base + page));
    WORKS(cuMemGetInfo, &after, nullptr);
    EXPECT(word_at(base) == 7 && before - after == page);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemAddressFree, base, 2 * page);
    WORKS(cuMemUnmap, base, 2 * page);
    WORKS(cuMemAddressFree, base, 2 * page);
    WORKS(cuMemGetInfo, &after, nullptr);
    EXPECT(before == after);
}

static void check_arrays() {
    float rows[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    CUDA_ARRAY_DESCRIPTOR shape = {4, 2, CU_AD_FORMAT_FLOAT, 1};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
    CUDA_TEXTURE_DESC sampling = {};
    CUDA_MEMCPY2D copy = {0, 0, CU_MEMORYTYPE_HOST, rows, 0, 0, sizeof rows[0]};
    CUtexObject texture;
    WORKS(cuArrayCreate, &resource.res.array.hArray, &shape);
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = resource.res.array.hArray;
    copy.WidthInBytes = sizeof rows[0];
    copy.Height = 2;
    WORKS(cuMemcpy2D, &copy);
    WORKS(cuTexObjectCreate, &texture, &resource, &sampling, nullptr);
    Buffer<float> out(4);
    fetch<<<1, 4>>>(out, texture);
    WORKS(cuTexObjectDestroy, texture);
    WORKS(cuArrayDestroy, copy.dstArray);
    expect("a texture that was destroyed after the launch", out, [](int i) { return 5.f + i; });
}

// The first stream waits for a word that only a later command of the second writes.
static void check_memory_operations() {
    CUstream first, second;
    Buffer<int> flag(1), data(1);
    WORKS(cuStreamCreate, &first, CU_STREAM_NON_BLOCKING);
    WORKS(cuStreamCreate, &second, CU_STREAM_NON_BLOCKING);
    WORKS(cuStreamWaitValue32, first, (CUdeviceptr)flag.device, 3, CU_STREAM_WAIT_VALUE_GEQ);
    increment<<<1, 1, 0, first>>>(data);
    EXPECT(word_at((CUdeviceptr)data.device) == 0);
    GIVES(CUDA_ERROR_NOT_READY, cuStreamQuery, first);
    WORKS(cuStreamWriteValue32, second, (CUdeviceptr)flag.device, 4, 0);
    WORKS(cuStreamSynchronize, first);
    EXPECT(word_at((CUdeviceptr)data.device) == 1);
}

static void check_green_contexts(bool is_timed) {
    CUdevResource all, groups[2], rest;
    unsigned count = 2;
    WORKS(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
    WORKS(cuDevSmResourceSplitByCount, groups, &count, &all, &rest, 0, 5);
    EXPECT(count == 2 && groups[1].sm.smCount == 8 && rest.sm.smCount == 132 - 16);
    std::set<unsigned> used;
    for (CUdevResource &group : groups) {
        CUdevResourceDesc descriptor;
        CUgreenCtx green;
        CUstream stream;
        Buffer<unsigned> sms(64);
        WORKS(cuDevResourceGenerateDesc, &descriptor, &group, 1);
        WORKS(cuGreenCtxCreate, &green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM);
        WORKS(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
        note_sm<<<64, 32, 0, stream>>>(sms);
        WORKS(cuGreenCtxDestroy, green);
        used.insert(sms.fetch().host, sms.host + 64);
    }
    EXPECT(!is_timed || used.size() == 16);
}

static void check_implied_context() {
    cudaStream_t stream;
    CUDA(cudaStreamCreate(&stream));
    std::thread([&] {
        CUcontext context = nullptr;
        CUDA(cudaStreamSynchronize(stream));
        WORKS(cuCtxGetCurrent, &context);
        EXPECT(context != nullptr);
    }).join();
    unsigned flags = 0;
    CUDA(cudaGetDeviceFlags(&flags));
    EXPECT(flags & cudaDeviceMapHost);
}

static void check_options_are_copied() {
    CUjit_option key = CU_JIT_MAX_REGISTERS;
    void *value = (void *)32;
    CUlinkState link;
    WORKS(cuLinkCreate, 1, &key, &value, &link);
    key = CU_JIT_MAX_THREADS_PER_BLOCK, value = (void *)-1;
    WORKS(cuLinkAddData, link, CU_JIT_INPUT_PTX, (void *)ptx, sizeof ptx, "add", 0, 0, 0);
    WORKS(cuLinkDestroy, link);
}

__managed__ int shared_with_host[4];

static void check_what_is_managed() {
    cudaPointerAttributes attributes;
    CUDA(cudaPointerGetAttributes(&attributes, &shared_with_host[1]));
    EXPECT(attributes.type == cudaMemoryTypeManaged &&
           attributes.hostPointer == &shared_with_host[1]);
    Buffer<int> plain(1);
    GIVES(CUDA_ERROR_INVALID_VALUE, cuMemAdvise, (CUdeviceptr)plain.device, 4,
          CU_MEM_ADVISE_SET_READ_MOSTLY, {});
}

// With an argument, it checks which SMs ran the blocks, which only a timed launch decides.
int main(int argc, char **) {
    if (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL))
        return 1;
    check_contexts();
    check_implied_context();
    check_options_are_copied();
    check_what_is_managed();
    check_modules();
    check_compiling_and_linking();
    check_virtual_memory();
    check_arrays();
    check_memory_operations();
    check_green_contexts(argc > 1);
    return finish();
}
