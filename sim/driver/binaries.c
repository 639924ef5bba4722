// What a program registers as it starts.
#include "sim/driver/contexts.h"
#include "sim/driver/libraries.h"

// An inline function may be registered by several binaries, of which only some have its code.
typedef struct Symbol {
    Binary *binary;
    const void *host_address;
    const char *name;
    void **managed_pointer;
    DeviceFunction *function; // once it has been looked up
    struct Symbol *namesake;  // the next with the same host address
} Symbol;

struct Binary {
    const void *image; // first, since NVIDIA's handle points to this too
    Library *library;  // NULL until it is needed
    ARRAY(Symbol *) symbols;
    bool has_managed_variables; // whose addresses the host has been given
};

Binary *binary_register(Driver *driver, const void *image) {
    Binary *binary = NEW(Binary);
    binary->image = image;
    ARRAY_PUSH(&driver->binaries, binary);
    return binary;
}

static void list_symbol(Driver *driver, Symbol *symbol) {
    symbol->namesake = address_table_get(&driver->symbols, address_of(symbol->host_address));
    address_table_put(&driver->symbols, address_of(symbol->host_address), symbol);
}

static void unlist_symbol(Driver *driver, const Symbol *symbol) {
    uint64_t address = address_of(symbol->host_address);
    Symbol *first = address_table_get(&driver->symbols, address);
    Symbol **link = &first;
    while (*link != symbol)
        link = &(*link)->namesake;
    *link = symbol->namesake;
    if (first)
        address_table_put(&driver->symbols, address, first);
    else
        address_table_remove(&driver->symbols, address);
}

static void place_managed_variable(Driver *driver, const Symbol *symbol) {
    uint64_t address = 0;
    if (!symbol->managed_pointer ||
        !module_variable(symbol->binary->library->module, symbol->name, &address, &(uint64_t){0}))
        return;
    *symbol->managed_pointer = host_pointer(address);
    symbol->binary->has_managed_variables = driver->device.has_managed_variables = true;
}

void binary_add_symbol(Driver *driver, Binary *binary, const void *host_address, const char *name,
                       void **managed_pointer) {
    Symbol *symbol = NEW(Symbol);
    *symbol = (Symbol){binary, host_address, name, managed_pointer, NULL, NULL};
    list_symbol(driver, symbol);
    ARRAY_PUSH(&binary->symbols, symbol);
    if (binary->library)
        place_managed_variable(driver, symbol);
}

static void unload(Driver *driver, Binary *binary) {
    object_close(driver, binary->library);
    binary->library = NULL;
    ARRAY_FOR_EACH(Symbol *const, symbol, &binary->symbols)
        (*symbol)->function = NULL;
}

void binary_unregister(Driver *driver, Binary *binary) {
    // A destructor that runs later may still read a managed variable.
    if (!binary->has_managed_variables)
        unload(driver, binary);
    ARRAY_FOR_EACH(Symbol *const, symbol, &binary->symbols) {
        unlist_symbol(driver, *symbol);
        free(*symbol);
    }
    Binary **place = driver->binaries.items + driver->binaries.count - 1;
    while (*place != binary)
        place--;
    *place = driver->binaries.items[--driver->binaries.count];
    free(binary->symbols.items);
    free(binary);
}

Library *binary_load(Driver *driver, Binary *binary) {
    if (binary->library)
        return binary->library;
    Error error = {0};
    binary->library = library_load(driver, NULL, binary->image, &error);
    if (!binary->library)
        device_stop(&driver->device, &error);
    binary->library->is_registered = true;
    ARRAY_FOR_EACH(Symbol *const, symbol, &binary->symbols)
        place_managed_variable(driver, *symbol);
    return binary->library;
}

void unload_binaries(Driver *driver) {
    ARRAY_FOR_EACH(Binary *const, binary, &driver->binaries)
        unload(driver, *binary);
}

void load_managed_binaries(Driver *driver) {
    ARRAY_FOR_EACH(Binary *const, binary, &driver->binaries) {
        if ((*binary)->has_managed_variables)
            binary_load(driver, *binary);
    }
}

DeviceFunction *registered_function(Driver *driver, const void *host_address) {
    Symbol *symbol = address_table_get(&driver->symbols, address_of(host_address));
    for (; symbol; symbol = symbol->namesake) {
        if (!symbol->function)
            symbol->function =
                library_function(driver, binary_load(driver, symbol->binary), symbol->name);
        if (symbol->function) {
            symbol->function->alias = host_address;
            return symbol->function;
        }
    }
    return NULL;
}

// The host names a managed variable by the address that it was given for it.
static const Symbol *managed_variable_at(const Driver *driver, const void *address) {
    ARRAY_FOR_EACH(Binary *const, binary, &driver->binaries) {
        for (size_t i = 0; (*binary)->has_managed_variables && i < (*binary)->symbols.count; i++) {
            const Symbol *symbol = (*binary)->symbols.items[i];
            if (symbol->managed_pointer && *symbol->managed_pointer == address)
                return symbol;
        }
    }
    return NULL;
}

bool is_managed_variable(const Driver *driver, uint64_t address) {
    return driver->device.has_managed_variables &&
           managed_variable_at(driver, host_pointer(address));
}

Status registered_variable(Caller *caller, const void *host_address, uint64_t *address,
                           size_t *bytes) {
    Driver *driver = caller->driver;
    TRY(context_find(caller, NULL, &(Context *){0}));
    const Symbol *symbol = address_table_get(&driver->symbols, address_of(host_address));
    if (!symbol && host_address)
        symbol = managed_variable_at(driver, host_address);
    for (; symbol; symbol = symbol->namesake) {
        if (module_variable(binary_load(driver, symbol->binary)->module, symbol->name, address,
                            bytes))
            return STATUS_OK;
    }
    return STATUS_BAD_SYMBOL;
}
