// Moving values between the lanes of a wave.
#include "isa/amdgpu/semantics/wave.h"

enum { ROW_LANES = 16 };

// Negative, or beyond the wave, if the lane has no source.
static int dpp_source(unsigned control, int lane) {
    int row = lane & -ROW_LANES;
    int within = lane % ROW_LANES;
    int amount = (int)(control % ROW_LANES);
    if (control < 0x100)
        return (lane & -4) | (int)(control >> (2 * (lane % 4)) & 3);
    switch (control < 0x130 || control >= 0x150 ? control - control % ROW_LANES : control) {
    case 0x100:
        return within + amount < ROW_LANES ? lane + amount : -1; // row_shl
    case 0x110:
        return within >= amount ? lane - amount : -1; // row_shr
    case 0x120:
        return row + (within - amount + ROW_LANES) % ROW_LANES; // row_ror
    case 0x130:
        return lane + 1; // wave_shl
    case 0x134:
        return (lane + 1) % WAVE_LANES; // wave_rol
    case 0x138:
        return lane - 1; // wave_shr
    case 0x13c:
        return (lane + WAVE_LANES - 1) % WAVE_LANES; // wave_ror
    case 0x140:
        return lane ^ 15; // row_mirror
    case 0x141:
        return lane ^ 7; // row_half_mirror
    case 0x142:
        return row - 1; // row_bcast:15
    case 0x143:
        return lane >= 32 ? 31 : -1; // row_bcast:31
    default:
        return row + amount; // row_newbcast
    }
}

LaneMask dpp_sources(const AmdOperation *operation, LaneMask exec, uint8_t *sources) {
    LaneMask found = 0;
    EACH_WAVE_LANE {
        unsigned source = (unsigned)dpp_source(operation->words[1] >> 8 & 0x1ff, (int)lane);
        sources[lane] = (uint8_t)source;
        found |= source < WAVE_LANES && (exec & bit(source)) ? bit(lane) : 0;
    }
    return found;
}

static unsigned chosen_lane(const AmdStep *step) {
    return scalar_value(step->wave, &step->operation->sources[1]) % WAVE_LANES;
}

static uint32_t source_at(const AmdStep *step, unsigned source, unsigned lane) {
    return lane_value(step->wave, &step->operation->sources[source], 0, lane);
}

static uint32_t *result_row(const AmdStep *step) {
    return step->wave->registers[step->operation->result.first];
}

void amd_read_lane(const AmdStep *step) {
    write_scalar(step->wave, &step->operation->result, source_at(step, 0, chosen_lane(step)));
}

void amd_read_first_lane(const AmdStep *step) {
    write_scalar(step->wave, &step->operation->result, source_at(step, 0, first_lane(step->wave)));
}

void amd_write_lane(const AmdStep *step) {
    result_row(step)[chosen_lane(step)] = source_at(step, 0, 0);
}

void amd_swap(const AmdStep *step) {
    uint32_t *other = step->wave->registers[step->operation->sources[0].first];
    FOR_EACH_BIT(lane, exec_of(step->wave)) {
        uint32_t kept = other[lane];
        other[lane] = result_row(step)[lane];
        result_row(step)[lane] = kept;
    }
}

// The first source is a lane's number times four.
static unsigned addressed_lane(const AmdStep *step, unsigned lane) {
    return (source_at(step, 0, lane) + (uint32_t)step->operation->offsets[0]) / 4 % WAVE_LANES;
}

// A lane that is disabled gives 0.
static uint32_t offered(const AmdStep *step, unsigned source, unsigned lane) {
    return exec_of(step->wave) & bit(lane) ? source_at(step, source, lane) : 0;
}

void amd_pull(const AmdStep *step) {
    WaveRow values;
    EACH_WAVE_LANE values[lane] = offered(step, 1, addressed_lane(step, lane));
    AccessLog *log = step->machine->base.access_log;
    FOR_EACH_BIT(lane, log ? exec_of(step->wave) & step->wave->threads : 0)
        access_log_add(log, (Touch){.address = addressed_lane(step, (unsigned)lane),
                                    .lane = (uint8_t)lane,
                                    .space = SPACE_LANES});
    write_lanes(result_row(step), values, exec_of(step->wave));
}

void amd_push(const AmdStep *step) {
    WaveRow values = {0};
    FOR_EACH_BIT(lane, exec_of(step->wave))
        values[addressed_lane(step, (unsigned)lane)] = source_at(step, 1, (unsigned)lane);
    write_lanes(result_row(step), values, exec_of(step->wave));
}

// The pattern permutes each quad, or has masks to AND, OR and XOR a lane's place in its half with.
void amd_swizzle(const AmdStep *step) {
    unsigned pattern = step->operation->words[0] & 0xffff;
    if (pattern >= 0xc000)
        machine_fault(&step->machine->base, FAULT_ILLEGAL_INSTRUCTION, first_lane(step->wave),
                      "the rotating and FFT swizzles are not supported");
    WaveRow values;
    EACH_WAVE_LANE {
        unsigned source =
            pattern & 0x8000
                ? (unsigned)dpp_source(pattern & 0xff, (int)lane)
                : (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
        values[lane] = offered(step, 0, source);
    }
    write_lanes(result_row(step), values, exec_of(step->wave));
}
