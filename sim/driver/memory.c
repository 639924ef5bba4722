#include "sim/driver/memory.h"

#include "sim/driver/libraries.h"
#include "sim/driver/streams.h"

enum { ADVICE_PAGE_BYTES = 4096 };

static void release_memory(Driver *driver, void *address) {
    Device *device = &driver->device;
    const Allocation *found = device_find(device->memory, address_of(address));
    if (found && found->kind == MEMORY_MANAGED)
        managed_lend(device);
    if (found && (found->kind == MEMORY_MANAGED || found->kind == MEMORY_DEVICE))
        tell_of_pages(device, found->kind == MEMORY_DEVICE ? PAGES_FREE : PAGES_FREE_MANAGED,
                      found->address, found->bytes);
    Allocation released = found ? *found : (Allocation){0};
    device_release(device->memory, address_of(address));
    if (released.kind == MEMORY_MANAGED)
        managed_forget(device, released.address, released.bytes);
}

static void destroy_block(Driver *driver, Object *object) {
    Block *block = (Block *)object;
    address_table_remove(&driver->blocks, block->address);
    if (block->pool)
        block->pool->reserved.current -= block->bytes;
    object_release(driver, block->pool);
    free(block->advice);
    if (!block->belongs_to_graph) {
        release_memory(driver, host_pointer(block->address));
        return;
    }
    driver->graph_memory.current -= block->bytes;
    defer(driver, NULL, release_memory, host_pointer(block->address));
}

static const ObjectType block_type = {sizeof(Block), destroy_block};

uint64_t memory_left(const Driver *driver) {
    const Device *device = &driver->device;
    uint64_t used = device_bytes_of(device->memory, MEMORY_DEVICE) + driver->physical_bytes;
    return device->config.dram_size - min_u64(used, device->config.dram_size);
}

static Block *add_block(Driver *driver, Context *context, Allocation range) {
    Block *block = object_create(driver, &block_type, context);
    block->address = range.address;
    block->bytes = range.bytes;
    block->kind = range.kind;
    block->id = ++driver->last_id;
    address_table_put(&driver->blocks, range.address, block);
    return block;
}

Status block_create(Caller *caller, Block **block, size_t bytes, MemoryKind kind) {
    Driver *driver = caller->driver;
    Context *context = NULL;
    TRY(context_for_resources(caller, &context));
    if (kind == MEMORY_MANAGED)
        managed_prepare(&driver->device);
    uint64_t address = kind == MEMORY_DEVICE && bytes > memory_left(driver)
                           ? 0
                           : device_allocate(driver->device.memory, bytes, kind);
    if (!address)
        return STATUS_OUT_OF_MEMORY;
    Allocation allocation = {address, bytes, kind, false};
    if (kind == MEMORY_MANAGED || kind == MEMORY_DEVICE)
        tell_of_pages(&driver->device,
                      kind == MEMORY_DEVICE ? PAGES_ALLOCATE : PAGES_ALLOCATE_MANAGED, address,
                      bytes);
    if (kind == MEMORY_MANAGED)
        managed_follow(&driver->device, address, bytes);
    check_allocation(&driver->device, allocation);
    *block = add_block(driver, context, allocation);
    return STATUS_OK;
}

Block *block_at(const Driver *driver, uint64_t address) {
    return address_table_get(&driver->blocks, address);
}

void block_close(Driver *driver, Block *block) {
    if (block->pool && block->object.is_open)
        block->pool->used.current -= block->bytes;
    object_close(driver, block);
}

PointerInfo describe_pointer(const Driver *driver, uint64_t address) {
    const Allocation *range = device_find(driver->device.memory, address);
    if (!range)
        return (PointerInfo){0};
    return (PointerInfo){*range, block_at(driver, range->address),
                         residence_of(&driver->device, address) != ON_DEVICE,
                         range->kind == MEMORY_MANAGED ||
                             is_managed_variable(driver, range->address)};
}

Status memory_allocate(Caller *caller, uint64_t *address, size_t bytes, MemoryKind kind,
                       unsigned flags) {
    TRY(ANSWER(address, 0));
    TRY(capture_check_unsafe(caller));
    if (!bytes)
        return STATUS_OK;
    Block *block = NULL;
    TRY(block_create(caller, &block, bytes, kind));
    block->flags = flags;
    *address = block->address;
    return STATUS_OK;
}

Status memory_allocate_rows(Caller *caller, uint64_t *address, size_t *pitch, Extent extent) {
    size_t bytes = 0;
    if (!pitch || extent.width > INT32_MAX)
        return STATUS_BAD_VALUE;
    *pitch = round_up(extent.width, PITCH_ALIGNMENT);
    if (__builtin_mul_overflow(*pitch, extent.height, &bytes) ||
        __builtin_mul_overflow(bytes, extent.depth, &bytes))
        return STATUS_OUT_OF_MEMORY;
    return memory_allocate(caller, address, bytes, MEMORY_DEVICE, 0);
}

Status memory_register(Caller *caller, uint64_t address, size_t bytes, unsigned flags) {
    Context *context = NULL;
    TRY(address && bytes ? context_for_resources(caller, &context) : STATUS_BAD_VALUE);
    if (!device_register(caller->driver->device.memory, address, bytes))
        return STATUS_ALREADY_REGISTERED;
    add_block(caller->driver, context, (Allocation){address, bytes, MEMORY_REGISTERED, false})
        ->flags = flags;
    return STATUS_OK;
}

Status memory_deallocate(Caller *caller, uint64_t address, uint64_t kinds) {
    Driver *driver = caller->driver;
    TRY(context_find(caller, NULL, &(Context *){0}));
    if (!address)
        return STATUS_OK;
    TRY(capture_check_unsafe(caller));
    wait_for_device(driver);
    Block *block = block_at(driver, address);
    if (!block || !block->object.is_open || !(kinds & bit(block->kind)))
        return kinds == bit(MEMORY_REGISTERED) ? STATUS_NOT_REGISTERED : STATUS_BAD_VALUE;
    block_close(driver, block);
    return STATUS_OK;
}

// A variable has no block, so there is nowhere to keep advice about it: it has no pages.
static Status advised_pages(const Caller *caller, uint64_t address, size_t bytes,
                            uint8_t (**pages)[ADVICE_COUNT], size_t *count) {
    PointerInfo info = describe_pointer(caller->driver, address);
    uint64_t offset = address - info.range.address;
    if (!bytes || !info.range.bytes || info.is_on_host || bytes > info.range.bytes - offset)
        return STATUS_BAD_VALUE;
    if (!info.block)
        return STATUS_OK;
    if (!info.is_managed && !is_amd(gpu_of(caller)))
        return STATUS_BAD_VALUE;
    if (!info.block->advice)
        info.block->advice = allocate(divide_up(info.range.bytes, ADVICE_PAGE_BYTES), ADVICE_COUNT);
    *pages = info.block->advice + offset / ADVICE_PAGE_BYTES;
    *count = divide_up(offset + bytes, ADVICE_PAGE_BYTES) - offset / ADVICE_PAGE_BYTES;
    return STATUS_OK;
}

Status memory_advise(Caller *caller, uint64_t address, size_t bytes, Advice advice, uint8_t value) {
    uint8_t(*pages)[ADVICE_COUNT] = NULL;
    size_t count = 0;
    TRY(advised_pages(caller, address, bytes, &pages, &count));
    for (size_t i = 0; i < count; i++)
        pages[i][advice] = value;
    static const PageChange changes[][3] = {
        [ADVICE_READ_MOSTLY] = {PAGES_UNSET_READ_MOSTLY, PAGES_SET_READ_MOSTLY},
        [ADVICE_PREFERRED_PLACE] = {PAGES_PREFER_NOWHERE, PAGES_PREFER_GPU, PAGES_PREFER_HOST},
        [ADVICE_USED_BY_DEVICE] = {PAGES_UNSET_ACCESSED_BY_GPU, PAGES_SET_ACCESSED_BY_GPU}};
    if (count && advice < COUNT_OF(changes)) {
        managed_look(&caller->driver->device);
        tell_of_pages(&caller->driver->device, changes[advice][value], address, bytes);
    }
    return STATUS_OK;
}

// A graph has no node for a prefetch, so one that is captured is only remembered.
Status memory_prefetch(Caller *caller, uint64_t address, size_t bytes, MemoryPlace place,
                       Handle handle) {
    Stream *stream = NULL;
    TRY(stream_for_work(caller, handle, &stream));
    TRY(memory_advise(caller, address, bytes, ADVICE_LAST_PREFETCH, (uint8_t)place));
    PageChange change = place == PLACE_DEVICE ? PAGES_PREFETCH_TO_GPU : PAGES_PREFETCH_TO_HOST;
    if (!stream->capture)
        job_release(stream_enqueue(caller->driver, stream, pages_command(change, address, bytes)));
    return STATUS_OK;
}

Status memory_reset_persisting(Caller *caller) {
    tell_of_pages(&caller->driver->device, PAGES_RESET_PERSISTING, 0, 0);
    return STATUS_OK;
}

Status memory_recall_advice(Caller *caller, uint64_t address, size_t bytes, Advice advice,
                            uint8_t *value) {
    uint8_t(*pages)[ADVICE_COUNT] = NULL;
    size_t count = 0;
    TRY(advised_pages(caller, address, bytes, &pages, &count));
    *value = count ? pages[0][advice] : 0;
    for (size_t i = 1; i < count; i++)
        *value = pages[i][advice] == *value ? *value : 0;
    return STATUS_OK;
}
