#include "sim/trace/survey.h"

#include "sim/base/sectors.h"

enum { SECTORS_PER_PAGE = 512 };

struct FootprintPage {
    uint64_t key; // the page's number plus one; 0 if the place is empty
    uint64_t touched[SECTORS_PER_PAGE / 64];
};

static FootprintPage *place_of(const Footprint *footprint, uint64_t key) {
    for (size_t i = scramble(key);; i++) {
        FootprintPage *page = &footprint->pages[i & (footprint->capacity - 1)];
        if (!page->key || page->key == key)
            return page;
    }
}

static void grow(Footprint *footprint) {
    Footprint old = *footprint;
    footprint->capacity = old.capacity ? 2 * old.capacity : 256;
    footprint->pages = NEW_ARRAY(FootprintPage, footprint->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.pages[i].key)
            *place_of(footprint, old.pages[i].key) = old.pages[i];
    }
    free(old.pages);
}

static void touch(Footprint *footprint, uint64_t sector) {
    if (footprint->page_count * 2 >= footprint->capacity)
        grow(footprint);
    FootprintPage *page = place_of(footprint, sector / SECTORS_PER_PAGE + 1);
    footprint->page_count += !page->key;
    page->key = sector / SECTORS_PER_PAGE + 1;
    uint64_t *word = &page->touched[sector % SECTORS_PER_PAGE / 64];
    footprint->bytes += *word & bit(sector % 64) ? 0 : SECTOR_BYTES;
    *word |= bit(sector % 64);
}

typedef struct {
    Survey *survey;
    uint32_t *opcode_of; // by instruction
    uint64_t warp_instructions, thread_instructions;
} Walk;

static bool visit(void *context, const Record *record) {
    Walk *walk = context;
    walk->warp_instructions++;
    walk->thread_instructions += count_bits(record->guard);
    walk->survey->opcodes.opcodes.items[walk->opcode_of[record->instruction]].executions++;
    if (!record->addresses.lanes || record->addresses.space != SPACE_GLOBAL)
        return true;
    // One that is not aligned may reach into the next sector, which is left out.
    uint64_t previous = UINT64_MAX;
    FOR_EACH_BIT(lane, record->addresses.lanes) {
        uint64_t sector = lane_address(&record->addresses, (unsigned)lane) / SECTOR_BYTES;
        if (sector != previous)
            touch(&walk->survey->footprint, sector);
        previous = sector;
    }
    return true;
}

bool survey_launch(Survey *survey, Source *source, Place place) {
    Launch *launch = &source->launch;
    Walk walk = {.survey = survey, .opcode_of = NEW_ARRAY(uint32_t, launch->code.count)};
    for (size_t i = 0; i < launch->code.count; i++) {
        Instruction *instruction = &launch->code.items[i];
        walk.opcode_of[i] = origins_add_opcode(&survey->opcodes, instruction->opcode, place,
                                               decode_instruction(launch, instruction));
    }
    bool sound = source_walk(source, (RecordVisitor){.record = visit, .context = &walk}) &&
                 source_check_totals(source, walk.warp_instructions, walk.thread_instructions);
    free(walk.opcode_of);
    survey->warp_instructions += walk.warp_instructions;
    survey->thread_instructions += walk.thread_instructions;
    return sound;
}

void survey_free(Survey *survey) {
    origins_free(&survey->opcodes);
    free(survey->footprint.pages);
}
