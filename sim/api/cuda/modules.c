#include "sim/api/cuda/modules.h"

#include "sim/driver/contexts.h"

Binary *register_binary(const FatbinWrapper *wrapper) {
    Binary *binary = binary_register(lock_driver(), wrapper->image);
    unlock_driver();
    return binary;
}

int register_symbol(Binary *binary, const void *host_address, const char *name,
                    void **managed_pointer) {
    binary_add_symbol(lock_driver(), binary, host_address, name, managed_pointer);
    unlock_driver();
    return 0;
}

int unregister_binary(Binary *binary) {
    binary_unregister(lock_driver(), binary);
    unlock_driver();
    return 0;
}

char load_binary_now(Api api, Binary *binary) {
    Caller *caller = enter(api, false);
    context_find(caller, NULL, &(Context *){0});
    binary_load(caller->driver, binary);
    unlock_driver();
    return 1;
}
