// What the system asks of the driver, for the files of sim/driver. Each context is the device.
#pragma once

#include "sim/driver/device.h"

// launch.c
Source *open_launch(void *context, Job *job, Error *error);
void close_launch(void *context, Job *job, Source *source, const Error *error);
void mark_outputs(void *context, const Command *command);

// decoding.c
// Decodes the kernels of all queued launches, on as many threads as the host has.
void decode_queued_kernels(Device *device);

// transfer.c
void move_bytes(void *context, const Command *command);

// waiting.c
// While a host function runs, unless it takes too long.
bool time_stands_still(const Threads *threads);
bool host_may_act(void *context, bool by_writing);
// Takes one step, unless a host function should be given its time first.
SystemStep device_step(Device *device, Picoseconds until);
// Lets the threads that want the lock have it.
void device_yield(Device *device);

// threads.c
bool is_caller_thread(void);
void wake_watchdog(Device *device);
// Inside a call, or a thread of the driver's, that the program's own thread does not see.
void take_lock(Threads *threads);
void give_lock(Threads *threads);

// checks.c
Buffer find_checked_buffer(void *context, uint64_t address);
void check_release(void *context, Allocation allocation);
// Before a launch or a copy: tells the checker which pages the host may have initialised.
void check_host_writes(Device *device);

// host_watch.c
void host_watch_add(Device *device, Job *job);
void host_watch_forget(Device *device, Allocation allocation);
// The pages are protected between these two. The second tells the checker what the host touched.
void host_watch_arm(Device *device);
void host_watch_disarm(Device *device);
// For a signal handler. True if the instruction should be run again.
bool host_watch_take_fault(Device *device, uint64_t address, uint64_t pc);

// host_faults.c
// From now on, a host that touches the GPU's memory is told so before it crashes.
void explain_host_faults(Device *device);
// False if the program has since put in a handler of its own.
bool handles_host_faults(void);

// device.c
// Acts on the system's failure, if it has one.
void device_review(Device *device);
