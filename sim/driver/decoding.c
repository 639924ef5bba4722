// A disassembler takes about a second for each module, and a framework uses dozens. So when the
// first queued launch needs its code, all of them get theirs, side by side.
#include "sim/base/thread_pool.h"
#include "sim/driver/client.h"

typedef struct {
    const Kernel **kernels; // by module
    size_t count;
    ARRAY(size_t) starts; // of each module's
    atomic_size_t next;
    ResultChannel *channel;
} Decoding;

static int by_module(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)(*(const Kernel *const *)a)->module;
    uintptr_t second = (uintptr_t)(*(const Kernel *const *)b)->module;
    return (first > second) - (first < second);
}

// A module stays on one thread, since its kernels are disassembled together.
static void decode_modules(void *context, unsigned share) {
    Decoding *decoding = context;
    (void)share;
    for (size_t number = 0; (number = decoding->next++) < decoding->starts.count;) {
        const Kernel **first = decoding->kernels + decoding->starts.items[number];
        channel_begin_activity(decoding->channel, "Disassembling module %zu of %zu", number + 1,
                               decoding->starts.count);
        for (const Kernel **kernel = first;
             kernel < decoding->kernels + decoding->count && (*kernel)->module == (*first)->module;
             kernel++)
            kernel_decode(*kernel);
    }
}

void decode_queued_kernels(Device *device) {
    Decoding decoding = {device->undecoded.items, device->undecoded.count,
                         .channel = device->channel};
    if (!decoding.count)
        return;
    qsort(decoding.kernels, decoding.count, sizeof(const Kernel *), by_module);
    for (size_t i = 0; i < decoding.count; i++) {
        if (!i || decoding.kernels[i]->module != decoding.kernels[i - 1]->module)
            ARRAY_PUSH(&decoding.starts, i);
    }
    ThreadPool *pool = thread_pool_create(
        (unsigned)min_u64(decoding.starts.count, device->settings.system.threads));
    thread_pool_run(pool, decode_modules, &decoding);
    thread_pool_free(pool);
    channel_end_activity(device->channel);
    free(decoding.starts.items);
    device->undecoded.count = 0;
}
