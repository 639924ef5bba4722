#include "sim/driver/contexts.h"

#include "sim/driver/libraries.h"
#include "sim/driver/streams.h"

#include <string.h>

const ObjectType context_type = {sizeof(Context), NULL};

static Context *add_context(Driver *driver) {
    Context *context = object_create(driver, &context_type, NULL);
    context->id = ++driver->last_id;
    return context;
}

static void activate(Driver *driver, Context *context) {
    driver->active_contexts += !context->is_active;
    context->is_active = true;
}

Context *primary_context(Driver *driver) {
    if (!driver->primary)
        driver->primary = add_context(driver);
    return driver->primary;
}

Handle context_current(const Caller *caller) {
    return caller->contexts.count ? caller->contexts.items[caller->contexts.count - 1] : NULL;
}

void context_imply(Caller *caller) {
    if (!caller->contexts.count && caller->implies_context)
        primary_select(caller);
}

Status context_find(Caller *caller, Handle handle, Context **context) {
    Driver *driver = caller->driver;
    if (!handle)
        context_imply(caller);
    *context = object_find(driver, &context_type, handle ? handle : context_current(caller));
    if (!*context)
        return handle || !caller->contexts.count ? STATUS_BAD_CONTEXT : STATUS_DESTROYED_CONTEXT;
    if (caller->implies_context || driver->primary_retains)
        activate(driver, *context);
    return ok_if((*context)->is_active, STATUS_DESTROYED_CONTEXT);
}

Status context_for_resources(Caller *caller, Context **context) {
    TRY(context_find(caller, NULL, context));
    if ((*context)->is_green)
        *context = primary_context(caller->driver);
    return STATUS_OK;
}

Status context_set_flags(Context *context, unsigned flags) {
    enum { SCHEDULING = 7, ALL_FLAGS = 0xff };
    unsigned scheduling = flags & SCHEDULING;
    if (flags > ALL_FLAGS || scheduling & (scheduling - 1))
        return STATUS_BAD_VALUE;
    context->flags = flags;
    return STATUS_OK;
}

Status context_create(Caller *caller, Handle *handle, unsigned flags, const SmSet *sms,
                      bool is_green) {
    Context model = {0};
    TRY(handle ? context_set_flags(&model, flags) : STATUS_BAD_VALUE);
    Context *context = add_context(caller->driver);
    context->flags = flags;
    context->is_green = is_green;
    if (sms)
        context->sms = *sms;
    activate(caller->driver, context);
    *handle = context->object.handle;
    return is_green ? primary_retain(caller, &(Handle){0}) : context_push(caller, *handle);
}

// With the last context go the device's fault and its limits.
static void deactivate(Driver *driver, Context *context) {
    Device *device = &driver->device;
    if (!context->is_active)
        return;
    context->is_active = false;
    driver->active_contexts--;
    close_objects_of(driver, context);
    if (context == driver->primary)
        unload_binaries(driver);
    if (!driver->active_contexts && system_is_idle(device->system)) {
        object_close(driver, object_find(driver, &stream_type, driver->legacy_stream));
        device_reset(device);
        memset(driver->limits, 0, sizeof driver->limits);
        driver->textures.count = driver->free_images.count = 0;
        driver->sticky = STATUS_OK;
    }
    if (context == driver->primary)
        load_managed_binaries(driver);
}

// Work that ends may release objects, and that may queue more.
static void drain(Driver *driver) {
    do
        device_wait_for_all(&driver->device);
    while (!system_is_idle(driver->device.system) && driver->active_contexts == 1);
}

Status context_destroy(Caller *caller, Handle handle) {
    Driver *driver = caller->driver;
    drain(driver);
    Context *context = object_find(driver, &context_type, handle);
    if (!context || context == driver->primary)
        return handle ? STATUS_BAD_CONTEXT : STATUS_BAD_VALUE;
    bool is_green = context->is_green;
    caller->contexts.count -= context_current(caller) == handle;
    deactivate(driver, context);
    object_close(driver, context);
    return is_green ? primary_release(caller) : STATUS_OK;
}

Status context_attach(Caller *caller, Handle *handle) {
    Context *context = NULL;
    TRY(context_find(caller, NULL, &context));
    TRY(ANSWER(handle, context->object.handle));
    context->attachments++;
    return STATUS_OK;
}

Status context_detach(Caller *caller, Handle handle) {
    Context *context = NULL;
    TRY(context_find(caller, handle, &context));
    if (!context->attachments)
        return context_destroy(caller, handle);
    context->attachments--;
    return STATUS_OK;
}

Status context_push(Caller *caller, Handle handle) {
    if (!object_find(caller->driver, &context_type, handle))
        return handle ? STATUS_BAD_CONTEXT : STATUS_BAD_VALUE;
    ARRAY_PUSH(&caller->contexts, handle);
    return STATUS_OK;
}

Status context_pop(Caller *caller, Handle *handle) {
    if (!caller->contexts.count)
        return STATUS_BAD_CONTEXT;
    OFFER(handle, context_current(caller));
    caller->contexts.count--;
    return STATUS_OK;
}

Status context_set_current(Caller *caller, Handle handle) {
    if (handle && !object_find(caller->driver, &context_type, handle))
        return STATUS_BAD_CONTEXT;
    context_pop(caller, NULL);
    return handle ? context_push(caller, handle) : STATUS_OK;
}

Status context_synchronize(Caller *caller, Handle handle) {
    Context *context = NULL;
    TRY(context_find(caller, handle, &context));
    TRY(capture_check_context(caller->driver, context));
    return wait_for_device(caller->driver);
}

Status primary_retain(Caller *caller, Handle *handle) {
    Driver *driver = caller->driver;
    TRY(ANSWER(handle, primary_context(driver)->object.handle));
    activate(driver, driver->primary);
    driver->primary_retains++;
    return STATUS_OK;
}

Status primary_release(Caller *caller) {
    Driver *driver = caller->driver;
    if (!driver->primary_retains)
        return STATUS_BAD_CONTEXT;
    return --driver->primary_retains || driver->runtime_holds_primary ? STATUS_OK
                                                                      : primary_reset(caller);
}

Status primary_reset(Caller *caller) {
    drain(caller->driver);
    deactivate(caller->driver, primary_context(caller->driver));
    return STATUS_OK;
}

Status primary_select(Caller *caller) {
    Driver *driver = caller->driver;
    activate(driver, primary_context(driver));
    driver->runtime_holds_primary = true;
    return context_set_current(caller, driver->primary->object.handle);
}

Status limit_set(Caller *caller, unsigned limit, size_t value) {
    enum { LARGEST_STACK = 512 << 10, STACK_UNIT = 16 };
    Driver *driver = caller->driver;
    TRY(context_find(caller, NULL, &(Context *){0}));
    if (limit >= DEVICE_LIMIT_COUNT)
        return STATUS_BAD_LIMIT;
    if (limit == DEVICE_LIMIT_STACK && value > LARGEST_STACK)
        return STATUS_BAD_VALUE;
    // Kernels that are queued keep the limits that they were launched with.
    if (!driver->captures.count && !system_is_idle(driver->device.system))
        wait_for_device(driver);
    if (limit == DEVICE_LIMIT_STACK)
        driver->device.stack_bytes = (uint32_t)round_up(value, STACK_UNIT);
    if (limit == DEVICE_LIMIT_HEAP)
        driver->device.heap_bytes = value;
    driver->limits[limit] = value;
    return STATUS_OK;
}

Status limit_get(const Driver *driver, size_t *value, unsigned limit) {
    const uint64_t defaults[DEVICE_LIMIT_COUNT] = {
        [DEVICE_LIMIT_STACK] = driver->device.stack_bytes,
        [DEVICE_LIMIT_PRINTF_BUFFER] = MIB(1),
        [DEVICE_LIMIT_HEAP] = driver->device.heap_bytes,
        [DEVICE_LIMIT_SYNC_DEPTH] = 2,
        [DEVICE_LIMIT_PENDING_LAUNCHES] = 2048,
        [DEVICE_LIMIT_L2_FETCH] = driver->device.config.l2_fetch_size};
    if (limit >= DEVICE_LIMIT_COUNT)
        return STATUS_BAD_LIMIT;
    return ANSWER(value, driver->limits[limit] ? driver->limits[limit] : defaults[limit]);
}

SmSet take_sms(const Config *config, SmSet *from, uint64_t count) {
    SmSet taken = {0};
    for (uint64_t gpc = 0; gpc < gpc_count(config); gpc++) {
        for (uint64_t sm = 0; count && sm < config->sm_count; sm++) {
            if (gpc_of(config, sm) != gpc || !sm_set_has(from, sm))
                continue;
            sm_set_add(&taken, sm);
            from->words[sm / 64] &= ~bit(sm % 64);
            count--;
        }
    }
    return taken;
}
