#include "sim/channel/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_FRAGMENT = RING_BYTES / 8, FULL_WAIT_MICROSECONDS = 500 };

typedef struct {
    uint32_t size;
    uint16_t is_first, is_last;
} FragmentHeader;

// Space is reserved first, because a store to a mapped file on a full disk raises SIGBUS.
static SharedRing *map_file(const char *path, int flags, Error *error) {
    int file = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    int cause = file < 0 ? errno : flags ? posix_fallocate(file, 0, sizeof(SharedRing)) : 0;
    void *memory =
        cause ? MAP_FAILED
              : mmap(NULL, sizeof(SharedRing), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        error_set(error, in_file(path), "cannot map: %s (set TMPDIR)",
                  strerror(cause ? cause : errno));
    if (file >= 0)
        close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

SharedRing *ring_create(const char *path, Error *error) {
    SharedRing *ring = map_file(path, O_CREAT | O_EXCL, error);
    if (!ring)
        return NULL;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&ring->write_lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    ring->reader = getpid();
    return ring;
}

SharedRing *ring_map(const char *path, Error *error) {
    return map_file(path, 0, error);
}

void ring_unmap(SharedRing *ring) {
    if (ring)
        munmap(ring, sizeof *ring);
}

static void copy_in(SharedRing *ring, uint64_t position, const void *data, size_t size) {
    size_t start = position % RING_BYTES;
    size_t first = min_u64(size, RING_BYTES - start);
    memcpy(ring->bytes + start, data, first);
    memcpy(ring->bytes, (const uint8_t *)data + first, size - first);
}

static void copy_out(const SharedRing *ring, uint64_t position, void *data, size_t size) {
    size_t start = position % RING_BYTES;
    size_t first = min_u64(size, RING_BYTES - start);
    memcpy(data, ring->bytes + start, first);
    memcpy((uint8_t *)data + first, ring->bytes, size - first);
}

static bool write_fragment(SharedRing *ring, FragmentHeader header, const uint8_t *data) {
    uint64_t start = ring->written;
    uint64_t end = start + sizeof header + header.size;
    while (end - ring->read > RING_BYTES) {
        if (kill(ring->reader, 0) != 0 && errno == ESRCH)
            return false;
        usleep(FULL_WAIT_MICROSECONDS);
    }
    copy_in(ring, start, &header, sizeof header);
    copy_in(ring, start + sizeof header, data, header.size);
    ring->written = end;
    return true;
}

bool ring_write(SharedRing *ring, const Bytes *message) {
    if (pthread_mutex_lock(&ring->write_lock) == EOWNERDEAD)
        pthread_mutex_consistent(&ring->write_lock);
    bool has_reader = true;
    for (size_t done = 0; has_reader && done < message->count; done += LARGEST_FRAGMENT) {
        size_t size = min_u64(message->count - done, LARGEST_FRAGMENT);
        FragmentHeader header = {(uint32_t)size, done == 0, done + size == message->count};
        has_reader = write_fragment(ring, header, message->items + done);
    }
    pthread_mutex_unlock(&ring->write_lock);
    return has_reader;
}

RingState ring_read(SharedRing *ring, Bytes *message) {
    for (uint64_t end = ring->written, start = 0; (start = ring->read) != end;) {
        FragmentHeader header;
        copy_out(ring, start, &header, sizeof header);
        if (!header.size || header.size > LARGEST_FRAGMENT || end - start > RING_BYTES ||
            sizeof header + header.size > end - start) {
            ring->read = end;
            return RING_DAMAGED;
        }
        size_t kept = header.is_first ? 0 : message->count;
        uint8_t *buffer = ARRAY_RESERVE(message, kept + header.size);
        copy_out(ring, start + sizeof header, buffer + kept, header.size);
        message->count = kept + header.size;
        ring->read = start + sizeof header + header.size;
        if (header.is_last)
            return RING_MESSAGE;
    }
    return RING_EMPTY;
}
