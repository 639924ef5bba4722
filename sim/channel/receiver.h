// The end of the channel that `lanesim exec` holds.
#pragma once

#include "sim/channel/encoding.h"
#include "sim/channel/ring.h"

// The receiver owns the channel's folder, which only this user can enter. Messages of all the
// program's processes arrive whole, in the order that they were sent.
typedef struct {
    char *folder;
    SharedRing *ring;
    FILE *loader_log;
    Bytes buffer;
} Receiver;

// Close the receiver even if this fails.
bool receiver_open(Receiver *receiver, const Settings *settings, const Config *config,
                   Error *error);
// Removes the folder.
void receiver_close(Receiver *receiver);

// Returns the next message for the caller to free, or NULL if none is waiting. Damage sets `error`.
ChannelMessage *receiver_next(Receiver *receiver, Error *error);

// Call these once every process has ended. The first fails if one left work unreported.
bool receiver_check_nothing_pending(const Receiver *receiver, Error *error);
bool receiver_trace_was_begun(const Receiver *receiver);
