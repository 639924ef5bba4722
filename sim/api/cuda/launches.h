// Launches as CUDA describes them, and the attributes of launches and kernels.
#pragma once

#include "sim/api/api.h"
#include "sim/driver/launches.h"

enum {
    ATTRIBUTE_IGNORED,
    ATTRIBUTE_ACCESS_POLICY,
    ATTRIBUTE_COOPERATIVE,
    ATTRIBUTE_SYNC_POLICY,
    ATTRIBUTE_CLUSTER,
    ATTRIBUTE_CLUSTER_POLICY,
    ATTRIBUTE_PROGRAMMATIC,
    ATTRIBUTE_PROGRAMMATIC_EVENT,
    ATTRIBUTE_PRIORITY,
    ATTRIBUTE_DOMAIN_MAP,
    ATTRIBUTE_DOMAIN,
    ATTRIBUTE_PREFERRED_CLUSTER,
    ATTRIBUTE_COMPLETION_EVENT,
    ATTRIBUTE_DEVICE_UPDATABLE,
    ATTRIBUTE_CARVEOUT,
    ATTRIBUTE_NVLINK = 16,
};

typedef struct {
    int id;
    union {
        int number;
        Dim3 cluster;
        Handle event;
        uint64_t whole[8];
    } value;
} LaunchAttribute;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    Handle stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

// The driver API's form.
typedef struct {
    Dim3 grid, block;
    unsigned shared_bytes;
    Handle stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} DriverConfig;

// In the order of CUfunction_attribute.
typedef enum {
    FUNCTION_MAX_THREADS,
    FUNCTION_SHARED_BYTES,
    FUNCTION_CONSTANT_BYTES,
    FUNCTION_LOCAL_BYTES,
    FUNCTION_REGISTERS,
    FUNCTION_VIRTUAL_ARCH,
    FUNCTION_ARCH,
    FUNCTION_CACHES_IN_L1,
    FUNCTION_MAX_DYNAMIC_SHARED,
    FUNCTION_CARVEOUT,
    FUNCTION_NEEDS_CLUSTER,
    FUNCTION_CLUSTER_WIDTH,
    FUNCTION_CLUSTER_HEIGHT,
    FUNCTION_CLUSTER_DEPTH,
    FUNCTION_LARGE_CLUSTERS,
    FUNCTION_CLUSTER_POLICY,
    FUNCTION_ATTRIBUTE_COUNT
} FunctionAttribute;

typedef struct {
    size_t shared_bytes, constant_bytes, local_bytes;
    int max_threads, registers, virtual_arch, arch, caches_in_l1;
    int max_dynamic_shared_bytes, preferred_carveout;
    int needs_cluster, cluster[3], cluster_policy, allows_large_clusters;
    int unset[16];
} FunctionAttributes;

// `extra` is pairs of a key and a value, ended by a null key or by HIP's own.
KernelCall kernel_call(const void *function, Dim3 grid, Dim3 block, size_t shared_bytes,
                       void **arguments, void *const *extra);

Status launch(Caller *caller, KernelCall call, Handle stream, bool cooperative);

// Of its member of the union, which has grown with the versions of CUDA and HIP.
size_t attribute_bytes(int id);

Status set_launch_attribute(Caller *caller, Operation *operation, int id, const void *value);
Status get_launch_attribute(const Caller *caller, Operation *operation, int id, void *value);
LaunchConfig config_from_driver(const DriverConfig *config);
Status launch_configured(Caller *caller, LaunchConfig config, const void *function,
                         void **arguments, void **extra);
Status count_clusters(Caller *caller, int *answer, const void *function, LaunchConfig config,
                      bool largest);

// These two take the lock only to fail.
int push_configuration(Api api, Dim3 grid, Dim3 block, size_t shared_bytes, Handle stream);

int pop_configuration(Api api, Dim3 *grid, Dim3 *block, size_t *shared_bytes, Handle *stream);

// `values` has room for every attribute.
Status get_function_attributes(Caller *caller, int *values, const void *name);

Status get_function_attribute(Caller *caller, int *value, unsigned attribute, const void *name);
Status describe_function(Caller *caller, FunctionAttributes *attributes, const void *name);

Status read_access_window(const void *value, AccessWindow *window);
Status set_cache_preference(Caller *caller, const void *name, unsigned preference);
// The cluster policy is only kept to be handed back.
Status set_function_attribute(Caller *caller, const void *name, unsigned attribute, int value);

Status check_function(Caller *caller, const void *name);
Status get_parameter(Caller *caller, const void *name, size_t index, size_t *offset, size_t *size);

// The launches of CUDA 3 are set up a piece at a time. Either piece may be NULL.
Status set_next_shape(Caller *caller, const void *name, const Dim3 *block,
                      const unsigned *shared_bytes);

// With no bytes, it only makes the parameters reach the offset.
Status set_next_parameter(Caller *caller, const void *name, unsigned offset, const void *value,
                          unsigned bytes);

Status launch_as_set(Caller *caller, const void *name, unsigned width, unsigned height,
                     Handle stream);
