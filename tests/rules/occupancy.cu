// Prints the toolkit's blocks in an SM for each "threads,registers,shared bytes,barriers"
// after the compute capability. The limits are those of the CUDA C++ Programming Guide, and not
// read from a preset.
#include <cstdio>
#include <cstdlib>
#include <cuda_occupancy.h>

static const struct {
    int arch, threads, kibibytes, in_a_block, reserved;
} devices[] = {
    {60, 2048, 64, 48, 0},    {70, 2048, 96, 96, 0},   {75, 1024, 64, 64, 0},
    {80, 2048, 164, 163, 1},  {90, 2048, 228, 227, 1}, {100, 2048, 228, 227, 1},
    {103, 2048, 228, 227, 1}, {86, 1536, 100, 99, 1},  {89, 1536, 100, 99, 1},
    {120, 1536, 100, 99, 1},
};

int main(int argc, char **argv) {
    cudaOccDeviceProp device;
    for (const auto &known : devices) {
        if (known.arch != atoi(argv[1]))
            continue;
        device.computeMajor = known.arch / 10;
        device.computeMinor = known.arch % 10;
        device.maxThreadsPerBlock = 1024;
        device.maxThreadsPerMultiprocessor = known.threads;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.warpSize = 32;
        device.numSms = 1;
        device.sharedMemPerBlock = 48 * 1024;
        device.sharedMemPerMultiprocessor = known.kibibytes * 1024;
        device.sharedMemPerBlockOptin = known.in_a_block * 1024;
        device.reservedSharedMemPerBlock = known.reserved * 1024;
    }
    for (int i = 2; i < argc; i++) {
        cudaOccFuncAttributes kernel;
        cudaOccDeviceState state;
        cudaOccResult result;
        int threads, bytes;
        kernel.maxThreadsPerBlock = 1024;
        kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
        kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
        if (sscanf(argv[i], "%d,%d,%d,%d", &threads, &kernel.numRegs, &bytes,
                   &kernel.numBlockBarriers) != 4 ||
            cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads,
                                                    bytes) != CUDA_OCC_SUCCESS)
            return 1;
        printf("%d\n", result.activeBlocksPerMultiprocessor);
    }
    return 0;
}
