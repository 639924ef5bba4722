// Gives each distinct string a number: 0, 1, 2... in order of first appearance.
#pragma once

#include "sim/base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    ARRAY(char *) names;
    uint32_t *slots; // open addressing; a name's number plus one, or 0
    size_t slot_count;
} NameTable;

uint32_t name_table_add(NameTable *table, const char *name);
bool name_table_find(const NameTable *table, const char *name, uint32_t *number);
void name_table_free(NameTable *table);

static inline bool name_table_has(const NameTable *table, const char *name) {
    uint32_t number = 0;
    return name_table_find(table, name, &number);
}
