// Looking up driver calls by name, which lets a program use them without linking the driver.
#include "sim/api/cuda/driver.h"

#include <dlfcn.h>

typedef enum { ENTRY_FOUND, ENTRY_NOT_FOUND } EntryStatus;

// A name stands for its newest version.
static CudaError find_entry_point(const char *name, void **function, EntryStatus *status) {
    if (!name || !function)
        return cudaErrorInvalidValue;
    char *second_version = format_string("%s_v2", name);
    *function = starts_with(name, "cu") ? dlsym(RTLD_DEFAULT, second_version) : NULL;
    free(second_version);
    if (!*function && starts_with(name, "cu"))
        *function = dlsym(RTLD_DEFAULT, name);
    if (!*function)
        not_supported(name);
    if (status)
        *status = *function ? ENTRY_FOUND : ENTRY_NOT_FOUND;
    return cudaSuccess;
}

TWIN_API(cudaGetDriverEntryPoint, _ptsz, (name, function, flags, status), const char *name,
         void **function, uint64_t flags, EntryStatus *status) {
    (void)flags;
    enter();
    return leave(find_entry_point(name, function, status));
}

TWIN_API(cudaGetDriverEntryPointByVersion, _ptsz, (name, function, version, flags, status),
         const char *name, void **function, unsigned version, uint64_t flags, EntryStatus *status) {
    (void)version;
    return cudaGetDriverEntryPoint(name, function, flags, status);
}

DRIVER_API(cuGetProcAddress_v2,
           cudaGetDriverEntryPointByVersion(name, function, version, flags, found),
           const char *name, void **function, unsigned version, uint64_t flags, EntryStatus *found)
