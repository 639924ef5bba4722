#include "sim/base/address_map.h"
#include "sim/driver/client.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ENTRIES_AT_A_TIME = 4096, PRESENT_BIT = 63 };

void tell_of_pages(Device *device, PageChange change, uint64_t address, uint64_t bytes) {
    if (!device->system)
        return;
    Dependency call = {device->threads.running_call, AFTER_END};
    bool follows_call = call.job && is_caller_thread() && change == PAGES_HOST_TOUCH;
    job_release(system_submit(device->system, device->host_queue,
                              pages_command(change, address, bytes), &call, follows_call));
}

// A saved trace may be replayed on any GPU.
static bool is_worth_following(const Device *device) {
    const SystemOptions *options = &device->settings.system;
    return device->trace || (has_migration(&device->config) && options->mode != MODE_FUNCTIONAL &&
                             !options->flush_caches);
}

void managed_prepare(Device *device) {
    ManagedWatch *watch = &device->managed;
    if (watch->end || !is_worth_following(device))
        return;
    watch->end = MANAGED_START;
    watch->pagemap = device_share_managed(device->memory)
                         ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)
                         : -1;
    if (watch->pagemap < 0)
        channel_send_notice(device->channel,
                            "this host does not tell which pages a program touches, so managed "
                            "memory is taken to start on the host and never to go back there");
}

void managed_follow(Device *device, uint64_t address, uint64_t bytes) {
    ManagedWatch *watch = &device->managed;
    if (watch->end && watch->pagemap < 0)
        tell_of_pages(device, PAGES_HOST_TOUCH, address, bytes);
    else if (watch->end)
        watch->end = max_u64(watch->end, round_up(address + bytes, HOST_PAGE_BYTES));
}

static long count_faults(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void drop_entries(ManagedWatch *watch) {
    watch->faults = count_faults();
    madvise(host_pointer(MANAGED_START), watch->end - MANAGED_START, MADV_DONTNEED);
}

void managed_forget(Device *device, uint64_t address, uint64_t bytes) {
    ManagedWatch *watch = &device->managed;
    if (watch->end != round_up(address + bytes, HOST_PAGE_BYTES))
        return;
    drop_entries(watch);
    watch->end = round_up(address, HOST_PAGE_BYTES);
}

void managed_look(Device *device) {
    ManagedWatch *watch = &device->managed;
    // A look would race with a host function that is running, and one follows its end.
    if (watch->end <= MANAGED_START || watch->simulator_used ||
        (time_stands_still(&device->threads) && !is_caller_thread()) ||
        count_faults() == watch->faults)
        return;
    AddressRange touched = {0};
    uint64_t *entries = NEW_ARRAY(uint64_t, ENTRIES_AT_A_TIME);
    for (uint64_t at = MANAGED_START; at < watch->end;) {
        size_t wanted = min_u64(ENTRIES_AT_A_TIME, (watch->end - at) / HOST_PAGE_BYTES);
        ssize_t got = pread(watch->pagemap, entries, wanted * sizeof *entries,
                            (off_t)(at / HOST_PAGE_BYTES * sizeof *entries));
        for (size_t i = 0; i < wanted; i++, at += HOST_PAGE_BYTES) {
            if (got < (ssize_t)((i + 1) * sizeof *entries) || !(entries[i] >> PRESENT_BIT))
                continue;
            if (touched.end && touched.end != at)
                tell_of_pages(device, PAGES_HOST_TOUCH, touched.start, touched.end - touched.start);
            touched = (AddressRange){touched.end == at ? touched.start : at, at + HOST_PAGE_BYTES};
        }
    }
    free(entries);
    if (touched.end)
        tell_of_pages(device, PAGES_HOST_TOUCH, touched.start, touched.end - touched.start);
    drop_entries(watch);
}

void managed_lend(Device *device) {
    managed_look(device);
    device->managed.simulator_used = device->managed.end > MANAGED_START;
}

void managed_take_back(Device *device) {
    if (device->managed.simulator_used)
        drop_entries(&device->managed);
    device->managed.simulator_used = false;
}
