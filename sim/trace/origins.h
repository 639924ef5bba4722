// Where in the user's text files things were found, for errors that come after the import.
#pragma once

#include "sim/base/error.h"
#include "sim/base/name_table.h"

typedef enum { FIELD_BLOCK, FIELD_REGISTERS, FIELD_SHARED, FIELD_COUNT } LaunchField;

typedef struct {
    const char *file;
    uint64_t lines[FIELD_COUNT];
} LaunchOrigin;

typedef struct {
    Place first_use;
    uint64_t executions;
    const char *problem; // why it cannot be simulated, or NULL
} OpcodeOrigin;

typedef struct {
    NameTable files; // owns the paths that the places point to
    ARRAY(LaunchOrigin) launches;
    NameTable opcode_names;
    ARRAY(OpcodeOrigin) opcodes; // by number in opcode_names
} Origins;

// A copy of `path` that lasts as long as `origins`.
const char *origins_add_file(Origins *origins, const char *path);

// The number of an opcode, which is entered if it is new.
uint32_t origins_add_opcode(Origins *origins, const char *opcode, Place place, const char *problem);

// Fails, listing them all, if any opcode cannot be simulated.
bool origins_check_opcodes(const Origins *origins, Error *error);

void origins_free(Origins *origins);
