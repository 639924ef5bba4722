// The simulated GPU as it lives inside a program, with nothing that is particular to an API.
#pragma once

#include "sim/channel/channel.h"
#include "sim/driver/host_watch.h"
#include "sim/driver/managed.h"
#include "sim/exec/executor.h"
#include "sim/rules/occupancy.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Nest Nest;

enum { MOST_IMAGES = 1 << 20 };

// A function of the program's that a queue calls.
typedef struct {
    void (*function)(void *argument);
    void *argument;
} HostCall;

typedef struct {
    HostCall call;
    Job *job;
} DueCall;

// Who may touch the device. One thread at a time holds the lock, and the system runs on whichever
// thread is waiting for it. A thread that waits lets the others in between its steps.
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint contenders; // threads that want the lock
    unsigned waiters;       // the program's threads that are waiting for a job
    bool steps_for_waiter;
    uint64_t calls; // of the program, apart from quick ones that do nothing with the queues

    // Host functions run on a thread of their own, one at a time.
    pthread_cond_t call_due;
    ARRAY(DueCall) due_calls;
    uint64_t call_began; // in real time; 0 if none is due or running
    Job *running_call;   // the host function that is running, or NULL
    bool has_host_calls, has_caller, caller_waits;

    // The watchdog runs the system for a host that watches memory, and makes no call.
    pthread_cond_t work_queued;
    bool has_watchdog, watchdog_sleeps;

    uint64_t calls_when_stuck, stuck_since;
} Threads;

typedef ARRAY(AddressRange) AddressRanges;

// One GPU: its memory, and the system that runs its queues. Commands are only queued when they are
// submitted. They run when the host waits or asks, when a queue is full, and at exit.
struct Device {
    Threads threads;
    Settings settings;
    JitCompiler compiler;
    FixedPoints fixed_points;
    Config config;
    ResultChannel *channel;
    Selection selection;
    DeviceMemory *memory;
    System *system;          // NULL until the device is open
    Queue *host_queue;       // for the marks on which the host waits for all queues
    Picoseconds host_before; // the host's time in systems that have been replaced
    uint64_t launches;
    uint32_t stack_bytes;
    uint64_t heap_bytes, allocator_state;
    Image *images; // room for MOST_IMAGES, which never moves, since running kernels read them
    size_t image_count;
    ARRAY(Nest *) nests; // of the running launches that have called the device runtime
    uint64_t (*device_runtime)(void *device, Job *job, const DeviceCall *call); // the API sets it
    char *(*open_ranges)(void);      // of the calling thread; the API sets it
    ARRAY(const Kernel *) undecoded; // those of queued launches that have not run before
    bool is_profiling;
    unsigned benchmarks; // that have begun and not ended
    bool has_managed_variables;
    ManagedWatch managed;
    bool blocks_on_launch;
    Picoseconds refused_at; // the host's time when a query last said no; NEVER at first
    bool is_exiting;
    FaultKind fault; // once there is one, no more work is done
    bool has_reported_failure;

    // For --check.
    HostWatch host_watch;
    AddressRanges untouched; // pages that the host may write, and has not

    LstWriter *trace; // NULL unless a trace is being saved
    Error trace_error;
};

#define DEVICE_INITIALIZER                                                                         \
    {                                                                                              \
        .threads = {                                                                               \
            .lock = PTHREAD_MUTEX_INITIALIZER,                                                     \
            .changed = PTHREAD_COND_INITIALIZER,                                                   \
            .call_due = PTHREAD_COND_INITIALIZER,                                                  \
            .work_queued = PTHREAD_COND_INITIALIZER                                                \
        }                                                                                          \
    }

// Every call of the program's goes between these two, which nest. Inside them the thread has the C
// locale and the default floating-point environment, and the program's clocks read simulated time.
void device_lock(Device *device);
void device_unlock(Device *device);

// Takes its settings from `lanesim exec`. Ends the program if it cannot.
void device_open(Device *device, Isa isa);

// Forgets a fault, the images, and the sizes of the stack and the heap. It must be idle, and all
// queues must have been removed.
void device_reset(Device *device);

// Waits for all work, on behalf of a program that is exiting.
void device_drain(Device *device);
// At exit: runs what is queued, and completes the trace if there is one.
void device_finish(Device *device);

// Ends the program, for what is no fault of its own and so has no error code. `lanesim exec`
// reports the error, if there is one.
_Noreturn void device_stop(Device *device, const Error *error);

// As system_submit, and decides whether a launch is timed. It never waits, so a call in a queue may
// use it.
Job *device_enqueue(Device *device, Queue *queue, Command command, const Dependency *after,
                    size_t count);
// The same for the host, which then waits if the queue is full or the command needs it to.
Job *device_submit(Device *device, Queue *queue, Command command, const Dependency *after,
                   size_t count);
// What the host does after it has enqueued commands itself, as it does a graph's. It may wait.
void device_after_submitting(Device *device, Queue *queue);

// A command that calls the function on another thread, and ends when that returns.
Command device_host_call(Device *device, HostCall call);
HostCall host_call_of(const Command *command);

// These let other threads' calls in, so whatever the caller has looked up may be gone afterwards.
void device_wait(Device *device, Job *job);
void device_wait_for_queue(Device *device, Queue *queue);
void device_wait_for_all(Device *device);

// Runs the system up to the host's time. A launch that takes no time gets one slice. No other
// thread is let in, and a host function is not waited for.
void device_catch_up(Device *device);

// Whether the job, or the queue's work, had ended by the host's time. Neither waits. Asking again
// and again takes time, so that polling ends.
bool device_job_has_ended(Device *device, Job *job);
bool device_queue_is_idle(Device *device, Queue *queue);

// Since the program began.
static inline Picoseconds device_host_time(const Device *device) {
    return device->host_before + (device->system ? system_host_time(device->system) : 0);
}

// How many blocks of a launch one SM holds. `carveout` is as in CacheHints.
Occupancy device_occupancy(const Device *device, const Kernel *kernel, uint64_t threads,
                           uint64_t dynamic_shared_bytes, uint32_t carveout);

// Tells the checker, if there is one, that the program has been given memory with nothing in it.
void check_allocation(Device *device, Allocation allocation);

// Where an address is, as far as the time of a copy goes.
typedef enum { IN_PAGEABLE_MEMORY, IN_PINNED_MEMORY, ON_DEVICE } Residence;
Residence residence_of(const Device *device, uint64_t address);

// The addresses are the program's, and must have been checked.
Command device_copy_command(const Device *device, Rows to, Rows from, Extent extent);
Command device_fill_command(const Device *device, Rows to, Extent extent, uint32_t pattern,
                            uint32_t pattern_bytes);
