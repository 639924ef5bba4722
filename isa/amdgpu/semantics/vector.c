// What surrounds vector arithmetic: fetching operands, their modifiers, and writing under EXEC.
#include "isa/amdgpu/semantics/kernels.h"

#include <fenv.h>

// Two rows, so that it can hold any operand.
typedef uint32_t WideWaveRow[2 * WAVE_LANES];

enum { SELECT_WORD_0 = 4, SELECT_WORD_1, SELECT_ALL }; // after four for bytes
enum { UNUSED_ARE_ZERO, UNUSED_ARE_SIGN, UNUSED_ARE_KEPT };
enum { INDEXED_RESULT = 3, INDEX_MODE_SHIFT = 12 };

// `which` is a source's number, or INDEXED_RESULT.
INLINED uint32_t *row_of(const AmdStep *step, const Argument *argument, unsigned which) {
    Wave *wave = step->wave;
    unsigned row = argument->first;
    if (wave->indexing && wave->scalars[M0] >> (INDEX_MODE_SHIFT + which) & 1) {
        // Beyond the wave's registers, the hardware uses the first.
        row += wave->scalars[M0] & 0xff;
        row = row + argument->count <= step->machine->register_rows ? row : 0;
    }
    return wave->registers[row];
}

INLINED const uint32_t *fetch(const AmdStep *step, unsigned index, bool wide,
                              uint32_t *restrict spare) {
    const Argument *argument = &step->operation->sources[index];
    if (argument->kind == ARGUMENT_VECTOR)
        return row_of(step, argument, index);
    uint64_t value = scalar_value(step->wave, argument);
    if (step->operation->form.sources[index] == TYPE_MASK) {
        expand_mask(value, spare);
        return spare;
    }
    EACH_WAVE_LANE spare[lane] = (uint32_t)value;
    if (wide)
        EACH_WAVE_LANE spare[WAVE_LANES + lane] = (uint32_t)(value >> 32);
    return spare;
}

static unsigned selected_shift(unsigned select) {
    return select < SELECT_WORD_0 ? 8 * select : select == SELECT_WORD_1 ? 16 : 0;
}

static unsigned selected_bits(unsigned select) {
    return select < SELECT_WORD_0 ? 8 : select < SELECT_ALL ? 16 : 32;
}

INLINED void select_part(uint32_t *row, unsigned select, bool sign_extended) {
    unsigned spare_bits = 32 - selected_bits(select);
    unsigned up = spare_bits - selected_shift(select);
    if (sign_extended)
        EACH_WAVE_LANE row[lane] = (uint32_t)((int32_t)(row[lane] << up) >> spare_bits);
    else
        EACH_WAVE_LANE row[lane] = row[lane] << up >> spare_bits;
}

INLINED void change_sign(uint32_t *rows, OperandType type, bool absolute, bool negated) {
    uint32_t sign = is_16_bits(type) ? SIGN_BIT >> 16 : SIGN_BIT;
    uint32_t kept = absolute ? ~sign : UINT32_MAX;
    uint32_t flipped = negated ? sign : 0;
    uint32_t *row = rows + (is_64_bits(type) ? WAVE_LANES : 0);
    EACH_WAVE_LANE row[lane] = (row[lane] & kept) ^ flipped;
}

// Bit 0 of a mode's field keeps denormal sources, and bit 1 denormal results.
static void apply_denormal_mode(const Wave *wave, uint32_t *rows, OperandType type,
                                bool is_result) {
    if (!is_float_type(type) ||
        wave->mode >> ((type == TYPE_F32 ? MODE_DENORMALS_32 : MODE_DENORMALS_64) + is_result) & 1)
        return;
    uint32_t *top = rows + (type == TYPE_F64 ? WAVE_LANES : 0);
    uint32_t exponent = type == TYPE_F16 ? 0x7c00 : type == TYPE_F32 ? EXPONENT_BITS : 0x7ff00000;
    EACH_WAVE_LANE {
        uint32_t sign = top[lane] & (type == TYPE_F16 ? SIGN_BIT >> 16 : SIGN_BIT);
        if (!(top[lane] & exponent)) {
            rows[lane] = 0;
            top[lane] = sign;
        }
    }
}

static void scale_and_clamp(const AmdOperation *operation, uint32_t *rows, OperandType type) {
    if (!is_float_type(type) || (!operation->clamps && operation->scale == 1))
        return;
    EACH_WAVE_LANE {
        double value = type == TYPE_F16 ? widen_half(rows[lane], false)
                       : type == TYPE_F32
                           ? float_of_bits(rows[lane])
                           : double_of_bits((uint64_t)rows[WAVE_LANES + lane] << 32 | rows[lane]);
        value *= operation->scale;
        value = !operation->clamps ? value : value > 0 ? fmin(value, 1) : 0;
        uint64_t bits = type == TYPE_F16   ? narrow_to_half(value, false, ROUND_NEAREST)
                        : type == TYPE_F32 ? bits_of_float((float)value)
                                           : bits_of_double(value);
        rows[lane] = (uint32_t)bits;
        rows[WAVE_LANES + lane] = (uint32_t)(bits >> 32);
    }
}

// Runs the kernel as the wave's mode says, and applies the modifiers of its result.
static void compute(const AmdStep *step, const Lanes *lanes, uint32_t *out, uint32_t *flags) {
    static const int host_modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const AmdForm *form = &step->operation->form;
    unsigned field = form->result == TYPE_F32 ? MODE_ROUNDING_32 : MODE_ROUNDING_64;
    unsigned rounding = is_float_type(form->result) ? step->wave->mode >> field & 3 : 0;
    if (rounding && form->result == TYPE_F16)
        machine_fault(&step->machine->base, FAULT_ILLEGAL_INSTRUCTION, first_lane(step->wave),
                      "FP16 arithmetic in a directed rounding mode is not supported");
    if (rounding)
        fesetround(host_modes[rounding]);
    vector_kernels[form->row](lanes, out, flags);
    if (rounding)
        fesetround(FE_TONEAREST);
    scale_and_clamp(step->operation, out, form->result);
    apply_denormal_mode(step->wave, out, form->result, true);
}

INLINED void fetch_copy(const AmdStep *step, unsigned index, bool wide, uint32_t *copy) {
    const uint32_t *rows = fetch(step, index, wide, copy);
    if (rows != copy)
        memcpy(copy, rows, (wide ? 2 : 1) * sizeof(WaveRow));
}

// Returns the lanes that are still to be written.
static LaneMask move_between_lanes(const AmdOperation *operation, LaneMask exec, uint32_t *rows) {
    enum { BOUND_CONTROL = 19, BANK_MASK = 24, ROW_MASK = 28 };
    uint8_t sources[WAVE_LANES];
    WideWaveRow before;
    LaneMask found = dpp_sources(operation, exec, sources);
    uint32_t control = operation->words[1];
    unsigned words = is_64_bits(operation->form.sources[0]) ? 2 : 1;
    memcpy(before, rows, words * sizeof(WaveRow));
    EACH_WAVE_LANE {
        for (unsigned at = 0; at < words * WAVE_LANES; at += WAVE_LANES)
            rows[at + lane] = found & bit(lane) ? before[at + sources[lane]] : 0;
        if (!(control >> (ROW_MASK + lane / 16) & control >> (BANK_MASK + lane / 4 % 4) & 1))
            exec &= ~bit(lane);
    }
    return control & bit(BOUND_CONTROL) ? exec : exec & found;
}

INLINED void place_part(uint32_t *restrict out, const uint32_t *restrict old, unsigned select,
                        unsigned unused) {
    unsigned shift = selected_shift(select);
    uint32_t kept =
        unused == UNUSED_ARE_KEPT ? ~((uint32_t)low_bits(selected_bits(select)) << shift) : 0;
    select_part(out,
                select < SELECT_WORD_0 ? 0
                : select < SELECT_ALL  ? SELECT_WORD_0
                                       : SELECT_ALL,
                unused == UNUSED_ARE_SIGN);
    EACH_WAVE_LANE out[lane] = out[lane] << shift | (old[lane] & kept);
}

VECTORISED static LaneMask compute_with_modifiers(const AmdStep *step, Lanes *lanes, uint32_t *out,
                                                  uint32_t *flags) {
    const AmdOperation *operation = step->operation;
    const AmdForm *form = &operation->form;
    uint32_t sdwa = operation->words[1];
    LaneMask enabled = exec_of(step->wave);
    WideWaveRow copies[3];
    for (unsigned i = 0; i < operation->source_count; i++) {
        const Argument *argument = &operation->sources[i];
        fetch_copy(step, i, is_64_bits(form->sources[i]), copies[i]);
        if (operation->is_dpp && i == 0)
            enabled = move_between_lanes(operation, enabled, copies[i]);
        if (operation->is_sdwa && i < 2)
            select_part(copies[i], sdwa >> (16 + 8 * i) & 7, argument->sign_extended);
        if (operation->select_low >> i & 1)
            select_part(copies[i], SELECT_WORD_1, false);
        if (argument->absolute || argument->negated)
            change_sign(copies[i], form->sources[i], argument->absolute, argument->negated);
        apply_denormal_mode(step->wave, copies[i], form->sources[i], false);
        lanes->sources[i] = copies[i];
    }
    compute(step, lanes, out, flags);
    memset(lanes->sources, 0, sizeof lanes->sources);
    if (form->result == TYPE_MASK)
        return enabled;
    const uint32_t *old = row_of(step, &operation->result, INDEXED_RESULT);
    if (operation->is_sdwa)
        place_part(out, old, sdwa >> 8 & 7, sdwa >> 11 & 3);
    else if (form->keeps_other_half)
        place_part(out, old, SELECT_WORD_0 + (operation->select_low >> operation->source_count & 1),
                   UNUSED_ARE_KEPT);
    return enabled;
}

INLINED LaneMask pack_mask(const uint32_t *row) {
    uint32_t halves[2] = {0, 0};
    for (unsigned half = 0; half < 2; half++) {
        for (unsigned lane = 0; lane < 32; lane++)
            halves[half] |= row[32 * half + lane] << lane;
    }
    return (uint64_t)halves[1] << 32 | halves[0];
}

INLINED void write_result(const AmdStep *step, const uint32_t *out, LaneMask enabled) {
    const Argument *result = &step->operation->result;
    uint32_t *row = row_of(step, result, INDEXED_RESULT);
    write_lanes(row, out, enabled);
    if (result->count > 1)
        write_lanes(row + WAVE_LANES, out + WAVE_LANES, enabled);
}

VECTORISED void amd_vector(const AmdStep *step) {
    const AmdOperation *operation = step->operation;
    const AmdForm *form = &operation->form;
    Wave *wave = step->wave;
    LaneMask enabled = exec_of(wave);
    Lanes lanes = {.vcc = read_scalar_pair(wave, VCC), .condition = form->condition};
    _Alignas(HOST_LINE_BYTES) WideWaveRow out;
    _Alignas(HOST_LINE_BYTES) WaveRow flags;
    if (operation->is_plain && (wave->mode & MODE_FLOAT_BITS) == USUAL_MODE) {
        _Alignas(HOST_LINE_BYTES) WideWaveRow spares[3];
        for (unsigned i = 0; i < operation->source_count; i++)
            lanes.sources[i] = fetch(step, i, is_64_bits(form->sources[i]), spares[i]);
        vector_kernels[form->row](&lanes, out, flags);
    } else {
        enabled = compute_with_modifiers(step, &lanes, out, flags);
    }
    if (form->result == TYPE_MASK) {
        LaneMask holds = pack_mask(out) & enabled;
        write_scalar(wave, &operation->result, holds);
        if (form->sets_exec)
            write_scalar_pair(wave, EXEC, holds);
        return;
    }
    write_result(step, out, enabled);
    if (operation->flags.count)
        write_scalar(wave, &operation->flags, pack_mask(flags) & enabled);
}

// The high half of v_pk_mov_b32 is its second source's.
VECTORISED static void compute_half(const AmdStep *step, bool high, uint32_t *out) {
    const AmdOperation *operation = step->operation;
    OperandType type = operation->form.result;
    bool moves = !operation->form.sources[1];
    unsigned selects = high && !moves ? operation->select_high : operation->select_low;
    unsigned negations = high ? operation->negate_high : operation->negate_low;
    WideWaveRow copies[3];
    WaveRow flags;
    Lanes lanes = {0};
    for (unsigned i = 0; i < operation->source_count; i++) {
        bool upper = selects >> i & 1;
        if (!is_16_bits(type) && !negations && (step->wave->mode & MODE_FLOAT_BITS) == USUAL_MODE) {
            lanes.sources[i] = fetch(step, i, true, copies[i]) + (upper ? WAVE_LANES : 0);
            continue;
        }
        fetch_copy(step, i, !is_16_bits(type), copies[i]);
        uint32_t *row = copies[i] + (upper && !is_16_bits(type) ? WAVE_LANES : 0);
        if (upper && is_16_bits(type))
            select_part(row, SELECT_WORD_1, false);
        if (negations >> i & 1)
            change_sign(row, type, false, true);
        apply_denormal_mode(step->wave, row, type, false);
        lanes.sources[i] = row;
    }
    lanes.sources[0] = lanes.sources[moves && high];
    compute(step, &lanes, out, flags);
}

VECTORISED void amd_packed(const AmdStep *step) {
    WideWaveRow low;
    WideWaveRow high;
    compute_half(step, false, low);
    compute_half(step, true, high);
    if (is_16_bits(step->operation->form.result))
        EACH_WAVE_LANE low[lane] |= high[lane] << 16;
    else
        EACH_WAVE_LANE low[WAVE_LANES + lane] = high[lane];
    write_result(step, low, exec_of(step->wave));
}

// Here select_high says which sources are FP16, and select_low which half they are in.
void amd_mixed(const AmdStep *step) {
    const AmdOperation *operation = step->operation;
    WideWaveRow copies[3];
    WideWaveRow out;
    WaveRow flags;
    Lanes lanes = {.sources = {copies[0], copies[1], copies[2]}};
    for (unsigned i = 0; i < 3; i++) {
        unsigned shift = operation->select_low >> i & 1 ? 16 : 0;
        fetch_copy(step, i, false, copies[i]);
        if (operation->select_high >> i & 1)
            EACH_WAVE_LANE copies[i][lane] =
                bits_of_float((float)widen_half(copies[i][lane] >> shift & 0xffff, false));
        change_sign(copies[i], TYPE_F32, operation->sources[i].absolute,
                    operation->sources[i].negated);
    }
    compute(step, &lanes, out, flags);
    if (operation->form.keeps_other_half) {
        EACH_WAVE_LANE out[lane] = narrow_to_half(float_of_bits(out[lane]), false, ROUND_NEAREST);
        place_part(out, row_of(step, &operation->result, INDEXED_RESULT),
                   SELECT_WORD_0 + operation->form.to_high_half, UNUSED_ARE_KEPT);
    }
    write_result(step, out, exec_of(step->wave));
}
