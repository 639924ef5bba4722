// Under --check, pages that work in flight uses are protected, and a system call would fail on
// them. So the C library's reads and writes first touch their buffers, as the program itself might.
#undef _FORTIFY_SOURCE
#include "sim/base/address_map.h"
#include "sim/preload/clocks.h"

#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

static void touch(const void *buffer, size_t bytes, bool writes) {
    for (uint64_t start = (uintptr_t)buffer, at = start;
         at - start < bytes && at >= MANAGED_START && at < VIRTUAL_START;
         at += PAGE_BYTES - at % PAGE_BYTES) {
        volatile char *byte = (volatile char *)at; // NOLINT(performance-no-int-to-ptr)
        if (writes)
            __atomic_fetch_or(byte, 0, __ATOMIC_RELAXED);
        else
            (void)*byte;
    }
}

#define TOUCHING(type, name, bytes, writes, arguments, ...)                                        \
    EXPORTED type name(__VA_ARGS__);                                                               \
    EXPORTED type name(__VA_ARGS__) {                                                              \
        FIND_NEXT(name);                                                                           \
        touch(buffer, bytes, writes);                                                              \
        return next arguments;                                                                     \
    }

// NOLINTBEGIN(readability-*-parameter-name, readability-redundant-declaration, bugprone-reserved-*)
// clang-format off
TOUCHING(ssize_t, read, size, true, (file, buffer, size), int file, void *buffer, size_t size)
TOUCHING(ssize_t, write, size, false, (file, buffer, size), int file, const void *buffer, size_t size)
TOUCHING(ssize_t, pread, size, true, (file, buffer, size, offset),
         int file, void *buffer, size_t size, off_t offset)
TOUCHING(ssize_t, pread64, size, true, (file, buffer, size, offset),
         int file, void *buffer, size_t size, off64_t offset)
TOUCHING(ssize_t, pwrite, size, false, (file, buffer, size, offset),
         int file, const void *buffer, size_t size, off_t offset)
TOUCHING(ssize_t, pwrite64, size, false, (file, buffer, size, offset),
         int file, const void *buffer, size_t size, off64_t offset)
TOUCHING(size_t, fread, size * count, true, (buffer, size, count, file),
         void *buffer, size_t size, size_t count, FILE *file)
TOUCHING(size_t, fwrite, size * count, false, (buffer, size, count, file),
         const void *buffer, size_t size, size_t count, FILE *file)
// clang-format on
// NOLINTEND(readability-*-parameter-name, readability-redundant-declaration, bugprone-reserved-*)

// C++ streams write through this.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED ssize_t writev(int file, const struct iovec *buffers, int count) {
    FIND_NEXT(writev);
    for (int i = 0; i < count; i++)
        touch(buffers[i].iov_base, buffers[i].iov_len, false);
    return next(file, buffers, count);
}
