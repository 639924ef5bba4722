// Builds a launch's static code from the part of each line that never changes: registers, opcode
// and width. A trace repeats that part millions of times, so it is parsed once and then recognised.
#pragma once

#include "isa/sass/async_operands.h"
#include "sim/trace/nvbit/binary.h"
#include "sim/trace/nvbit/header.h"
#include "sim/trace/nvbit/warp.h"

// What the rest of a line needs to know about its instruction.
typedef struct {
    char *spelling; // as it stands in the trace
    size_t length;
    uint32_t source_line;
    uint32_t opcode_number; // in Origins
    uint8_t listed_registers;
    bool first_is_destination;
    bool has_addresses;
    GroupMmaForm group_mma;
    bool described;             // the immediates have been added to its text
    bool unsupported;           // so the rest of its lines may be in a syntax that we do not read
    const Statement *statement; // from the binary, if there is one
    Steering steering;
} LineShape;

enum { RECENT_PCS = 1 << 14 };

typedef struct {
    const NvbitFormat *format;
    Launch *launch;
    Origins *origins;
    const Listing *listing;  // of the binary, or NULL
    ARRAY(LineShape) shapes; // by instruction
    NameTable keys;          // callees reuse their caller's addresses, so a key holds the text too
    uint32_t recent[RECENT_PCS];
} NvbitCode;

// Finds or enters the instruction spelt at `*text`, and moves `*text` past it.
bool nvbit_find_instruction(NvbitCode *code, uint64_t pc, uint32_t source_line, const char **text,
                            const char *line_end, uint32_t *index, Place place, Error *error);
void nvbit_code_free(NvbitCode *code);

// Fails with "expected `what`" and the token at `text`.
bool nvbit_expected(const char *what, const char *text, Place place, Error *error);
