// Puts each page in the partition of the first SM that asks for it.
#include "sim/plugin/built_in.h"

static uint32_t home(const LanesimNode *node, const LanesimPage *page,
                     const LanesimRequest *request) {
    (void)node, (void)request;
    return lanesim_is_advised_to_stay(page) ? LANESIM_ON_HOST : page->near;
}

const LanesimPolicy first_touch_pages = {
    .name = "first-touch", .kind = LANESIM_PAGES, .home = home};
