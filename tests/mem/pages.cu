// Launches for pages_test.c: on managed memory, or with hints for the caches.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

constexpr int PAGE = 64 << 10, PAGES = 16, COUNT = PAGES * PAGE / sizeof(int);

__global__ void add_up(const int *values, int *total) {
    if (int value = values[blockIdx.x * blockDim.x + threadIdx.x])
        atomicAdd(total, value);
}

static int *total;

static bool sums_to(const int *values, int count, int expected) {
    int found = 0;
    cudaMemset(total, 0, sizeof(int));
    add_up<<<count / 256, 256>>>(values, total);
    return !cudaMemcpy(&found, total, sizeof found, cudaMemcpyDeviceToHost) && found == expected;
}

static bool use_managed_memory() {
    int *values;
    const size_t bytes = PAGES * PAGE;
    const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost, 0};
    cudaMallocManaged(&values, bytes);
    memset(values, 0, bytes);
    values[0] = 7;
    // All pages come, and then stay.
    bool is_right = sums_to(values, COUNT, 7) && sums_to(values, COUNT, 7);
    // The host reads one, and then a system call writes two.
    is_right &= *(volatile int *)values == 7 && sums_to(values, COUNT, 7);
    is_right &= read(open("/dev/zero", O_RDONLY), values, 2 * PAGE) == 2 * PAGE;
    is_right &= sums_to(values, COUNT, 0);
    // A prefetch brings them all.
    memset(values, 0, bytes);
    cudaMemPrefetchAsync(values, bytes, gpu, 0);
    is_right &= sums_to(values, COUNT, 0);
    // Another takes them away. With this advice the host's reads then leave them on the GPU.
    cudaMemPrefetchAsync(values, bytes, host, 0);
    cudaDeviceSynchronize();
    cudaMemAdvise(values, bytes, cudaMemAdviseSetReadMostly, gpu);
    is_right &= sums_to(values, COUNT, 0);
    is_right &= *(volatile int *)values == 0 && sums_to(values, COUNT, 0);
    // Memory that is used again is zero, and has no bytes to move.
    values[5] = 1;
    cudaFree(values);
    cudaMallocManaged(&values, bytes);
    return sums_to(values, COUNT, 0) && is_right;
}

static bool write_in_host_function() {
    int *values;
    cudaMallocManaged(&values, PAGES * PAGE);
    bool is_right = sums_to(values, COUNT, 0);
    cudaLaunchHostFunc(
        0, [](void *data) { memset(data, 0, 2 * PAGE); }, values);
    add_up<<<COUNT / 256, 256>>>(values, total);
    return sums_to(values, COUNT, 0) && is_right;
}

// A table is read before and after a stream that is larger than the L2: first with a window on it,
// and then after a reset.
static bool give_hints() {
    const int table_count = COUNT / 4, stream_count = 4 * COUNT;
    int *table, *stream;
    cudaMalloc(&table, table_count * sizeof(int));
    cudaMalloc(&stream, stream_count * sizeof(int));
    cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 800 << 10);
    cudaStreamAttrValue value = {};
    value.accessPolicyWindow = {table, table_count * sizeof(int), 1, cudaAccessPropertyPersisting,
                                cudaAccessPropertyStreaming};
    cudaStreamSetAttribute(0, cudaStreamAttributeAccessPolicyWindow, &value);
    bool is_right = sums_to(table, table_count, 0) && sums_to(stream, stream_count, 0) &&
                    sums_to(table, table_count, 0);
    value.accessPolicyWindow.num_bytes = 0;
    cudaStreamSetAttribute(0, cudaStreamAttributeAccessPolicyWindow, &value);
    cudaCtxResetPersistingL2Cache();
    is_right &= sums_to(stream, stream_count, 0) && sums_to(table, table_count, 0);
    cudaFuncSetAttribute(add_up, cudaFuncAttributePreferredSharedMemoryCarveout, 50);
    is_right &= sums_to(table, table_count, 0) && sums_to(stream, stream_count, 0);
    // A launch's own window keeps half of the table.
    cudaLaunchAttribute window = {cudaLaunchAttributeAccessPolicyWindow};
    window.val.accessPolicyWindow = {table, table_count * sizeof(int), 0.5,
                                     cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    cudaLaunchConfig_t launch = {table_count / 256, 256, 0, 0, &window, 1};
    cudaFuncSetAttribute(add_up, cudaFuncAttributePreferredSharedMemoryCarveout, -1);
    cudaFuncSetCacheConfig(add_up, cudaFuncCachePreferShared);
    cudaLaunchKernelEx(&launch, add_up, table, total);
    return sums_to(stream, stream_count, 0) && sums_to(table, table_count, 0) && is_right;
}

enum Access { LOAD, STORE, COPY, BULK_COPY };
enum Policy { NONE, ALL, HALF, RANGE };
constexpr int TABLE_BYTES = 256 << 10;

__device__ uint64_t make_policy(Policy kind, const int *table) {
    uint64_t policy;
    if (kind == RANGE)
        asm("createpolicy.range.L2::evict_last.b64 %0, [%1], %2, %3;"
            : "=l"(policy)
            : "l"(table), "n"(TABLE_BYTES / 4), "n"(TABLE_BYTES));
    else if (kind == NONE)
        asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
    else
        asm("createpolicy.fractional.L2::evict_last.b64 %0, %1;"
            : "=l"(policy)
            : "f"(kind == HALF ? 0.5f : 1.0f));
    return policy;
}

__global__ void read_with_policy(const int *table, Access access, Policy kind) {
    __shared__ alignas(16) int tile[256];
    const int *from = table + blockIdx.x * 256 + threadIdx.x;
    uint64_t policy = make_policy(kind, table);
    unsigned to = __cvta_generic_to_shared(tile + threadIdx.x);
    if (access == LOAD) {
        int value;
        asm volatile("ld.global.L2::cache_hint.b32 %0, [%1], %2;"
                     : "=r"(value)
                     : "l"(from), "l"(policy));
        *(volatile int *)&tile[threadIdx.x] = value;
    } else if (access == STORE) {
        asm volatile("st.global.L2::cache_hint.b32 [%0], 0, %1;" ::"l"(from), "l"(policy));
    } else if (access == COPY) {
        asm volatile("cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 4, %2;"
                     "cp.async.wait_all;" ::"r"(to),
                     "l"(from), "l"(policy));
    } else if (threadIdx.x == 0) {
        asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], 1024, %1;" ::"l"(from),
                     "l"(policy));
    }
}

// In each three launches a table is read with a policy, then a stream that is larger than the L2,
// and then the table again.
static bool give_policies() {
    const struct {
        Access access;
        Policy policy;
    } trials[] = {{LOAD, NONE}, {LOAD, ALL}, {LOAD, HALF},    {LOAD, RANGE},
                  {STORE, ALL}, {COPY, ALL}, {BULK_COPY, ALL}};
    const int table_count = TABLE_BYTES / sizeof(int), stream_count = 4 * COUNT;
    int *table, *stream;
    cudaMalloc(&stream, stream_count * sizeof(int));
    bool is_right = true;
    for (auto trial : trials) {
        cudaMalloc(&table, 2 << 20);
        read_with_policy<<<table_count / 256, 256>>>(table, trial.access, trial.policy);
        is_right &= sums_to(stream, stream_count, 0) && sums_to(table, table_count, 0);
        cudaCtxResetPersistingL2Cache();
    }
    return is_right;
}

int main(int, char **words) {
    cudaMalloc(&total, sizeof(int));
    bool is_right = !strcmp(words[1], "managed")    ? use_managed_memory()
                    : !strcmp(words[1], "callback") ? write_in_host_function()
                    : !strcmp(words[1], "policies") ? give_policies()
                                                    : give_hints();
    puts(is_right ? "PASS" : "FAIL");
    return !is_right;
}
