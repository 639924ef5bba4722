#include "sim/api/cuda/contexts.h"

#include <string.h>

enum { RESOURCE_SMS = 1, MOST_RESOURCE_SMS = 8 * sizeof(((SmResource *)0)->sms) };

typedef struct {
    Object object;
    SmSet sms;
} ResourceDescriptor;

static const ObjectType descriptor_type = {sizeof(ResourceDescriptor), NULL};

Status create_context(Caller *caller, Handle *handle, const ContextOptions *options,
                      unsigned flags) {
    if (options && options->graphics)
        return not_supported(caller, "a context that is shared with graphics");
    if (!options || !options->affinities || !options->affinity_count)
        return context_create(caller, handle, flags, NULL, false);
    const Config *config = gpu_of(caller);
    Affinity affinity = options->affinities[0];
    if (options->affinity_count != 1 || affinity.type || !affinity.sms ||
        affinity.sms > config->sm_count)
        return STATUS_BAD_VALUE;
    SmSet all = sm_set_within(&(SmSet){0}, config->sm_count);
    SmSet some = take_sms(config, &all, round_up(affinity.sms, 2));
    return context_create(caller, handle, flags, &some, false);
}

Status get_affinity(Caller *caller, Affinity *affinity, int type) {
    Context *context = NULL;
    TRY(type ? STATUS_BAD_VALUE : context_find(caller, NULL, &context));
    SmSet sms = sm_set_within(&context->sms, gpu_of(caller)->sm_count);
    return ANSWER(affinity, (Affinity){0, (unsigned)sm_set_size(&sms)});
}

Status get_context_setting(Caller *caller, Handle handle, ContextSetting setting, int *value) {
    // Banks have been four bytes wide, whatever is asked for, since Maxwell.
    enum { FOUR_BYTE_BANKS = 1, CONTEXTS_OF_CUDA_3_2 = 3020, MAPS_HOST = 8 };
    Context *context = NULL;
    TRY(context_find(caller, handle, &context));
    int implied = api_of(caller) == API_CUDA ? MAPS_HOST : 0;
    const int values[] = {[CONTEXT_FLAGS] = (int)context->flags | implied,
                          [CONTEXT_CACHE_PREFERENCE] = context->cache_preference,
                          [CONTEXT_DEVICE] = 0,
                          [CONTEXT_API_VERSION] = CONTEXTS_OF_CUDA_3_2,
                          [CONTEXT_BANK_WIDTH] = FOUR_BYTE_BANKS};
    return ANSWER(value, values[setting]);
}

Status set_context_setting(Caller *caller, ContextSetting setting, unsigned value) {
    enum { LAST_CACHE_PREFERENCE = 3, LAST_BANK_WIDTH = 2 };
    Context *context = NULL;
    TRY(context_find(caller, NULL, &context));
    if (setting == CONTEXT_FLAGS)
        return context_set_flags(context, value);
    if (value > (setting == CONTEXT_BANK_WIDTH ? LAST_BANK_WIDTH : LAST_CACHE_PREFERENCE))
        return STATUS_BAD_VALUE;
    if (setting == CONTEXT_CACHE_PREFERENCE)
        context->cache_preference = (int)value;
    return STATUS_OK;
}

Status check_context(Caller *caller, Handle handle) {
    return context_find(caller, handle, &(Context *){0});
}

Status get_context_id(Caller *caller, Handle handle, uint64_t *id) {
    Context *context = NULL;
    TRY(context_find(caller, handle, &context));
    return ANSWER(id, context->id);
}

Status get_primary_state(Caller *caller, unsigned *flags, int *is_active) {
    const Context *primary = primary_context(caller->driver);
    TRY(ANSWER(flags, primary->flags));
    return ANSWER(is_active, primary->is_active);
}

Status check_green(Caller *caller, Handle handle) {
    const Context *context = object_find(caller->driver, &context_type, handle);
    return ok_if(context && context->is_green, handle ? STATUS_BAD_CONTEXT : STATUS_BAD_VALUE);
}

static SmResource resource_of(const Config *config, const SmSet *sms) {
    const Generation *generation = generation_of(config->gpu_arch);
    SmResource resource = {.type = RESOURCE_SMS,
                           .count = (unsigned)sm_set_size(sms),
                           .least_count = generation->least_partition,
                           .alignment = generation->partition_step};
    memcpy(resource.sms, sms->words, sizeof resource.sms);
    return resource;
}

static SmSet sms_of(const SmResource *resource) {
    SmSet sms = {0};
    memcpy(sms.words, resource->sms, sizeof resource->sms);
    return sms;
}

Status get_sm_resource(Caller *caller, Handle handle, SmResource *resource, int type) {
    const Config *config = gpu_of(caller);
    Context *context = NULL;
    if (handle)
        TRY(context_find(caller, handle, &context));
    if (config->sm_count > MOST_RESOURCE_SMS)
        return not_supported(caller, "a green context on a GPU with so many SMs");
    SmSet sms = sm_set_within(context ? &context->sms : &(SmSet){0}, config->sm_count);
    return type == RESOURCE_SMS ? ANSWER(resource, resource_of(config, &sms))
                                : STATUS_BAD_RESOURCE_TYPE;
}

Status split_sm_resource(Caller *caller, SmResource *groups, unsigned *count,
                         const SmResource *whole, SmResource *rest, unsigned flags,
                         unsigned least) {
    enum { IGNORES_CLUSTERS = 1, ALL_FLAGS = 3 };
    const Config *config = gpu_of(caller);
    if (!count || !whole || flags > ALL_FLAGS)
        return STATUS_BAD_VALUE;
    if (whole->type != RESOURCE_SMS)
        return STATUS_BAD_RESOURCE_TYPE;
    SmSet left = sms_of(whole);
    SmResource rules = resource_of(config, &left);
    uint64_t size = flags & IGNORES_CLUSTERS
                        ? round_up(max_u64(least, 2), 2)
                        : round_up(max_u64(least, rules.least_count), rules.alignment);
    if (least > rules.count)
        return STATUS_BAD_PARTITION;
    size = max_u64(min_u64(size, rules.count), 1);
    *count = (unsigned)min_u64(rules.count / size, groups ? *count : UINT32_MAX);
    for (unsigned i = 0; groups && i < *count; i++) {
        SmSet taken = take_sms(config, &left, size);
        groups[i] = resource_of(config, &taken);
    }
    if (groups)
        OFFER(rest, resource_of(config, &left));
    return STATUS_OK;
}

Status describe_sm_resources(Caller *caller, Handle *handle, const SmResource *resources,
                             unsigned count) {
    SmSet all = {0};
    if (!handle || !resources || !count)
        return STATUS_BAD_VALUE;
    for (unsigned i = 0; i < count; i++) {
        SmSet sms = sms_of(&resources[i]);
        if (resources[i].type != RESOURCE_SMS || !sm_set_size(&sms))
            return STATUS_BAD_RESOURCE_TYPE;
        for (size_t word = 0; word < COUNT_OF(all.words); word++)
            all.words[word] |= sms.words[word];
    }
    ResourceDescriptor *descriptor = object_create(caller->driver, &descriptor_type, NULL);
    descriptor->sms = all;
    *handle = descriptor->object.handle;
    return STATUS_OK;
}

Status create_green_context(Caller *caller, Handle *handle, Handle descriptor_handle) {
    const ResourceDescriptor *descriptor =
        object_find(caller->driver, &descriptor_type, descriptor_handle);
    return descriptor ? context_create(caller, handle, 0, &descriptor->sms, true)
                      : STATUS_BAD_VALUE;
}
