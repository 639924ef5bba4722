// Works out which of a dispatch's waves made up each workgroup, which a capture does not say.
#pragma once

#include "sim/source/launch.h"
#include "sim/trace/rocm/dispatch.h"

// The waves of the dispatch that one CU ran, in the order that they started.
typedef struct {
    const TracedWave *waves;
    size_t count;
    size_t first_round; // how many started before any slot came free
} TracedCu;

typedef ARRAY(TracedCu) TracedCus;

// Sorts the waves, of which there must be some.
void find_cus(Dispatch *dispatch, TracedCus *cus);

// The most waves, up to `most`, such that those that start together are whole workgroups.
unsigned waves_starting_together(const TracedCus *cus, unsigned most);

// The most workgroups that a CU is seen to hold; 0 if none had to wait for a place.
uint32_t resident_workgroups(const TracedCus *cus, unsigned size);

typedef struct {
    const TracedWave *wave; // NULL if it is missing
} WavePlace;

typedef ARRAY(WavePlace) Members;

// Adds a block to `excerpt` for each `size` waves, and its warps to `members`.
void form_workgroups(const TracedCus *cus, unsigned size, Excerpt *excerpt, Members *members);
