// The coding of one segment of a warp's records. The path and the masks go into a "flow" stream,
// which many warps have in common, and addresses and operands into a "data" stream.
#pragma once

#include "sim/trace/lst/log_codec.h"

enum { ADDRESS_HISTORY = 16 };

// What both ends know from the segment's earlier records. All zero at the start of a segment.
typedef struct {
    uint32_t next_instruction;
    uint32_t history_known; // a bit for each entry of history
    LaneMask active;
    uint64_t last_address;
    uint64_t history[ADDRESS_HISTORY]; // the first lane's address, by instruction
} RecordContext;

void record_context_reset(RecordContext *context);

void encode_record(RecordContext *context, const Record *record, LogSummary log, Bytes *flow,
                   Bytes *data);

typedef struct {
    ByteReader flow, data;
    uint8_t flags; // of the record whose path has been decoded
    RecordContext context;
    LogSummary log; // of the last record
} RecordDecoder;

// A record is decoded in two steps: its path, then the rest. Damage sets `bad` in a reader.
void decode_path(RecordDecoder *decoder, Path *path);
void decode_rest(RecordDecoder *decoder, Record *record);
