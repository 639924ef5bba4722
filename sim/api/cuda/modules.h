// The calls that a compiler makes to register a program's code.
#pragma once

#include "sim/api/api.h"
#include "sim/driver/libraries.h"

// With -rdc the pointer is to the linked code, which is all that we need.
typedef struct {
    uint32_t magic, version;
    const void *image;
} FatbinWrapper;

Binary *register_binary(const FatbinWrapper *wrapper);

// These return 0, which the compiler's code ignores.
int register_symbol(Binary *binary, const void *host_address, const char *name,
                    void **managed_pointer);

int unregister_binary(Binary *binary);

// For a host that is about to touch a managed variable. Returns 1.
char load_binary_now(Api api, Binary *binary);
