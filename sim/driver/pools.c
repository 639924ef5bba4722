// Allocating and freeing in the order of a stream or a graph.
#include "sim/driver/memory.h"
#include "sim/driver/streams.h"

// How many of a stream's latest frees an allocation looks through.
enum { REMEMBERED_FREES = 64 };

const ObjectType pool_type = {sizeof(Pool), NULL};

Pool *pool_create(Driver *driver, MemoryKind kind, uint64_t most_bytes) {
    Pool *pool = object_create(driver, &pool_type, NULL);
    pool->kind = kind;
    pool->most_bytes = most_bytes;
    pool->reuses[0] = pool->reuses[1] = pool->reuses[2] = 1;
    return pool;
}

Status pool_destroy(Caller *caller, Handle handle) {
    Pool *pool = pool_find(caller, handle);
    return ok_if(pool && caller->driver->default_pools[pool->kind] != handle &&
                     object_close(caller->driver, pool),
                 STATUS_BAD_VALUE);
}

Pool *default_pool(Driver *driver, MemoryKind kind) {
    if (!driver->default_pools[kind])
        driver->default_pools[kind] = pool_create(driver, kind, 0)->object.handle;
    return object_find(driver, &pool_type, driver->default_pools[kind]);
}

Pool *current_pool(Driver *driver, MemoryKind kind) {
    Pool *pool = object_find(driver, &pool_type, driver->current_pools[kind]);
    return pool ? pool : default_pool(driver, kind);
}

Status pool_make_current(Caller *caller, Handle handle, MemoryKind kind) {
    const Pool *pool = pool_find(caller, handle);
    if (!pool || pool->kind != kind)
        return STATUS_BAD_VALUE;
    caller->driver->current_pools[kind] = handle;
    return STATUS_OK;
}

static void reopen(Block *block) {
    if (!block->object.is_open)
        object_retain(block);
    block->object.is_open = true;
}

// What a stream has freed it may use again at once. Only a block of the same size is taken, so that
// an access past its end is still a fault.
static Block *take_freed(const Driver *driver, const Stream *stream, const Pool *pool,
                         size_t bytes) {
    for (size_t i = stream->freed.count; i-- > 0;) {
        Block *block = block_at(driver, stream->freed.items[i]);
        if (block && !block->object.is_open && block->pool == pool && block->bytes == bytes &&
            block->freed_in == queue_spec(stream->queue)->stream) {
            reopen(block);
            return block;
        }
    }
    return NULL;
}

static Status take_fresh(Caller *caller, Block **block, Pool *pool, size_t bytes) {
    if (pool->most_bytes && bytes > pool->most_bytes - pool->reserved.current)
        return STATUS_OUT_OF_MEMORY;
    TRY(block_create(caller, block, bytes, pool->kind));
    (*block)->object.context = NULL; // it belongs to its pool, which outlasts contexts
    (*block)->pool = object_retain(pool);
    usage_add(&pool->reserved, bytes);
    return STATUS_OK;
}

Status stream_allocate(Caller *caller, uint64_t *address, size_t bytes, Pool *pool, Handle handle) {
    Driver *driver = caller->driver;
    Stream *stream = NULL;
    TRY(pool ? ANSWER(address, 0) : STATUS_BAD_VALUE);
    TRY(stream_for_work(caller, handle, &stream));
    if (!bytes)
        return STATUS_OK;
    if (stream->capture)
        return stream_submit(caller, handle,
                             allocation_operation(caller, address, bytes, pool->kind));
    // A checker could not tell a use after free from a use of the new allocation.
    Block *block =
        driver->device.settings.system.checks ? NULL : take_freed(driver, stream, pool, bytes);
    Status status = block ? STATUS_OK : take_fresh(caller, &block, pool, bytes);
    object_retain(pool);
    // Frees that are still queued may make room.
    if (status == STATUS_OUT_OF_MEMORY && pool->reserved.current > pool->used.current) {
        wait_for_device(driver);
        status = take_fresh(caller, &block, pool, bytes);
    }
    if (!status) {
        usage_add(&pool->used, bytes);
        *address = block->address;
    }
    object_release(driver, pool);
    return status;
}

typedef struct {
    Driver *driver;
    Block *block;
} QueuedFree;

static CallOutcome release_block(void *data, Job *job) {
    const QueuedFree *queued = data;
    Checker *checker = system_checker(queued->driver->device.system);
    if (checker)
        checker_check_free(checker, job_causality(job), queued->block->address,
                           queued->block->bytes);
    object_release(queued->driver, queued->block);
    return CALL_DONE;
}

Status stream_free(Caller *caller, uint64_t address, Handle handle) {
    Driver *driver = caller->driver;
    Stream *stream = NULL;
    TRY(stream_for_work(caller, handle, &stream));
    if (!address)
        return STATUS_OK;
    if (stream->capture)
        return stream_submit(caller, handle, free_operation(caller, address));
    Block *block = block_at(driver, address);
    if (!block || !block->object.is_open || (!block->pool && block->kind != MEMORY_DEVICE))
        return STATUS_BAD_VALUE;
    QueuedFree queued = {driver, object_retain(block)};
    block->freed_in = queue_spec(stream->queue)->stream;
    block_close(driver, block);
    if (stream->freed.count == REMEMBERED_FREES)
        stream->freed.count = 0;
    ARRAY_PUSH(&stream->freed, address);
    job_release(stream_enqueue(driver, stream,
                               call_command("a free", release_block, &queued, sizeof queued)));
    return STATUS_OK;
}

Operation allocation_operation(Caller *caller, uint64_t *address, size_t bytes, MemoryKind kind) {
    Block *block = NULL;
    Status status = bytes ? block_create(caller, &block, bytes, kind) : STATUS_BAD_VALUE;
    if (status)
        return failed_operation(status);
    block->belongs_to_graph = true;
    usage_add(&caller->driver->graph_memory, bytes);
    *address = block->address;
    Operation operation = mark_operation(NODE_ALLOCATE, block);
    block_close(caller->driver, block);
    return operation;
}

Operation free_operation(Caller *caller, uint64_t address) {
    Block *block = block_at(caller->driver, address);
    return block && block->belongs_to_graph ? mark_operation(NODE_FREE, block)
                                            : failed_operation(STATUS_BAD_VALUE);
}

void graph_block_set_live(Driver *driver, Block *block, bool is_live) {
    if (is_live)
        reopen(block);
    else
        block_close(driver, block);
}
