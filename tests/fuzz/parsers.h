// Each of our parsers, driven from bytes. Any input may be refused, and none may crash, leak or
// hang.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

typedef struct {
    const uint8_t *data;
    size_t size;
    const char *folder; // empty, for files
} FuzzInput;

typedef struct {
    const char *name;
    void (*parse)(FuzzInput input, Error *error);
} Parser;

// Ends with a NULL name.
extern const Parser parsers[];

// Returns whether the input was accepted.
bool try_parser(const Parser *parser, const uint8_t *data, size_t size);

// Writes the input to a file called `first`, or from each line "@@ NAME" on to one of that name.
// Returns the first's path, newly allocated.
char *write_files(FuzzInput input, const char *first);
char *write_whole(FuzzInput input, const char *name);

// traces.c
void parse_nvbit(FuzzInput input, Error *error);
void parse_lst(FuzzInput input, Error *error);
void parse_rocm(FuzzInput input, Error *error);

// code.c
void parse_binary(FuzzInput input, Error *error);
void parse_disassembly(FuzzInput input, Error *error);

// amdgpu_text.c
void read_amdgpu_text(FuzzInput input);
