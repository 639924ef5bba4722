// CUDA's calls about contexts, and the sets of SMs that green contexts are made from.
#pragma once

#include "sim/api/api.h"
#include "sim/driver/contexts.h"

typedef struct {
    int type;
    unsigned sms;
} Affinity;

typedef struct {
    const Affinity *affinities;
    int affinity_count;
    const void *graphics;
} ContextOptions;

// CUdevResource. The part that is private to the driver says which SMs.
typedef struct {
    int type;
    uint8_t sms[92];
    unsigned count, least_count, alignment;
    uint8_t unused[36];
} SmResource;

typedef enum {
    CONTEXT_FLAGS,
    CONTEXT_CACHE_PREFERENCE,
    CONTEXT_DEVICE,
    CONTEXT_API_VERSION,
    CONTEXT_BANK_WIDTH
} ContextSetting;

Status create_context(Caller *caller, Handle *handle, const ContextOptions *options,
                      unsigned flags);
Status get_affinity(Caller *caller, Affinity *affinity, int type);
Status get_context_setting(Caller *caller, Handle handle, ContextSetting setting, int *value);

// The width of banks is only a hint.
Status set_context_setting(Caller *caller, ContextSetting setting, unsigned value);

Status check_context(Caller *caller, Handle handle);
Status get_context_id(Caller *caller, Handle handle, uint64_t *id);
Status get_primary_state(Caller *caller, unsigned *flags, int *is_active);
Status check_green(Caller *caller, Handle handle);

// With no context, those of the whole GPU.
Status get_sm_resource(Caller *caller, Handle handle, SmResource *resource, int type);

Status split_sm_resource(Caller *caller, SmResource *groups, unsigned *count,
                         const SmResource *whole, SmResource *rest, unsigned flags, unsigned least);
Status describe_sm_resources(Caller *caller, Handle *handle, const SmResource *resources,
                             unsigned count);
Status create_green_context(Caller *caller, Handle *handle, Handle descriptor_handle);
