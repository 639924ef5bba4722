#include "sim/base/bytes.h"
#include "sim/driver/client.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

static void enter(HostWatch *watch) {
    while (atomic_flag_test_and_set(&watch->is_busy))
        sched_yield();
}

static void leave(HostWatch *watch) {
    atomic_flag_clear(&watch->is_busy);
}

static void protect(AddressRange pages, int access) {
    mprotect(host_pointer(pages.start), pages.end - pages.start, access);
}

// Registered memory shares its first and last pages with the program's other data. A system call
// would fail on those, so they are left alone.
static void watch_bytes(Device *device, Job *job, uint64_t start, uint64_t end, bool is_written) {
    const Allocation *allocation = device_find(device->memory, start);
    if (!allocation || allocation->kind == MEMORY_DEVICE || allocation->kind > MEMORY_REGISTERED)
        return;
    end = min_u64(end, allocation->address + allocation->bytes);
    uint64_t slack = allocation->kind == MEMORY_REGISTERED ? 0 : HOST_PAGE_BYTES - 1;
    WatchedRange added = {{round_up(start - slack, HOST_PAGE_BYTES),
                           (end + slack) / HOST_PAGE_BYTES * HOST_PAGE_BYTES},
                          is_written,
                          job,
                          job_command(job)->stream};
    if (added.pages.start >= added.pages.end)
        return;
    job_retain(job);
    ARRAY_FOR_EACH(WatchedRange, range, &device->host_watch.ranges) {
        if (range->pages.start == added.pages.start && range->pages.end == added.pages.end &&
            range->stream == added.stream && range->is_written == is_written) {
            job_release(range->job);
            range->job = job;
            return;
        }
    }
    WatchedRange *ranges = device->host_watch.ranges.items;
    if (device->host_watch.ranges.count == MOST_WATCHED_RANGES) {
        job_release(ranges->job);
        memmove(ranges, ranges + 1, --device->host_watch.ranges.count * sizeof *ranges);
    }
    ARRAY_PUSH(&device->host_watch.ranges, added);
}

static void watch_rows(Device *device, Job *job, Rows rows, bool is_written) {
    Extent extent = job_command(job)->extent;
    if (extent.height && extent.depth)
        watch_bytes(device, job, rows.address,
                    rows.address + (extent.depth - 1) * rows.slice_pitch +
                        (extent.height - 1) * rows.pitch + extent.width,
                    is_written);
}

// A kernel may use any allocation that a word of its parameters points into.
void host_watch_add(Device *device, Job *job) {
    const Command *command = job_command(job);
    if (job_is_done(job))
        return;
    host_watch_disarm(device);
    if (is_transfer(command))
        watch_rows(device, job, command->to, true);
    if (is_transfer(command) && command->kind != COMMAND_FILL && !command->data)
        watch_rows(device, job, command->from, false);
    for (size_t at = 0; is_reported(command) && at + 8 <= command->data_bytes; at += 8) {
        const Allocation *found =
            device_find(device->memory, load_little_endian(command->data + at, 8));
        if (found)
            watch_bytes(device, job, found->address, UINT64_MAX, true);
    }
}

static void keep_ranges(Device *device, Allocation gone) {
    HostWatch *watch = &device->host_watch;
    size_t kept = 0;
    ARRAY_FOR_EACH(const WatchedRange, range, &watch->ranges) {
        if (range->pages.start - gone.address < gone.bytes ||
            (job_is_done(range->job) &&
             (device->fault ||
              checker_host_knows(system_checker(device->system), job_causality(range->job)))))
            job_release(range->job);
        else
            watch->ranges.items[kept++] = *range;
    }
    watch->ranges.count = kept;
}

void host_watch_forget(Device *device, Allocation allocation) {
    host_watch_disarm(device);
    keep_ranges(device, allocation);
}

void host_watch_arm(Device *device) {
    HostWatch *watch = &device->host_watch;
    if (!watch->ranges.count || watch->is_armed)
        return;
    keep_ranges(device, (Allocation){0});
    if (!watch->ranges.count || !handles_host_faults())
        return;
    if (!watch->accesses)
        watch->accesses = NEW_ARRAY(HostAccess, MOST_HOST_ACCESSES);
    enter(watch);
    for (unsigned is_written = 0; is_written < 2; is_written++) {
        ARRAY_FOR_EACH(const WatchedRange, range, &watch->ranges) {
            if (range->is_written == is_written)
                protect(range->pages, is_written ? PROT_NONE : PROT_READ);
        }
    }
    watch->is_armed = true;
    leave(watch);
}

static void open_all(const HostWatch *watch) {
    ARRAY_FOR_EACH(const WatchedRange, range, &watch->ranges)
        protect(range->pages, PROT_READ | PROT_WRITE);
}

// The offset is what addr2line takes.
static char *describe_place(uint64_t pc) {
    Dl_info code = {0};
    if (!dladdr(host_pointer(pc), &code) || !code.dli_fname)
        return format_string("at 0x%" PRIx64, pc);
    return format_string("at %s+0x%" PRIx64, basename(code.dli_fname),
                         pc - (uintptr_t)code.dli_fbase);
}

void host_watch_disarm(Device *device) {
    HostWatch *watch = &device->host_watch;
    if (!watch->is_armed)
        return;
    enter(watch);
    open_all(watch);
    watch->is_armed = false;
    leave(watch);
    char *place = NULL;
    for (size_t i = 0; i < watch->access_count; i++) {
        const HostAccess *access = &watch->accesses[i];
        if (!i || access->pc != access[-1].pc) {
            free(place);
            place = describe_place(access->pc);
        }
        checker_host_access(system_checker(device->system), access->address, access->is_write,
                            place);
    }
    free(place);
    watch->access_count = 0;
}

// A page is first opened for reading. If the same instruction then faults again, it writes.
static void note_fault(HostWatch *watch, HostAccess access, bool was_readable) {
    uint64_t page = access.address - access.address % HOST_PAGE_BYTES;
    size_t count = watch->access_count;
    access.is_write = was_readable;
    for (size_t i = count; i-- > 0 && !access.is_write;) {
        HostAccess *earlier = &watch->accesses[i];
        access.is_write = earlier->address - page < HOST_PAGE_BYTES;
        if (i + 1 == count && earlier->address == access.address && earlier->pc == access.pc)
            watch->access_count--;
    }
    watch->accesses[watch->access_count++] = access;
    protect((AddressRange){page, page + HOST_PAGE_BYTES},
            access.is_write ? PROT_READ | PROT_WRITE : PROT_READ);
}

// A host function is ordered by its stream, and any fault after the last that there is room for
// only opens the pages.
bool host_watch_take_fault(Device *device, uint64_t address, uint64_t pc) {
    static _Thread_local uint64_t last_retried;
    HostWatch *watch = &device->host_watch;
    bool is_watched = false;
    bool is_readable = true;
    enter(watch);
    for (size_t i = 0; watch->is_armed && i < watch->ranges.count; i++) {
        const WatchedRange *range = &watch->ranges.items[i];
        bool holds = address >= range->pages.start && address < range->pages.end;
        is_watched |= holds;
        is_readable &= !(holds && range->is_written);
    }
    if (is_watched && (is_caller_thread() || watch->access_count == MOST_HOST_ACCESSES))
        open_all(watch);
    else if (is_watched)
        note_fault(watch, (HostAccess){address, pc, false}, is_readable);
    leave(watch);
    // Another thread may have opened the page since the fault.
    bool is_retried = !is_watched && watch->accesses && last_retried != address;
    last_retried = is_retried ? address : 0;
    return is_watched || is_retried;
}
