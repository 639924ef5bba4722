// Memory of every kind, what the device says about itself, and the errors of bad calls. For h100.
#include "../programs/check.cuh"

#define FAILS(call, error) EXPECT((call) == (error) && cudaGetLastError() == (error))

__constant__ int table[4];
__device__ int counter = 5;
__managed__ int shared_with_host = 7;

struct Mixed {
    char small;
    double large;
};

__global__ void add(int *data, char first, Mixed mixed) {
    data[threadIdx.x] += first + mixed.small + (int)mixed.large;
}

__global__ void use_variables() {
    counter += table[2];
    shared_with_host *= 2;
}

__global__ void __launch_bounds__(64) bounded(int *data) {
    extern __shared__ int dynamic[];
    dynamic[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (data)
        data[threadIdx.x] = dynamic[63 - threadIdx.x];
}

static int attribute(cudaDeviceAttr which) {
    int value = -1;
    CUDA(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

// The fields are spread over the struct, so a mistake in its layout shows.
static void check_properties() {
    struct {
        cudaDeviceProp device;
        int guard;
    } padded;
    padded.guard = 77;
    cudaDeviceProp &device = padded.device;
    CUDA(cudaGetDeviceProperties(&device, 0));
    EXPECT(padded.guard == 77 && strstr(device.name, "H100"));
    EXPECT(device.totalGlobalMem == 80ull << 30 && device.warpSize == 32);
    EXPECT(device.major == 9 && device.minor == 0 && device.maxGridSize[2] == 65535);
    EXPECT(device.multiProcessorCount == 132 && attribute(cudaDevAttrMultiProcessorCount) == 132);
    EXPECT(device.canMapHostMemory && device.surfaceAlignment == 512);
    EXPECT(device.asyncEngineCount == 2 && device.l2CacheSize == 50 << 20);
    EXPECT(device.maxThreadsPerMultiProcessor == 2048 && device.regsPerMultiprocessor == 65536);
    EXPECT(device.cooperativeLaunch && device.sharedMemPerBlockOptin == 227 << 10);
    EXPECT(device.maxBlocksPerMultiProcessor == 32 && device.reservedSharedMemPerBlock == 1024);
    EXPECT(device.memoryBusWidth == 5120 && device.concurrentKernels && device.pciBusID == 1);
    EXPECT(device.memoryPoolsSupported && device.clusterLaunch);
    double bytes_a_second = 2e3 * attribute(cudaDevAttrMemoryClockRate) * device.memoryBusWidth / 8;
    EXPECT(fabs(bytes_a_second / 3350e9 - 1) < 1e-3);
    FAILS(cudaSetDevice(1), cudaErrorInvalidDevice);
}

static cudaMemoryType type_of(const void *pointer) {
    cudaPointerAttributes attributes;
    CUDA(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
}

static void check_kinds_of_memory() {
    static int registered[32];
    int *pinned, *managed, *pooled, *mapped, back[32];
    CUDA(cudaMallocHost(&pinned, sizeof back));
    CUDA(cudaMallocManaged(&managed, sizeof back));
    CUDA(cudaMallocAsync(&pooled, sizeof back, 0));
    CUDA(cudaHostRegister(registered, sizeof registered, 0));
    CUDA(cudaHostGetDevicePointer(&mapped, registered, 0));
    for (int *data : {pinned, managed, pooled, mapped}) {
        CUDA(cudaMemset(data, 1, sizeof back));
        add<<<1, 32>>>(data, 1, Mixed{2, 4.0});
        CUDA(cudaMemcpy(back, data, sizeof back, cudaMemcpyDefault));
        EXPECT(back[31] == 0x01010108);
    }
    EXPECT(pinned[0] == back[0] && managed[0] == back[0] && registered[0] == back[0]);
    EXPECT(type_of(pinned) == cudaMemoryTypeHost && type_of(managed) == cudaMemoryTypeManaged);
    EXPECT(type_of(pooled) == cudaMemoryTypeDevice && type_of(back) == cudaMemoryTypeUnregistered);

    FAILS(cudaMemcpy(pooled + 1, back, sizeof back, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(back, back, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaFree(pinned), cudaErrorInvalidValue);
    FAILS(cudaMalloc(&mapped, 81ull << 30), cudaErrorMemoryAllocation);
    CUDA(cudaHostUnregister(registered));
    CUDA(cudaFreeAsync(pooled, 0));
    CUDA(cudaFreeHost(pinned));
    CUDA(cudaFree(managed));
    FAILS(cudaFree(managed), cudaErrorInvalidValue);
    size_t left, total;
    CUDA(cudaMemGetInfo(&left, &total));
    EXPECT(left == total);
}

static void check_pitched_memory() {
    char host[2][3][4] = {{"abc", "def", "ghi"}, {"jkl", "mno", "pqr"}}, back[3][2];
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(4, 3, 2);
    copy.srcPtr = make_cudaPitchedPtr(host, 4, 4, 3);
    copy.kind = cudaMemcpyHostToDevice;
    CUDA(cudaMalloc3D(&copy.dstPtr, copy.extent));
    CUDA(cudaMemcpy3D(&copy));
    size_t pitch = copy.dstPtr.pitch;
    char *second_slice = (char *)copy.dstPtr.ptr + 3 * pitch;
    CUDA(cudaMemset2D(second_slice + 2, pitch, '-', 1, 2));
    CUDA(cudaMemcpy2D(back, 2, second_slice + 1, pitch, 2, 3, cudaMemcpyDeviceToHost));
    EXPECT(!memcmp(back, "k-n-qr", 6));
    FAILS(cudaMemcpy2D(back, 1, second_slice, pitch, 2, 3, cudaMemcpyDeviceToHost),
          cudaErrorInvalidPitchValue);
}

static void check_variables() {
    int value = 30;
    CUDA(cudaMemcpyToSymbol(table, &value, sizeof value, 8));
    use_variables<<<1, 1>>>();
    CUDA(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    EXPECT(value == 35 && shared_with_host == 14);
    FAILS(cudaMemcpyToSymbol(table, &value, sizeof value, 13), cudaErrorInvalidValue);
    FAILS(cudaMemcpyToSymbol(value, &value, sizeof value), cudaErrorInvalidSymbol);
    CUDA(cudaDeviceReset());
    CUDA(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    EXPECT(value == 5);
}

static void check_launches() {
    int *none = nullptr, blocks = 0;
    void *arguments[] = {&none};
    auto launch = [&](dim3 grid, dim3 block, size_t shared) {
        return cudaLaunchKernel((void *)bounded, grid, block, arguments, shared, 0);
    };
    FAILS(launch(0, 64, 256), cudaErrorInvalidConfiguration);
    FAILS(launch(1, 1025, 256), cudaErrorInvalidConfiguration);
    FAILS(launch(1, 128, 512), cudaErrorInvalidValue);
    FAILS(launch(1, 64, 100 << 10), cudaErrorInvalidValue);
    CUDA(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
    CUDA(launch(1, 64, 100 << 10));
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 100 << 10));
    EXPECT(blocks == 2);
    FAILS(cudaLaunchCooperativeKernel((void *)bounded, 2 * 132 + 1, 64, arguments, 100 << 10, 0),
          cudaErrorCooperativeLaunchTooLarge);

    cudaFuncAttributes attributes;
    CUDA(cudaFuncGetAttributes(&attributes, bounded));
    EXPECT(attributes.maxThreadsPerBlock == 64 && attributes.binaryVersion == 90);
    Buffer<int> reversed(64);
    cudaLaunchConfig_t config = {1, 64, 256};
    CUDA(cudaLaunchKernelEx(&config, bounded, reversed.device));
    expect("cudaLaunchKernelEx", reversed, [](int i) { return 63 - i; });
}

int main() {
    check_properties();
    check_kinds_of_memory();
    check_pitched_memory();
    check_variables();
    check_launches();
    cudaIpcMemHandle_t handle;
    FAILS(cudaIpcGetMemHandle(&handle, nullptr), cudaErrorNotSupported);
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorNotSupported), "cudaErrorNotSupported"));
    return finish();
}
