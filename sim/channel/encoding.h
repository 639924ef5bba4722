// How the settings and the messages of the channel are laid out as bytes.
#pragma once

#include "sim/base/bytes.h"
#include "sim/channel/channel.h"

typedef enum {
    SENT_KERNEL,
    SENT_TRANSFER,
    SENT_FINDING,
    SENT_FAILURE,
    SENT_NOTICE,
    SENT_ACTIVITY, // whose text is empty when it ends
    SENT_TRACE_DATA,
    SENT_TRACE_SAVED,
    SENT_KIND_COUNT
} SentKind;

// A decoded message. Only the fields of its kind are set. The message owns everything that its
// kernel points to, so it can be kept for as long as the reports need it.
typedef struct {
    SentKind kind;
    uint64_t sender; // a process id
    KernelResult kernel;
    Transfer transfer;
    Finding finding;
    Error failure;
    const char *notice; // or an activity
    Bytes trace_data;

    Detail detail;
    Notes notes, strings;
} ChannelMessage;

void encode_settings(Bytes *bytes, const Settings *settings, const Config *config);
// Returns false if they were written by another build.
bool decode_settings(const Bytes *bytes, Settings *settings, Config *config, Error *error);

// Each returns a whole message from this process, for the caller to free.
Bytes encode_kernel(const KernelResult *result);
Bytes encode_transfer(const Transfer *transfer);
Bytes encode_finding(const Finding *finding);
Bytes encode_failure(const Error *error);
Bytes encode_text(SentKind kind, const char *text);
Bytes encode_trace_data(const void *data, size_t size);
Bytes encode_trace_saved(void);

// Returns NULL if the bytes are damaged.
ChannelMessage *decode_message(const Bytes *bytes);
void channel_message_free(ChannelMessage *message);
