// The checker's own memory: accesses, work and kernels, and the bound on it all.
#include "sim/check/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_COLLECTION = 1 << 14, MOST_ACCESSES = 1 << (32 - CELL_LANE_BITS) };

// A container's limit is not in the size of the machine's memory.
static uint64_t host_memory_bytes(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    char line[32] = "";
    uint64_t limit = 0;
    if (file && fgets(line, sizeof line, file))
        limit = strtoull(line, NULL, 10);
    if (file)
        fclose(file);
    return limit ? min_u64(limit, bytes) : bytes;
}

Checker *checker_create(CheckerClient client) {
    Checker *checker = NEW(Checker);
    checker->client = client;
    if (!client.most_bytes)
        checker->client.most_bytes = host_memory_bytes() / 2;
    checker->global.bytes_used = &checker->bytes_used;
    checker->collect_at = FIRST_COLLECTION;
    ARRAY_PUSH(&checker->accesses, (Access){0});
    ARRAY_PUSH(&checker->chains, 0);
    return checker;
}

CheckedWork *work_create(Checker *checker, CommandKind kind) {
    CheckedWork *work = NEW(CheckedWork);
    *work = (CheckedWork){
        .next = checker->works, .serial = ++checker->serials, .kind = kind, .is_open = true};
    // It counts as an access, so that work which touches nothing is collected too.
    checker->collect_at -= checker->collect_at != 0;
    return checker->works = work;
}

static void free_unmarked_works(Checker *checker) {
    for (CheckedWork **link = &checker->works; *link;) {
        CheckedWork *work = *link;
        if (work->is_marked || work->is_open) {
            work->is_marked = false;
            link = &work->next;
            continue;
        }
        *link = work->next;
        clock_release(work->before);
        clock_release(work->early);
        free(work->place);
        free(work);
    }
}

void checker_free(Checker *checker) {
    if (!checker)
        return;
    flush_findings(checker);
    for (CheckedWork *work = checker->works; work; work = work->next)
        work->is_open = false;
    free_unmarked_works(checker);
    ARRAY_FOR_EACH(Sites *const, sites, &checker->kernels)
        sites_free(*sites);
    shadow_free(&checker->global);
    address_table_free(&checker->fresh);
    name_table_free(&checker->kernel_keys);
    clock_release(checker->host);
    clock_release(checker->begun);
    free(checker->accesses.items);
    free(checker->spare_accesses.items);
    free(checker->chains.items);
    free(checker->kernels.items);
    free(checker->launches.items);
    free(checker->pending.items);
    free(checker);
}

static bool are_alike(const Access *a, const Access *b) {
    return a->work == b->work && a->agent == b->agent && a->time == b->time && a->site == b->site &&
           a->origin == b->origin && a->block == b->block && a->warp == b->warp &&
           a->is_repeat == b->is_repeat && a->releases == b->releases;
}

uint32_t number_access(Visit *visit) {
    Checker *checker = visit->checker;
    const Access *access = &visit->access;
    if (are_alike(&checker->accesses.items[visit->number], access))
        return visit->number;
    uint32_t *recent = visit->warp ? &visit->warp->recent_accesses[access->site % RECENT_ACCESSES]
                                   : &visit->number;
    if (are_alike(&checker->accesses.items[*recent], access))
        return visit->number = *recent;
    if (checker->spare_accesses.count) {
        *recent = checker->spare_accesses.items[--checker->spare_accesses.count];
        checker->accesses.items[*recent] = *access;
    } else {
        *recent = (uint32_t)checker->accesses.count;
        ARRAY_PUSH(&checker->accesses, *access);
        checker->bytes_used += sizeof *access;
    }
    return visit->number = *recent;
}

// The next collection is put off in proportion to this one's cost.
static void collect(Checker *checker) {
    size_t count = checker->accesses.count;
    bool *marks = NEW_ARRAY(bool, count);
    shadow_mark(&checker->global, marks);
    checker->clock_bytes = 0;
    ARRAY_FOR_EACH(CheckedLaunch *const, launch, &checker->launches) {
        checker->clock_bytes += flags_bytes(&(*launch)->flags);
        ARRAY_FOR_EACH(CheckedCluster *const, cluster, &(*launch)->clusters)
            shadow_mark(&(*cluster)->shadow, marks);
    }
    checker->spare_accesses.count = 0;
    for (uint32_t number = (uint32_t)count; --number;) {
        Access *access = &checker->accesses.items[number];
        if (marks[number]) {
            access->work->is_marked = true;
        } else {
            access->work = NULL;
            ARRAY_PUSH(&checker->spare_accesses, number);
        }
    }
    free(marks);
    free_unmarked_works(checker);
    uint64_t live = count - checker->spare_accesses.count;
    uint64_t shadow_bytes = checker->bytes_used - (count - 1) * sizeof(Access);
    checker->collect_at =
        min_u64(live + FIRST_COLLECTION + (shadow_bytes / sizeof(Access) + live) / 3,
                MOST_ACCESSES / 16 * 15);
}

bool checker_make_room(Checker *checker, Error *error) {
    bool is_due = checker->accesses.count - checker->spare_accesses.count >= checker->collect_at;
    if (is_due)
        collect(checker);
    bool is_full =
        is_due && checker->accesses.count - checker->spare_accesses.count > MOST_ACCESSES / 8 * 7;
    uint64_t bytes = checker->bytes_used + checker->clock_bytes;
    if (bytes <= checker->client.most_bytes && !is_full)
        return true;
    error_set(error, in_file("--check"),
              "shadow memory has grown to %s, and may take no more than %s. Check fewer launches "
              "with --kernel or --invocations",
              label_bytes((double)bytes).text,
              label_bytes((double)min_u64(checker->client.most_bytes, bytes)).text);
    if (!is_full)
        text_add(&error->message, ", or allow more with --check-memory");
    return false;
}

Buffer find_buffer(Checker *checker, uint64_t address) {
    if (!checker->client.find_buffer)
        return (Buffer){.bytes = UINT64_MAX, .reach = UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(checker->buffers); i++) {
        if (address - checker->buffers[i].start < checker->buffers[i].reach)
            return checker->buffers[i];
    }
    Buffer buffer = checker->client.find_buffer(checker->client.context, address);
    buffer.is_fresh = address_table_get(&checker->fresh, buffer.start) != NULL;
    if (buffer.reach)
        checker->buffers[checker->next_buffer++ % COUNT_OF(checker->buffers)] = buffer;
    return buffer;
}

void checker_allocate(Checker *checker, uint64_t address) {
    address_table_put(&checker->fresh, address, checker);
}

void checker_initialise(Checker *checker, uint64_t address, uint64_t bytes) {
    for (uint64_t at = address; at < address + bytes; at = round_up(at + 1, SHADOW_PAGE_BYTES))
        shadow_page(&checker->global, at)->is_initialised = true;
}

bool checker_has_seen(Checker *checker, uint64_t address) {
    return shadow_page(&checker->global, address)->planes[WRITE] != NULL;
}

void checker_miss_launch(Checker *checker) {
    address_table_free(&checker->fresh);
    memset(checker->buffers, 0, sizeof checker->buffers);
}

void checker_release(Checker *checker, uint64_t address, uint64_t bytes) {
    address_table_remove(&checker->fresh, address);
    memset(checker->buffers, 0, sizeof checker->buffers);
    shadow_forget(&checker->global, address, bytes);
}

// A capture has only the instructions that ran, which may differ from launch to launch.
const Sites *sites_of(Checker *checker, const Launch *launch) {
    uint64_t hash = launch->code.count;
    for (size_t i = 0; !checker->client.find_buffer && i < launch->code.count; i++)
        hash = hash * 31 + launch->code.items[i].pc;
    char *key =
        format_string("%" PRIx64 " %" PRIx64 " %s", launch->code_address, hash, launch->mangled);
    uint32_t number = name_table_add(&checker->kernel_keys, key);
    free(key);
    if (number == checker->kernels.count)
        ARRAY_PUSH(&checker->kernels, sites_create(launch));
    return checker->kernels.items[number];
}
