#include "sim/base/address_table.h"

#include "sim/base/alloc.h"

#include <libiberty/hashtab.h>

typedef struct {
    uint64_t address;
    void *value;
} AddressEntry;

static hashval_t hash_entry(const void *entry) {
    return (hashval_t)(((const AddressEntry *)entry)->address * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static int entries_match(const void *a, const void *b) {
    return ((const AddressEntry *)a)->address == ((const AddressEntry *)b)->address;
}

void address_table_put(AddressTable *table, uint64_t address, void *value) {
    if (!table->table)
        table->table = htab_create(64, hash_entry, entries_match, free);
    AddressEntry *entry = NEW(AddressEntry);
    *entry = (AddressEntry){address, value};
    void **slot = htab_find_slot(table->table, entry, INSERT);
    free(*slot);
    *slot = entry;
}

void *address_table_get(const AddressTable *table, uint64_t address) {
    const AddressEntry *entry =
        table->table ? htab_find(table->table, &(AddressEntry){address, NULL}) : NULL;
    return entry ? entry->value : NULL;
}

void address_table_remove(AddressTable *table, uint64_t address) {
    if (table->table)
        htab_remove_elt(table->table, &(AddressEntry){address, NULL});
}

void address_table_free(AddressTable *table) {
    if (table->table)
        htab_delete(table->table);
    table->table = NULL;
}
