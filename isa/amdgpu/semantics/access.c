#include "isa/amdgpu/semantics/access.h"

#include "sim/base/sectors.h"

enum { FEW_LANES = 12 };

// Fields of a buffer's descriptor.
enum { STRIDE_SHIFT = 48, STRIDE_BITS = 14, SWIZZLES = 63, ADDS_LANE = 23 };

// What all lanes add to their own addresses.
INLINED uint64_t common_base(const AmdStep *step, unsigned part) {
    return scalar_value(step->wave, &step->operation->sources[SOURCE_BASE]) +
           (uint64_t)step->operation->offsets[part];
}

INLINED void compute_addresses(const AmdStep *step, unsigned part, uint64_t *restrict addresses) {
    const AmdOperation *operation = step->operation;
    const Argument *vector = &operation->sources[SOURCE_ADDRESS];
    const uint32_t *row = step->wave->registers[vector->first];
    Route route = operation->form.memory.route;
    uint64_t base = common_base(step, part);
    if (vector->kind != ARGUMENT_VECTOR)
        EACH_WAVE_LANE addresses[lane] = (uint32_t)base;
    else if (route == VIA_LDS || route == VIA_SCRATCH)
        EACH_WAVE_LANE addresses[lane] = (uint32_t)base + row[lane];
    else if (vector->count == 1)
        EACH_WAVE_LANE addresses[lane] = base + row[lane];
    else
        EACH_WAVE_LANE addresses[lane] =
            base + ((uint64_t)row[WAVE_LANES + lane] << 32 | row[lane]);
    if (route != VIA_FLAT)
        return;
    EACH_WAVE_LANE {
        uint64_t aperture = addresses[lane] >> APERTURE_SHIFT;
        if (aperture == SHARED_APERTURE || aperture == LOCAL_APERTURE)
            addresses[lane] = (aperture == SHARED_APERTURE ? SHARED_WINDOW : LOCAL_WINDOW) +
                              (addresses[lane] & low_bits(APERTURE_SHIFT));
    }
}

// A swizzled buffer that adds the lane's number is the stack. Its base and its scalar offset count
// the bytes of the whole wave.
static Space compute_buffer_addresses(const AmdStep *step, uint64_t *addresses,
                                      WaveAccess *access) {
    const AmdOperation *operation = step->operation;
    const Argument *vector = &operation->sources[SOURCE_ADDRESS];
    const Wave *wave = step->wave;
    unsigned descriptor = operation->sources[SOURCE_BASE].first;
    uint64_t head = read_scalar_pair(wave, descriptor);
    uint64_t base = (head & low_bits(STRIDE_SHIFT)) +
                    (uint32_t)scalar_value(wave, &operation->sources[SOURCE_EXTRA]);
    uint64_t stride = head >> STRIDE_SHIFT & low_bits(STRIDE_BITS);
    uint64_t records = wave->scalars[descriptor + 2];
    bool adds_lane = wave->scalars[descriptor + 3] >> ADDS_LANE & 1;
    bool is_stack = adds_lane && window_of(base) == SPACE_LOCAL;
    if (!is_stack && head >> SWIZZLES)
        machine_fault(&step->machine->base, FAULT_ILLEGAL_INSTRUCTION, first_lane(wave),
                      "swizzled buffers other than the stack are not supported");
    unsigned bytes = operation->form.memory.bytes;
    EACH_WAVE_LANE {
        uint64_t index =
            (operation->has_index ? lane_value(wave, vector, 0, lane) : 0) + (adds_lane ? lane : 0);
        uint32_t offset =
            (operation->has_offset ? lane_value(wave, vector, operation->has_index, lane) : 0) +
            (uint32_t)operation->offsets[0];
        addresses[lane] =
            is_stack ? (uint32_t)base / WAVE_LANES + offset : base + index * stride + offset;
        uint64_t room = is_stack                         ? bytes
                        : stride && operation->has_index ? (index < records ? bytes : 0)
                                                         : records - min_u64(records, offset);
        access->words[lane] =
            (uint8_t)(room >= bytes ? divide_up(bytes, WORD_BYTES) : room / WORD_BYTES);
        access->lanes &= access->words[lane] ? UINT64_MAX : ~bit(lane);
    }
    return is_stack ? SPACE_LOCAL : SPACE_GLOBAL;
}

// Where a space lies in the host's memory.
typedef struct {
    uint64_t first, size; // of its valid addresses
    uint64_t origin, lane_pitch;
    bool is_global;
} Region;

INLINED Region region_of(const AmdStep *step, Space space, uint64_t address, unsigned bytes) {
    Machine *machine = &step->machine->base;
    uint64_t window = 0;
    if (space == SPACE_GENERIC) {
        space = window_of(address);
        window = address & ~(uint64_t)UINT32_MAX;
    }
    if (space == SPACE_SHARED)
        return (Region){window, machine->shared_bytes, (uintptr_t)step->wave->group->lds - window,
                        0, false};
    if (space == SPACE_LOCAL)
        return (Region){window, machine->stack_bytes, (uintptr_t)step->wave->stack - window,
                        machine->stack_bytes, false};
    reach_global_bytes(machine, address, bytes);
    return (Region){machine->valid.start, machine->valid.bytes, machine->valid.offset, 0, true};
}

// Only atomics need to be aligned.
static bool reach_one_by_one(const AmdStep *step, Space space, const uint64_t *addresses,
                             WaveAccess *access) {
    const AmdForm *form = &step->operation->form;
    access->global = 0;
    FOR_EACH_BIT(lane, access->lanes) {
        uint64_t address = addresses[lane];
        unsigned bytes =
            form->memory.route == VIA_BUFFER
                ? (unsigned)min_u64(form->memory.bytes, (uint64_t)access->words[lane] * WORD_BYTES)
                : form->memory.bytes;
        Region region = region_of(step, space, address, bytes);
        bool aligned = !form->memory.atomic.bits || address % bytes == 0;
        if (!aligned || !lies_within(address - region.first, bytes, region.size)) {
            Space found = space == SPACE_GENERIC ? window_of(address) : space;
            refuse_access(&step->machine->base, (unsigned)lane, found,
                          found == SPACE_GLOBAL ? address : (uint32_t)address, bytes, aligned);
            return false;
        }
        access->places[lane] = region.origin + address + lane * region.lane_pitch;
        access->global |= region.is_global ? bit((unsigned)lane) : 0;
    }
    FOR_EACH_BIT(lane, ~access->lanes)
        access->places[lane] = access->places[lowest_bit(access->lanes)];
    return true;
}

// Timing takes the first lane's space. Lanes that are elsewhere, or out of range, follow that lane.
static void report(const AmdStep *step, Space space, const uint64_t *addresses, LaneMask lanes) {
    Addresses *out = step->addresses;
    uint64_t first = addresses[lowest_bit(lanes)];
    out->lanes = exec_of(step->wave) & step->wave->threads;
    out->space = space == SPACE_GENERIC ? window_of(first) : space;
    out->strided = false;
    memcpy(out->of_lane, addresses, sizeof out->of_lane);
    FOR_EACH_BIT(lane, space == SPACE_GENERIC ? out->lanes : out->lanes & ~lanes) {
        bool follows = !(lanes & bit((unsigned)lane)) || window_of(addresses[lane]) != out->space;
        out->of_lane[lane] = (follows ? first : addresses[lane]) &
                             (out->space == SPACE_GLOBAL ? UINT64_MAX : UINT32_MAX);
    }
    if (out->lanes) {
        out->base = out->of_lane[lowest_bit(out->lanes)];
        out->strided = find_stride(out, &out->stride);
    }
}

// The commonest case, in narrower arithmetic. False if a lane strays.
INLINED bool reach_lds(const AmdStep *step, unsigned part, WaveAccess *restrict access) {
    const AmdOperation *operation = step->operation;
    const uint32_t *row = step->wave->registers[operation->sources[SOURCE_ADDRESS].first];
    uint32_t base = (uint32_t)common_base(step, part);
    uint32_t first = row[lowest_bit(access->lanes)];
    uintptr_t origin = (uintptr_t)step->wave->group->lds;
    WaveRow offsets;
    EACH_WAVE_LANE offsets[lane] = first;
    write_lanes(offsets, row, access->lanes);
    uint32_t highest = 0;
    EACH_WAVE_LANE {
        uint32_t offset = base + offsets[lane];
        highest = offset > highest ? offset : highest;
        access->places[lane] = origin + offset;
    }
    return lies_within(highest, operation->form.memory.bytes, step->machine->base.shared_bytes);
}

// For so few lanes that one at a time is quicker. False if one strays.
INLINED bool reach_few(const AmdStep *step, WaveAccess *restrict access) {
    const AmdOperation *operation = step->operation;
    const Argument *vector = &operation->sources[SOURCE_ADDRESS];
    const uint32_t *row = step->wave->registers[vector->first];
    uint64_t base = common_base(step, 0);
    FOR_EACH_BIT(lane, access->lanes) {
        uint64_t address =
            base + ((vector->count > 1 ? (uint64_t)row[WAVE_LANES + lane] << 32 : 0) | row[lane]);
        uintptr_t place = (uintptr_t)reach_global_bytes(&step->machine->base, address,
                                                        operation->form.memory.bytes);
        if (!place)
            return false;
        if (lane == lowest_bit(access->lanes))
            for (unsigned other = 0; other < WAVE_LANES; other++)
                access->places[other] = place;
        access->places[lane] = place;
    }
    access->global = access->lanes;
    return true;
}

// False if the access must go the general way.
INLINED bool reach_quickly(const AmdStep *step, unsigned part, WaveAccess *restrict access) {
    const MemoryForm *form = &step->operation->form.memory;
    if (step->addresses || form->atomic.bits || !access->lanes ||
        step->operation->sources[SOURCE_ADDRESS].kind != ARGUMENT_VECTOR)
        return false;
    if (form->route == VIA_LDS)
        return reach_lds(step, part, access);
    return form->route == VIA_GLOBAL && count_bits(access->lanes) <= FEW_LANES &&
           reach_few(step, access);
}

VECTORISED bool amd_reach(const AmdStep *step, unsigned part, WaveAccess *access) {
    static const Space spaces[] = {[VIA_LDS] = SPACE_SHARED,
                                   [VIA_GLOBAL] = SPACE_GLOBAL,
                                   [VIA_FLAT] = SPACE_GENERIC,
                                   [VIA_SCRATCH] = SPACE_LOCAL};
    const MemoryForm *form = &step->operation->form.memory;
    uint64_t addresses[WAVE_LANES];
    access->lanes = exec_of(step->wave);
    access->global = 0;
    if (reach_quickly(step, part, access))
        return true;
    Space space = form->route == VIA_BUFFER ? compute_buffer_addresses(step, addresses, access)
                                            : spaces[form->route];
    if (form->route != VIA_BUFFER)
        compute_addresses(step, part, addresses);
    if (!access->lanes || step->machine->base.fault)
        return !step->machine->base.fault;
    if (step->addresses && !part)
        report(step, space, addresses, access->lanes);

    // Nearly always, all lanes lie in the first one's region.
    uint64_t first = addresses[lowest_bit(access->lanes)];
    Region region = region_of(step, space, first, form->bytes);
    access->global = region.is_global ? access->lanes : 0;
    uint64_t last = region.size - form->bytes;
    uint64_t strays = region.size < form->bytes || form->atomic.bits ? UINT64_MAX : 0;
    if (access->lanes != UINT64_MAX) {
        WaveRow kept;
        expand_mask(access->lanes, kept);
        EACH_WAVE_LANE addresses[lane] = kept[lane] ? addresses[lane] : first;
    }
    EACH_WAVE_LANE {
        uint64_t into = addresses[lane] - region.first;
        strays |= into | (last - into);
        access->places[lane] = region.origin + addresses[lane];
    }
    if (region.lane_pitch)
        EACH_WAVE_LANE access->places[lane] += lane * region.lane_pitch;
    if (strays >> 63 && !reach_one_by_one(step, space, addresses, access))
        return false;
    if (step->machine->base.access_log)
        amd_touch(step, part, space, addresses, access);
    return true;
}
