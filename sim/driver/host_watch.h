// Under --check, seeing the host touch memory that work in flight may use.
//
// While the program runs its own code, those pages are protected. A fault is noted and its page
// opened, so only the first read and the first write of each are seen between two calls.
#pragma once

#include "sim/exec/free_ranges.h"
#include "sim/system/system.h"

#include <stdatomic.h>

// Each range costs two system calls for each of the program's calls, so only the latest are kept.
enum { MOST_WATCHED_RANGES = 32, MOST_HOST_ACCESSES = 4096 };

typedef struct {
    AddressRange pages;
    bool is_written; // by the work, so that the host may not even read it
    Job *job;        // the last that uses it, in its stream
    uint64_t stream;
} WatchedRange;

typedef struct {
    uint64_t address, pc;
    bool is_write;
} HostAccess;

typedef struct {
    ARRAY(WatchedRange) ranges;
    atomic_flag is_busy; // a signal handler cannot take a mutex
    bool is_armed;
    HostAccess *accesses;
    size_t access_count;
} HostWatch;
