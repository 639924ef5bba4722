#include "sim/base/huge_pages.h"

#include "sim/base/bits.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    HEAP_STEP = 128 << 20,
    LARGEST_FROM_HEAP = 4 << 20,
    USUAL_STEP = 128 << 10
};

void prefer_huge_pages(void *start, size_t bytes) {
    size_t skipped = round_up((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start;
    if (bytes >= skipped + HUGE_PAGE)
        madvise((char *)start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

// The heap is made to grow by one long step, which costs nothing until it is used.
void put_heap_on_huge_pages(void) {
#ifdef M_TOP_PAD
    char *start = sbrk(0);
    mallopt(M_MMAP_THRESHOLD, LARGEST_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_STEP);
    mallopt(M_TOP_PAD, HEAP_STEP);
    void *volatile growth = malloc(HUGE_PAGE);
    free(growth);
    mallopt(M_TOP_PAD, USUAL_STEP);
    prefer_huge_pages(start, (size_t)((char *)sbrk(0) - start));
#endif
}
