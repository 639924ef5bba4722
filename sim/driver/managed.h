// Finds the managed pages that the host touches, so that the model can move them.
//
// Protecting the pages would make a system call that is given one fail. So the memory is a shared
// mapping, whose entries in the host's page table can be dropped while its bytes stay. An entry
// that is there again tells of a touch, by the program or by the kernel on its behalf.
#pragma once

#include "sim/base/memory_hints.h"

#include <stdbool.h>

typedef struct Device Device;

typedef struct {
    uint64_t end;        // of all that has been allocated; 0 while nothing is being followed
    int pagemap;         // or -1, if the host has none
    long faults;         // of the process, when the entries were last dropped
    bool simulator_used; // The entries may be the simulator's own.
} ManagedWatch;

// Tells the system of a change that takes no time.
void tell_of_pages(Device *device, PageChange change, uint64_t address, uint64_t bytes);
// Call before the first managed memory is allocated, and after each allocation of it.
void managed_prepare(Device *device);
void managed_follow(Device *device, uint64_t address, uint64_t bytes);
// Call once one has been freed, so that looks need not cover it.
void managed_forget(Device *device, uint64_t address, uint64_t bytes);

// Tells the system of the pages that the host has touched since the last look.
void managed_look(Device *device);
// Call round whatever may make the simulator touch managed memory.
void managed_lend(Device *device);
void managed_take_back(Device *device);
