// The coding of access logs. A record implies most of its log. What it does not, such as where a
// copy lands in shared memory, is the same in every block, and is stored once as a pattern.
#pragma once

#include "sim/base/address_table.h"
#include "sim/base/bytes.h"
#include "sim/source/source.h"

// What a record stores of its log.
typedef struct {
    uint32_t pattern; // counted from 1; 0 if the record implies all
    LaneMask silent;  // the lanes whose stores changed nothing
} LogSummary;

// Zero-initialised it is empty.
typedef struct {
    Bytes blob;
    AddressTable numbers; // by the hash of a pattern
    uint32_t count;
    bool is_full; // so that some logs are lost
    AccessLog implied;
    Bytes scratch;
} PatternWriter;

LogSummary summarise_log(PatternWriter *writer, const Instruction *instruction,
                         const Record *record, const AccessLog *log);
void pattern_writer_free(PatternWriter *writer);

typedef struct {
    LaneMask idle; // lanes that do not touch the global memory that the record implies
    size_t first, count;
} Pattern;

typedef struct {
    ARRAY(Pattern) patterns;
    Touches touches;
} Patterns;

// False if the blob is damaged.
bool decode_patterns(const Bytes *blob, unsigned lanes, Patterns *patterns);
void patterns_free(Patterns *patterns);

// The summary's pattern must exist.
void restore_log(const Patterns *patterns, const Instruction *instruction, const Record *record,
                 LogSummary summary, AccessLog *log);
