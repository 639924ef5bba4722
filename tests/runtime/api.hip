// Where HIP's API differs from CUDA's. For mi300a. An argument names a code object that has `add`.
#include "check.cuh"

#include <hip/hip_ext.h>

#define FAILS(call, error) EXPECT((call) == (error) && hipGetLastError() == (error))

__device__ int counter = 5;
__attribute__((managed)) int first_managed = 7, second_managed[2] = {1, 2};

extern "C" __global__ void add(int *data, char small, double large) {
    data[threadIdx.x] += small + (int)large + counter;
}

__global__ void use_variables() {
    first_managed *= second_managed[1];
}

__global__ void __launch_bounds__(256) bounded() {
    __shared__ volatile int words[4096];
    words[threadIdx.x] = 0;
}

static int attribute(hipDeviceAttribute_t which) {
    int value = -1;
    CUDA(hipDeviceGetAttribute(&value, which, 0));
    return value;
}

// The fields are spread over the struct, so a mistake in its layout shows.
static void check_properties() {
    struct {
        hipDeviceProp_t device;
        int guard;
    } padded;
    padded.guard = 77;
    hipDeviceProp_t &device = padded.device;
    CUDA(hipGetDeviceProperties(&device, 0));
    EXPECT(padded.guard == 77 && strstr(device.name, "MI300A") &&
           !strncmp(device.gcnArchName, "gfx942:", 7));
    EXPECT(device.totalGlobalMem == 128ull << 30 && device.warpSize == 64 &&
           device.clockRate == 2100000);
    EXPECT(device.major == 9 && device.minor == 4 && device.maxThreadsDim[2] == 1024);
    EXPECT(device.multiProcessorCount == 228 && device.maxThreadsPerMultiProcessor == 2048);
    EXPECT(device.sharedMemPerBlock == 65536 && device.maxSharedMemoryPerMultiProcessor == 65536);
    EXPECT(device.arch.hasDoubles && device.arch.has3dGrid && !device.arch.hasDynamicParallelism);
    EXPECT(device.cooperativeLaunch && device.managedMemory && device.concurrentManagedAccess);
    EXPECT(device.textureAlignment == 512 && !device.pageableMemoryAccess);
    EXPECT(attribute(hipDeviceAttributeMultiprocessorCount) == 228 &&
           attribute(hipDeviceAttributeWarpSize) == 64);
    EXPECT(attribute(hipDeviceAttributeMaxSharedMemoryPerMultiprocessor) == 65536 &&
           attribute(hipDeviceAttributeImageSupport) == 0);
    FAILS(hipSetDevice(1), hipErrorInvalidDevice);
}

static void check_memory() {
    int *pinned, *device, back[32];
    CUDA(hipHostMalloc(&pinned, sizeof back));
    CUDA(hipMalloc(&device, sizeof back));
    for (int *data : {pinned, device}) {
        CUDA(hipMemsetD32(data, 1000, 32));
        add<<<1, 32>>>(data, 1, 4.0);
        // The direction is wrong, but HIP goes by the pointers.
        CUDA(hipMemcpyWithStream(back, data, sizeof back, hipMemcpyHostToDevice, 0));
        EXPECT(back[31] == 1010);
        hipPointerAttribute_t attributes;
        CUDA(hipPointerGetAttributes(&attributes, data + 3));
        auto [type, ordinal, on_device, on_host, managed, flags] = attributes;
        EXPECT(type == (data == pinned ? hipMemoryTypeHost : hipMemoryTypeDevice) &&
               on_device == data + 3 && !managed);
    }
    CUDA(hipHostFree(pinned));
    CUDA(hipFree(device));
    FAILS(hipFree(device), hipErrorInvalidValue);
    FAILS(hipMalloc(&device, 129ull << 30), hipErrorOutOfMemory);
    EXPECT(!strcmp(hipGetErrorName(hipErrorOutOfMemory), "hipErrorOutOfMemory"));

    second_managed[1] = 3;
    use_variables<<<1, 1>>>();
    CUDA(hipDeviceSynchronize());
    EXPECT(first_managed == 21 && second_managed[0] == 1);
}

static void check_launches() {
    hipFuncAttributes attributes;
    int blocks, threads;
    CUDA(hipFuncGetAttributes(&attributes, (void *)bounded));
    EXPECT(attributes.maxThreadsPerBlock == 256 && attributes.sharedSizeBytes == 16384 &&
           attributes.binaryVersion == 94);
    CUDA(hipOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded, 0, 0));
    EXPECT(blocks == 4 * 228 && threads == 256);
    FAILS(hipLaunchKernel((void *)bounded, 1, 64, nullptr, 49 << 10, 0), hipErrorInvalidValue);
    FAILS(hipLaunchKernel((void *)bounded, 1 << 26, 64, nullptr, 0, 0),
          hipErrorInvalidConfiguration);

    // Nothing says what is above a 32-bit argument.
    auto launch = (hipError_t(*)(const void *, dim3, dim3, void **, u64, hipStream_t))dlsym(
        RTLD_DEFAULT, "hipLaunchCooperativeKernel");
    CUDA(launch((void *)bounded, 1, 64, nullptr, 77ull << 32, 0));

    hipEvent_t start, end;
    float milliseconds = 0;
    CUDA(hipEventCreateWithFlags(&start, hipEventReleaseToSystem));
    CUDA(hipEventCreate(&end));
    hipExtLaunchKernelGGL(bounded, 1, 64, 48 << 10, 0, start, end, 0);
    CUDA(hipEventSynchronize(end));
    CUDA(hipEventElapsedTime(&milliseconds, start, end));
    EXPECT(milliseconds > 0);
}

// The stream has three CUs, and waits for one bit of a word.
static void check_streams() {
    uint32_t mask[8] = {0b1011}, back[8];
    hipStream_t stream;
    int least, greatest, *word;
    Buffer<int> sums(1);
    CUDA(hipHostMalloc(&word, sizeof *word));
    CUDA(hipExtStreamCreateWithCUMask(&stream, 8, mask));
    CUDA(hipExtStreamGetCUMask(stream, 8, back));
    CUDA(hipDeviceGetStreamPriorityRange(&least, &greatest));
    EXPECT(!memcmp(mask, back, sizeof mask) && least == 1 && greatest == -1);
    FAILS(hipLaunchCooperativeKernel((void *)bounded, 3 * 4 + 1, 64, nullptr, 0, stream),
          hipErrorCooperativeLaunchTooLarge);
    CUDA(hipStreamWaitValue32(stream, word, 4, hipStreamWaitValueEq, 4));
    add<<<1, 1, 0, stream>>>(sums, 1, 0);
    EXPECT(hipStreamQuery(stream) == hipErrorNotReady);
    *word = 7;
    CUDA(hipStreamSynchronize(stream));
    expect("a masked wait", sums, [](int) { return 6; });
}

static void check_module(const char *path) {
    hipModule_t module;
    hipFunction_t function;
    void *address;
    size_t size;
    CUDA(hipModuleLoad(&module, path));
    FAILS(hipModuleGetFunction(&function, module, "absent"), hipErrorNotFound);
    CUDA(hipModuleGetFunction(&function, module, "add"));
    CUDA(hipModuleGetGlobal(&address, &size, module, "counter"));
    CUDA(hipMemsetD32(address, 100, 1));
    Buffer<int> sums(2);
    struct {
        int *data;
        char small;
        double large;
    } packed = {sums, 3, 20};
    size = sizeof packed;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    CUDA(hipModuleLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, 0, nullptr, extra));
    CUDA(hipExtModuleLaunchKernel(function, 2, 1, 1, 2, 1, 1, 0, 0, nullptr, extra));
    expect("a module's kernel", sums, [](int) { return 246; });
    CUDA(hipModuleUnload(module));
}

int main(int argc, char **argv) {
    check_properties();
    check_memory();
    check_launches();
    check_streams();
    if (argc > 1)
        check_module(argv[1]);
    hipIpcMemHandle_t handle;
    FAILS(hipIpcGetMemHandle(&handle, nullptr), hipErrorNotSupported);
    return finish();
}
