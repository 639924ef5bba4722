// Deals each page's lines over all of the GPU's memory, as GPUs do unless they are partitioned.
#include "sim/plugin/built_in.h"

static uint32_t home(const LanesimNode *node, const LanesimPage *page,
                     const LanesimRequest *request) {
    (void)node, (void)request;
    return lanesim_is_advised_to_stay(page) ? LANESIM_ON_HOST : LANESIM_INTERLEAVED;
}

const LanesimPolicy interleaved_pages = {
    .name = "interleaved", .kind = LANESIM_PAGES, .home = home};
