// A vector clock: for each lane of each agent, the time before which its accesses are known to have
// happened. A launch may have millions of agents, so it is a tree whose copies share their nodes,
// and joining two clocks visits only what differs. NULL is the clock that knows nothing.
#pragma once

#include "isa/lanes.h"

typedef struct VectorClock VectorClock;

#define ALL_LANES UINT64_MAX

VectorClock *clock_retain(VectorClock *clock);
void clock_release(VectorClock *clock);
void clock_assign(VectorClock **clock, VectorClock *other);

// Only ALL_LANES may name a lane above 31.
void clock_raise(VectorClock **clock, uint32_t agent, LaneMask lanes, uint32_t time);
void clock_join(VectorClock **clock, VectorClock *other);

// The bytes that it takes, with each shared node divided among its owners.
double clock_share(const VectorClock *clock);

bool clock_covers(const VectorClock *clock, uint32_t agent, unsigned lane, uint32_t time);

typedef enum { COVERS_NO_LANE, MAY_COVER_SOME_LANES, COVERS_ALL_LANES } Coverage;
Coverage clock_coverage(const VectorClock *clock, uint32_t agent, uint32_t time);
