// A hash table from addresses, or any other numbers, to pointers. Zero-initialised it is empty.
#pragma once

#include <stdint.h>

typedef struct {
    struct htab *table;
} AddressTable;

void address_table_put(AddressTable *table, uint64_t address, void *value);
void *address_table_get(const AddressTable *table, uint64_t address);
void address_table_remove(AddressTable *table, uint64_t address);
void address_table_free(AddressTable *table);
