// How a request to the driver ended. Each face gives these its own numbers and names.
#pragma once

typedef enum {
    STATUS_OK,
    STATUS_NOT_READY,
    STATUS_NOT_SUPPORTED,
    STATUS_NOT_PERMITTED,
    STATUS_NOT_INITIALISED,
    STATUS_NOT_FOUND,
    STATUS_OUT_OF_MEMORY,
    STATUS_SYSTEM_ERROR,
    STATUS_BAD_VALUE,
    STATUS_BAD_HANDLE,
    STATUS_BAD_STATE,
    STATUS_BAD_DEVICE,
    STATUS_BAD_CONTEXT,
    STATUS_DESTROYED_CONTEXT,
    STATUS_BAD_LIMIT,
    STATUS_BAD_RESOURCE_TYPE,
    STATUS_BAD_PARTITION,
    STATUS_NO_PEER_ACCESS,

    STATUS_BAD_PITCH,
    STATUS_BAD_DIRECTION,
    STATUS_BAD_SYMBOL,
    STATUS_BAD_FORMAT,
    STATUS_BAD_FILTER,
    STATUS_BAD_NORMALISATION,
    STATUS_ALREADY_REGISTERED,
    STATUS_NOT_REGISTERED,

    STATUS_NO_FILE,
    STATUS_BAD_IMAGE,
    STATUS_BAD_ASSEMBLY,
    STATUS_ASSEMBLY_TOO_NEW,
    STATUS_NO_CODE_FOR_GPU,

    STATUS_BAD_FUNCTION,
    STATUS_BAD_SHAPE,
    STATUS_NO_SHAPE,
    STATUS_BAD_CLUSTER,
    STATUS_BLOCK_TOO_LARGE,
    STATUS_COOPERATIVE_TOO_LARGE,

    STATUS_ILLEGAL_ADDRESS,
    STATUS_MISALIGNED_ADDRESS,
    STATUS_ILLEGAL_INSTRUCTION,
    STATUS_BAD_PC,
    STATUS_TRAP,
    STATUS_ASSERTION,
    STATUS_TIMEOUT,

    STATUS_CAPTURE_FORBIDS,
    STATUS_CAPTURE_INVALIDATED,
    STATUS_CAPTURE_MERGE,
    STATUS_CAPTURE_UNMATCHED,
    STATUS_CAPTURE_UNJOINED,
    STATUS_CAPTURE_ISOLATION,
    STATUS_CAPTURE_IMPLICIT,
    STATUS_CAPTURE_WRONG_THREAD,
    STATUS_CAPTURED_EVENT,
    STATUS_LOSSY_QUERY,
    STATUS_UPDATE_FAILED,
    STATUS_COUNT
} Status;

// Returns from the function if the step fails.
#define TRY(step)                                                                                  \
    do {                                                                                           \
        Status step_status = (step);                                                               \
        if (step_status)                                                                           \
            return step_status;                                                                    \
    } while (0)

static inline Status ok_if(_Bool holds, Status otherwise) {
    return holds ? STATUS_OK : otherwise;
}

// Stores a result where the program asked for it, which must be somewhere.
#define ANSWER(out, ...) ((out) ? (*(out) = (__VA_ARGS__), STATUS_OK) : STATUS_BAD_VALUE)
// The same for a result that the program need not ask for.
#define OFFER(out, ...) ((out) ? (void)(*(out) = (__VA_ARGS__)) : (void)0)
