// What the checker needs to know of a program's memory.
#include "sim/driver/client.h"

#include <sys/mman.h>

static bool is_host_visible(const Device *device, uint64_t address) {
    return !device_offset(device->memory, address);
}

// A launch's own memory holds its parameters, which the driver alone writes.
Buffer find_checked_buffer(void *context, uint64_t address) {
    const Device *device = context;
    Allocation reach = device_reach(device->memory, address, true);
    if (!reach.bytes || reach.kind == MEMORY_LAUNCH)
        return (Buffer){.is_freed = device_was_freed(device->memory, address)};
    return (Buffer){.start = reach.address,
                    .bytes = device_find(device->memory, reach.address)->bytes,
                    .reach = reach.bytes,
                    .is_host_visible = is_host_visible(device, reach.address)};
}

void check_allocation(Device *device, Allocation allocation) {
    Checker *checker = system_checker(device->system);
    if (!checker)
        return;
    checker_allocate(checker, allocation.address);
    if (is_host_visible(device, allocation.address))
        ARRAY_PUSH(
            &device->untouched,
            (AddressRange){allocation.address,
                           round_up(allocation.address + allocation.bytes, HOST_PAGE_BYTES)});
}

void check_release(void *context, Allocation allocation) {
    Device *device = context;
    size_t kept = 0;
    ARRAY_FOR_EACH(const AddressRange, range, &device->untouched) {
        if (range->start - allocation.address >= allocation.bytes)
            device->untouched.items[kept++] = *range;
    }
    device->untouched.count = kept;
    host_watch_forget(device, allocation);
    checker_release(system_checker(device->system), allocation.address, allocation.bytes);
}

// Where all memory is one, the host may write to the GPU's own too. It is taken not to share a page
// of that with the GPU.
static void note_present_pages(const Device *device, AddressRange pages) {
    Checker *checker = system_checker(device->system);
    bool is_own = device_find(device->memory, pages.start)->kind == MEMORY_DEVICE;
    for (uint64_t page = pages.start; page < pages.end; page += HOST_PAGE_BYTES) {
        if (!is_own || !checker_has_seen(checker, page))
            checker_initialise(checker, page, HOST_PAGE_BYTES);
    }
}

// The host's stores are not seen. But a page that the system has not yet supplied has had none.
void check_host_writes(Device *device) {
    enum { MOST_UNTOUCHED = 64 }; // since each is looked at for every launch
    AddressRanges earlier = device->untouched;
    device->untouched = (AddressRanges){0};
    ARRAY_FOR_EACH(const AddressRange, range, &earlier) {
        size_t count = (range->end - range->start) / HOST_PAGE_BYTES;
        unsigned char *present = NEW_ARRAY(unsigned char, count);
        bool is_known =
            earlier.items + earlier.count - range <= MOST_UNTOUCHED &&
            mincore(host_pointer(range->start), range->end - range->start, present) == 0;
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && (present[end] & 1) == (present[first] & 1))
                end++;
            AddressRange run = {range->start + first * HOST_PAGE_BYTES,
                                range->start + end * HOST_PAGE_BYTES};
            if (present[first] & 1 || !is_known)
                note_present_pages(device, run);
            else
                ARRAY_PUSH(&device->untouched, run);
        }
        free(present);
    }
    free(earlier.items);
}
