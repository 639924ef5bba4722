#include "sim/mem/page_table.h"

#include "sim/base/sectors.h"

enum { CHUNK_PAGES = 512 };

void page_table_init(PageTable *table, const Config *config, const Instance *policy) {
    *table = (PageTable){
        .config = config, .policy = policy, .page_bits = lowest_bit(config->pages_size)};
}

void page_table_free(PageTable *table) {
    ARRAY_FOR_EACH(Page *const, chunk, &table->all_chunks)
        free(*chunk);
    free(table->all_chunks.items);
    address_table_free(&table->chunks);
}

Page *page_if_known(PageTable *table, uint64_t address) {
    uint64_t number = address >> table->page_bits;
    Page *chunk = table->last_chunk;
    if (!chunk || number - chunk->number >= CHUNK_PAGES)
        chunk = address_table_get(&table->chunks, number / CHUNK_PAGES);
    if (!chunk)
        return NULL;
    table->last_chunk = chunk;
    return &chunk[number % CHUNK_PAGES];
}

Page *page_at(PageTable *table, uint64_t address) {
    Page *page = page_if_known(table, address);
    if (page)
        return page;
    uint64_t number = address >> table->page_bits;
    Page *chunk = NEW_ARRAY(Page, CHUNK_PAGES);
    for (uint64_t i = 0; i < CHUNK_PAGES; i++)
        chunk[i].number = number - number % CHUNK_PAGES + i;
    address_table_put(&table->chunks, number / CHUNK_PAGES, chunk);
    ARRAY_PUSH(&table->all_chunks, chunk);
    return &chunk[number % CHUNK_PAGES];
}

LanesimPage page_describe(const PageTable *table, const Page *page, uint32_t near) {
    const Config *config = table->config;
    return (LanesimPage){.address = page->number << table->page_bits,
                         .bytes = config->pages_size,
                         .partitions = (uint32_t)min_u64(config->l2_partitions, config->l2_slices),
                         .near = near,
                         .may_stay = gpu_lacks(page),
                         .is_untouched = page->whereabouts == PAGE_UNTOUCHED,
                         .is_read_mostly = page->is_read_mostly,
                         .prefers_gpu = page->prefers_gpu,
                         .prefers_host = page->prefers_host,
                         .is_accessed_by_gpu = page->is_accessed_by_gpu,
                         .remote_accesses = page->remote_accesses};
}

static void unlink_page(PageTable *table, Page *page) {
    *(page->older ? &page->older->newer : &table->oldest) = page->newer;
    *(page->newer ? &page->newer->older : &table->newest) = page->older;
}

static void link_as_newest(PageTable *table, Page *page) {
    page->older = table->newest;
    page->newer = NULL;
    *(table->newest ? &table->newest->newer : &table->oldest) = page;
    table->newest = page;
}

void page_use(PageTable *table, Page *page) {
    if (!page->allocations || page == table->newest)
        return;
    unlink_page(table, page);
    link_as_newest(table, page);
}

static void note_absent(PageTable *table, const Page *page) {
    bool is_first = table->first_absent == table->end_absent;
    table->first_absent = is_first ? page->number : min_u64(table->first_absent, page->number);
    table->end_absent = max_u64(is_first ? 0 : table->end_absent, page->number + 1);
}

static bool is_present(PageTable *table, uint64_t number) {
    const Page *page = page_if_known(table, number << table->page_bits);
    return !page || page->whereabouts == PAGE_ON_GPU;
}

// A damaged trace may leave a vast gap, which is then not searched.
void pages_narrow_absent(PageTable *table) {
    uint64_t steps = 2 * CHUNK_PAGES * table->all_chunks.count;
    for (;
         steps && table->first_absent < table->end_absent && is_present(table, table->first_absent);
         steps--)
        table->first_absent++;
    for (; steps && table->first_absent < table->end_absent &&
           is_present(table, table->end_absent - 1);
         steps--)
        table->end_absent--;
}

static void send_home(PageTable *table, Page *page, Movement *movement) {
    movement->out += page->host_has_copy ? 0 : table->config->pages_size;
    movement->pages_out++;
    note_absent(table, page);
    unlink_page(table, page);
    table->resident--;
    page->whereabouts = PAGE_ON_HOST;
    page->is_placed = false;
    page->remote_accesses = 0;
}

static Page *choose_victim(const PageTable *table) {
    const Instance *policy = table->policy;
    if (!policy->policy.hooks->pick_page)
        return table->oldest;
    LanesimPage shown[LANESIM_MOST_CANDIDATES] = {0};
    Page *pages[LANESIM_MOST_CANDIDATES] = {table->oldest};
    uint32_t count = 0;
    for (Page *page = table->oldest; page && count < LANESIM_MOST_CANDIDATES; page = page->newer) {
        shown[count] = page_describe(table, page, LANESIM_NONE);
        pages[count++] = page;
    }
    uint32_t chosen = policy->policy.hooks->pick_page(&policy->node, shown, count);
    if (chosen >= count)
        instance_fail(policy, "chose page %u to evict, but was shown %u", chosen, count);
    return pages[chosen < count ? chosen : 0];
}

static uint64_t room_for_pages(const PageTable *table) {
    uint64_t size = table->config->dram_size;
    return (size - min_u64(table->device_bytes, size)) >> table->page_bits;
}

bool is_oversubscribed(const PageTable *table) {
    return table->managed > room_for_pages(table);
}

// Pages that are arriving cannot leave, so a GPU with almost no room takes a few too many.
void page_make_room(PageTable *table, Page *page, Movement *movement) {
    while (table->resident >= room_for_pages(table) && table->oldest)
        send_home(table, choose_victim(table), movement);
    bool has_bytes = page->whereabouts == PAGE_ON_HOST;
    movement->in += has_bytes ? table->config->pages_size : 0;
    movement->pages_in++;
    page->host_has_copy = has_bytes && page->is_read_mostly;
    page->whereabouts = PAGE_ARRIVING;
    table->resident++;
}

void page_arrive(PageTable *table, Page *page) {
    page->whereabouts = PAGE_ON_GPU;
    if (page->allocations)
        link_as_newest(table, page);
    else
        table->resident--; // It was freed on its way.
}

static void bring(PageTable *table, Page *page, Movement *movement) {
    if (gpu_lacks(page)) {
        page_make_room(table, page, movement);
        page_arrive(table, page);
    } else if (page->whereabouts == PAGE_ON_GPU) {
        page_use(table, page);
    }
}

// The host gets only a copy of a page that is mostly read.
static void give_to_host(PageTable *table, Page *page, Movement *movement) {
    if (page->whereabouts == PAGE_UNTOUCHED) {
        page->whereabouts = PAGE_ON_HOST;
    } else if (page->whereabouts == PAGE_ON_GPU && page->is_read_mostly) {
        movement->out += page->host_has_copy ? 0 : table->config->pages_size;
        page->host_has_copy = true;
    } else if (page->whereabouts == PAGE_ON_GPU) {
        send_home(table, page, movement);
    }
}

static void count_allocation(PageTable *table, Page *page) {
    if (page->allocations++)
        return;
    table->managed++;
    note_absent(table, page);
    if (page->whereabouts != PAGE_ARRIVING)
        *page = (Page){.number = page->number, .allocations = 1, .whereabouts = PAGE_UNTOUCHED};
}

static void count_free(PageTable *table, Page *page) {
    if (page->allocations == 1 && page->whereabouts == PAGE_ON_GPU)
        send_home(table, page, &(Movement){0});
    if (--page->allocations)
        return;
    table->managed--;
    if (page->whereabouts != PAGE_ARRIVING)
        *page = (Page){.number = page->number};
}

static void change_page(PageTable *table, Page *page, PageChange change, Movement *movement) {
    switch (change) {
    case PAGES_FREE_MANAGED:
        count_free(table, page);
        break;
    case PAGES_HOST_TOUCH:
    case PAGES_PREFETCH_TO_HOST:
        give_to_host(table, page, movement);
        break;
    case PAGES_PREFETCH_TO_GPU:
        bring(table, page, movement);
        break;
    case PAGES_SET_READ_MOSTLY:
    case PAGES_UNSET_READ_MOSTLY:
        page->is_read_mostly = change == PAGES_SET_READ_MOSTLY;
        page->host_has_copy &= page->is_read_mostly;
        break;
    case PAGES_SET_ACCESSED_BY_GPU:
    case PAGES_UNSET_ACCESSED_BY_GPU:
        page->is_accessed_by_gpu = change == PAGES_SET_ACCESSED_BY_GPU;
        break;
    default:
        page->prefers_gpu = change == PAGES_PREFER_GPU;
        page->prefers_host = change == PAGES_PREFER_HOST;
        break;
    }
}

// The addresses of the pages in which a range meets managed memory.
typedef struct {
    uint64_t first, end;
} PageRange;

static PageRange managed_part(const PageTable *table, uint64_t address, uint64_t bytes) {
    uint64_t first = max_u64(address, table->first_managed * LINE_BYTES);
    uint64_t end =
        min_u64(address + min_u64(bytes, UINT64_MAX - address), table->end_managed * LINE_BYTES);
    return (PageRange){first >> table->page_bits << table->page_bits, first < end ? end : 0};
}

// The same for a search for pages that the GPU lacks, which is empty if it has them all.
static PageRange part_to_search(const PageTable *table, uint64_t address, uint64_t bytes) {
    return managed_part(table, address, table->resident < table->managed ? bytes : 0);
}

#define FOR_EACH_PAGE(at, table, part)                                                             \
    for (uint64_t at = (part).first; at < (part).end; at += (table)->config->pages_size)

static void allocate_managed(PageTable *table, uint64_t address, uint64_t bytes) {
    uint64_t first = address / LINE_BYTES;
    table->first_managed = table->end_managed ? min_u64(table->first_managed, first) : first;
    table->end_managed = max_u64(table->end_managed, divide_up(address + bytes, LINE_BYTES));
    PageRange part = managed_part(table, address, bytes);
    FOR_EACH_PAGE(at, table, part) {
        count_allocation(table, page_at(table, at));
    }
}

Movement pages_change(PageTable *table, PageChange change, uint64_t address, uint64_t bytes) {
    Movement movement = {0};
    if (change == PAGES_ALLOCATE_MANAGED) {
        allocate_managed(table, address, bytes);
        return movement;
    }
    PageRange part = managed_part(table, address, bytes);
    FOR_EACH_PAGE(at, table, part) {
        Page *page = page_if_known(table, at);
        if (page && page->allocations)
            change_page(table, page, change, &movement);
    }
    return movement;
}

// The page that has that address, if it is managed and a fault would bring it.
static Page *page_to_bring(PageTable *table, uint64_t address) {
    Page *page = page_if_known(table, address);
    if (!page || !gpu_lacks(page))
        return NULL;
    LanesimPage shown = page_describe(table, page, LANESIM_NONE);
    return lanesim_is_advised_to_stay(&shown) ? NULL : page;
}

Movement pages_bring(PageTable *table, uint64_t address, uint64_t bytes) {
    Movement movement = {0};
    PageRange part = part_to_search(table, address, bytes);
    FOR_EACH_PAGE(at, table, part) {
        Page *page = page_to_bring(table, at);
        if (page)
            bring(table, page, &movement);
    }
    return movement;
}

bool pages_are_lacking(PageTable *table, uint64_t address, uint64_t bytes) {
    PageRange part = part_to_search(table, address, bytes);
    FOR_EACH_PAGE(at, table, part) {
        const Page *page = page_if_known(table, at);
        if (page && gpu_lacks(page))
            return true;
    }
    return false;
}

uint64_t pages_cost_to_bring(PageTable *table, uint64_t address, uint64_t bytes) {
    uint64_t wanted = table->resident;
    uint64_t moved = 0;
    PageRange part = part_to_search(table, address, bytes);
    FOR_EACH_PAGE(at, table, part) {
        const Page *page = page_if_known(table, at);
        wanted += page && gpu_lacks(page);
        moved += page && page->whereabouts == PAGE_ON_HOST;
    }
    // The victims are taken to be the oldest pages, and then those of the range itself.
    const Page *victim = table->oldest;
    for (bool grows = wanted > table->resident; grows && wanted > room_for_pages(table); wanted--) {
        moved += !victim || !victim->host_has_copy;
        victim = victim ? victim->newer : NULL;
    }
    return moved << table->page_bits;
}

uint64_t pages_bytes_on_host(PageTable *table, uint64_t address, uint64_t bytes) {
    uint64_t total = 0;
    PageRange part = part_to_search(table, address, bytes);
    FOR_EACH_PAGE(at, table, part) {
        const Page *page = page_if_known(table, at);
        if (page && page->whereabouts == PAGE_ON_HOST)
            total += min_u64(at + table->config->pages_size, part.end) - max_u64(at, address);
    }
    return total;
}

void pages_forget_homes(PageTable *table, uint64_t address, uint64_t bytes) {
    PageRange whole = {round_up(address, table->config->pages_size),
                       table->all_chunks.count ? address + bytes : 0};
    FOR_EACH_PAGE(at, table, whole) {
        Page *page = page_if_known(table, at);
        if (page && at + table->config->pages_size <= whole.end)
            page->is_placed = false;
    }
}
