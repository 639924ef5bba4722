// CUDA's many ways to describe a copy.
#pragma once

#include "sim/api/cuda/memory.h"

typedef struct {
    Handle array;
    size_t x, y, z;
    PitchedPointer memory;
} RuntimeEnd;

typedef struct {
    RuntimeEnd from, to;
    Extent extent;
    Direction direction;
} RuntimeCopy;

typedef struct {
    RuntimeEnd from;
    int from_device;
    RuntimeEnd to;
    int to_device;
    Extent extent;
} PeerCopy;

typedef struct {
    size_t x, y;
    int type;
    uint64_t on_host, on_device;
    Handle array;
    size_t pitch;
} DriverEnd2D;

typedef struct {
    DriverEnd2D from, to;
    size_t width, height;
} DriverCopy2D;

typedef struct {
    size_t x, y, z, level;
    int type;
    uint64_t on_host, on_device;
    Handle array, context;
    size_t pitch, height;
} DriverEnd;

typedef struct {
    DriverEnd from, to;
    Extent extent;
} DriverCopy;

// The numbers that an API gives to the types of a driver's copy.
typedef struct {
    int host, device, array, unified;
} MemoryTypes;

#define CUDA_TYPES ((MemoryTypes){1, 2, 3, 4})

typedef struct {
    int order;
    Location hints[2];
    unsigned flags;
} BatchAttributes;

typedef struct {
    int type;
    union {
        struct {
            uint64_t address;
            size_t row_length, layer_height;
        } memory;
        struct {
            Handle handle;
            size_t x, y, z;
        } array;
    } of;
} BatchEnd;

typedef struct {
    BatchEnd from, to;
    Extent extent;
    int order;
    unsigned flags;
} BatchCopy;

// `x` is in bytes.
CopyEnd in_array(Handle array, size_t x, size_t y);

CopyEnd in_memory(uint64_t address, size_t pitch);
Operation copy_bytes(Caller *caller, uint64_t to, uint64_t from, size_t bytes, Direction direction);
Operation copy_rows(Caller *caller, CopyEnd to, CopyEnd from, size_t width, size_t height,
                    Direction direction);
Operation runtime_copy(Caller *caller, const RuntimeCopy *copy);
Operation peer_copy(Caller *caller, const PeerCopy *copy);
RuntimeCopy copy_for_runtime(const Caller *caller, Copy copy);
Operation driver_copy(Caller *caller, const DriverCopy *copy, MemoryTypes types);
Operation driver_copy_2d(Caller *caller, const DriverCopy2D *copy, MemoryTypes types);
DriverCopy copy_for_driver(const Caller *caller, Copy copy, MemoryTypes types);

// A copy between memory and a variable, in the direction that `to_symbol` says.
Operation symbol_copy(Caller *caller, bool to_symbol, const void *symbol, uint64_t other,
                      size_t bytes, size_t offset, Direction direction);

// The older calls take bytes that run on from one row of an array to the next.
Status copy_run(Caller *caller, CopyEnd to, CopyEnd from, size_t bytes, Direction direction,
                Handle stream, Status (*submit)(Caller *, Operation, Handle));

// Each set of attributes is for the copies from its start up to the next one's.
Status copy_batch(Caller *caller, const uint64_t *to, const uint64_t *from, const size_t *sizes,
                  size_t count, const BatchAttributes *attributes, const size_t *starts,
                  size_t attribute_count, size_t *failed, Handle stream);

Status copy_batch_3d(Caller *caller, size_t count, const BatchCopy *copies, size_t *failed,
                     uint64_t flags, Handle stream);
Operation fill_box(Caller *caller, PitchedPointer to, unsigned value, Extent extent);
