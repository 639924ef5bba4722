#include "sim/base/name_table.h"

#include <string.h>
#include <xxhash.h>

// The slot that holds `name`, or the empty one where it belongs.
static uint32_t *slot_of(const NameTable *table, const char *name) {
    for (size_t i = XXH3_64bits(name, strlen(name));; i++) {
        uint32_t *slot = &table->slots[i & (table->slot_count - 1)];
        if (!*slot || strcmp(table->names.items[*slot - 1], name) == 0)
            return slot;
    }
}

static void grow(NameTable *table) {
    free(table->slots);
    table->slot_count = table->slot_count ? table->slot_count * 2 : 64;
    table->slots = NEW_ARRAY(uint32_t, table->slot_count);
    for (uint32_t i = 0; i < table->names.count; i++)
        *slot_of(table, table->names.items[i]) = i + 1;
}

uint32_t name_table_add(NameTable *table, const char *name) {
    if (table->names.count * 2 >= table->slot_count)
        grow(table);
    uint32_t *slot = slot_of(table, name);
    if (!*slot) {
        ARRAY_PUSH(&table->names, copy_string(name));
        *slot = (uint32_t)table->names.count;
    }
    return *slot - 1;
}

bool name_table_find(const NameTable *table, const char *name, uint32_t *number) {
    uint32_t found = table->slot_count ? *slot_of(table, name) : 0;
    *number = found - 1;
    return found != 0;
}

void name_table_free(NameTable *table) {
    ARRAY_FOR_EACH(char *, name, &table->names)
        free(*name);
    free(table->names.items);
    free(table->slots);
    *table = (NameTable){0};
}
