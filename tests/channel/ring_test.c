#include "sim/channel/ring.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_writer(SharedRing *ring, uint8_t value, size_t size) {
    pid_t writer = fork();
    if (writer != 0)
        return writer;
    Bytes message = {memset(allocate(size, 1), value, size), size, size};
    _exit(!ring_write(ring, &message));
}

// Returns the value that all the bytes of the next message have.
static uint8_t read_uniform(SharedRing *ring, size_t size) {
    Bytes message = {0};
    RingState state = RING_EMPTY;
    while ((state = ring_read(ring, &message)) == RING_EMPTY)
        usleep(100);
    keep(message.items);
    REQUIRE(state == RING_MESSAGE && message.count == size);
    CHECK(memcmp(message.items, message.items + 1, size - 1) == 0);
    return message.items[0];
}

TEST(messages_larger_than_the_ring_do_not_mix) {
    SharedRing *ring = ring_create(scratch("ring"), &(Error){0});
    size_t size = 3 * RING_BYTES + 5;
    pid_t writers[] = {start_writer(ring, 1, size), start_writer(ring, 2, size)};
    unsigned first = read_uniform(ring, size);
    CHECK_EQUAL(first + read_uniform(ring, size), 3);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        waitpid(writers[i], NULL, 0);
    ring_unmap(ring);
}

TEST(a_writer_that_is_killed_spoils_no_other_message) {
    SharedRing *ring = ring_create(scratch("ring"), &(Error){0});
    pid_t writer = start_writer(ring, 1, 2 * RING_BYTES);
    while (!ring->written)
        usleep(100);
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);
    writer = start_writer(ring, 2, 100);
    CHECK_EQUAL(read_uniform(ring, 100), 2);
    waitpid(writer, NULL, 0);
    ring_unmap(ring);
}

TEST(a_ring_that_was_written_over_is_damaged) {
    SharedRing *ring = ring_create(scratch("ring"), &(Error){0});
    waitpid(start_writer(ring, 1, 100), NULL, 0);
    memset(ring->bytes, 0xff, 8);
    CHECK_EQUAL(ring_read(ring, &(Bytes){0}), RING_DAMAGED);
    CHECK_EQUAL(ring_read(ring, &(Bytes){0}), RING_EMPTY);
    ring_unmap(ring);
}
