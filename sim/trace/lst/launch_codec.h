// The coding of a launch's description and of its static code.
#pragma once

#include "sim/source/launch.h"
#include "sim/trace/lst/blob.h"

// The index from block to records is paged, so that only a little of it is in memory.
enum { BLOCKS_PER_PAGE = 1024 };

// Where the rest of a launch is.
typedef struct {
    BlobRef code;
    BlobRef pages; // a list with a reference for each page
    BlobRef patterns;
} LaunchParts;

void encode_launch(const Launch *launch, LaunchParts parts, Bytes *bytes);
void encode_code(const Launch *launch, Bytes *bytes);
void encode_notes(const Notes *notes, Bytes *bytes);

// These return false for anything out of range, leaving `launch` safe to free. The instructions
// come back without the properties that follow from their opcodes.
bool decode_launch(const Bytes *bytes, Launch *launch, LaunchParts *parts);
bool decode_code(const Bytes *bytes, Launch *launch);
void decode_notes(ByteReader *reader, Notes *notes);
