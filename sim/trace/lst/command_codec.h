// The commands and queues in the root of a .lst file. docs/trace-format.md specifies the layout.
#pragma once

#include "sim/base/bytes.h"
#include "sim/source/command.h"

// A dependency between two commands, by their positions in the file.
typedef struct {
    uint64_t command, earlier;
    Relation relation;
} Link;

typedef ARRAY(Link) Links;

void encode_queue(const QueueSpec *queue, Bytes *bytes);
// A launch that was skipped becomes a mark.
void encode_command(const Command *command, const Link *links, size_t count, Bytes *bytes);

// These mark the reader bad for anything out of range.
QueueSpec decode_queue(ByteReader *reader);
// Adds the links of the command, which is at `position`.
Command decode_command(ByteReader *reader, uint64_t position, Links *links);

// A call's delay is its last field, and has a fixed size, so that it can be filled in later.
enum { DELAY_BYTES = 8 };
void encode_delay(uint64_t delay, uint8_t *bytes);
