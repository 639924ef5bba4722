// Adding a memory instruction to the access log.
#include "isa/amdgpu/semantics/access.h"
#include "sim/base/sectors.h"

enum { MOST_WORDS = 4 };

static void touch_store(const AmdStep *step, unsigned part, Touch touch, uint8_t *place) {
    const AmdOperation *operation = step->operation;
    uint32_t words[MOST_WORDS] = {0};
    for (unsigned word = 0; word * WORD_BYTES < touch.bytes; word++)
        words[word] =
            step->wave->registers[operation->sources[SOURCE_DATA + part].first + word][touch.lane];
    words[0] >>= operation->form.memory.is_high ? 16 : 0;
    machine_touch_store(&step->machine->base, touch, place, words);
}

void amd_touch(const AmdStep *step, unsigned part, Space space, const uint64_t *addresses,
               const WaveAccess *access) {
    const AmdForm *form = &step->operation->form;
    FOR_EACH_BIT(lane, access->lanes & step->wave->threads) {
        Space found = space == SPACE_GENERIC ? window_of(addresses[lane]) : space;
        Touch touch = {.address =
                           found == SPACE_GLOBAL ? addresses[lane] : (uint32_t)addresses[lane],
                       .bytes = form->memory.bytes,
                       .lane = (uint8_t)lane,
                       .space = (uint8_t)found,
                       .kind = form->action == ACTION_LOAD    ? TOUCH_READ
                               : form->action == ACTION_STORE ? TOUCH_WRITE
                                                              : TOUCH_UPDATE};
        if (form->memory.route == VIA_BUFFER)
            touch.bytes =
                (uint32_t)min_u64(touch.bytes, (uint64_t)access->words[lane] * WORD_BYTES);
        if (touch.kind == TOUCH_WRITE)
            touch_store(step, part, touch, place_of(access, (unsigned)lane));
        else
            access_log_add(step->machine->base.access_log, touch);
    }
}
