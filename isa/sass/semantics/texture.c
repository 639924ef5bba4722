#include "isa/sass/semantics/texture.h"

#include "isa/sass/semantics/formats.h"
#include "sim/base/bytes.h"

enum { MAX_ARGUMENTS = 8 };

const Image *find_image(const Step *step, unsigned lane, uint32_t handle, ImageKind kind) {
    Machine *machine = step->machine;
    const Image *image =
        handle - 1 < as_sass(machine)->image_count ? &as_sass(machine)->images[handle - 1] : NULL;
    if (image && image->address && kind != (image->is_surface ? A_TEXTURE : A_SURFACE))
        return image;
    machine_fault(machine, FAULT_ILLEGAL_ADDRESS, lane, "0x%x is not a %s object", handle,
                  kind == A_SURFACE ? "surface" : "texture");
    return NULL;
}

uint8_t *reach_texel(const Step *step, unsigned lane, uint64_t address, unsigned size) {
    uint8_t *bytes = machine_reach(step->machine, step->warp, lane, SPACE_GLOBAL, address, size);
    if (!bytes)
        refuse_access(step->machine, lane, SPACE_GLOBAL, address, size, !(address & (size - 1)));
    return bytes;
}

void touch(const Step *step, Touched *touched, unsigned lane, uint64_t address) {
    if (!address || in_mask(touched->lanes, lane))
        return;
    touched->lanes |= lane_bits[lane];
    touched->addresses.low[lane] = (uint32_t)address & (0U - step->operation->access_bytes);
    touched->addresses.high[lane] = (uint32_t)(address >> 32);
}

void report_touched(const Step *step, Touched *touched) {
    touched->addresses.space = SPACE_GLOBAL;
    if (touched->lanes)
        report_addresses(step, &touched->addresses, touched->lanes);
}

static uint32_t convert_channel(const Image *image, const uint8_t *texel, unsigned channel) {
    unsigned bits = 8U * image->channel_bytes;
    uint64_t stored = load_little_endian(texel + channel * image->channel_bytes, bits / 8);
    if (image->kind == CHANNEL_FLOAT)
        return bits == 16 ? bits_of_float((float)widen_half((uint32_t)stored, false))
                          : (uint32_t)stored;
    bool is_signed = image->kind == CHANNEL_SIGNED;
    int64_t whole = is_signed ? sign_extend(stored, bits) : (int64_t)stored;
    if (!image->normalises_values)
        return (uint32_t)whole;
    double value = fmax((double)whole / (double)low_bits(bits - is_signed), -1);
    if (image->is_srgb && channel < 3)
        value = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    return bits_of_float((float)value);
}

// Channels that the image lacks read as 0, except the fourth, which is 1.
static void read_texel(const Step *step, unsigned lane, const Image *image, uint64_t address,
                       uint32_t *channels) {
    const uint8_t *texel = address ? reach_texel(step, lane, address, texel_bytes(image)) : NULL;
    uint32_t one = image->kind == CHANNEL_FLOAT || image->normalises_values ? bits_of_float(1) : 1;
    for (unsigned i = 0; i < MAX_CHANNELS; i++)
        channels[i] = !texel                ? image->border[i]
                      : i < image->channels ? convert_channel(image, texel, i)
                                            : one * (i == 3);
}

static void blend(const Step *step, unsigned lane, const Image *image, const Footprint *footprint,
                  uint32_t *channels) {
    double sums[MAX_CHANNELS] = {0};
    for (unsigned corner = 0; corner < footprint->count; corner++) {
        if (footprint->weights[corner] == 0)
            continue;
        read_texel(step, lane, image, footprint->addresses[corner], channels);
        for (unsigned i = 0; i < MAX_CHANNELS; i++)
            sums[i] += footprint->weights[corner] * float_of_bits(channels[i]);
    }
    for (unsigned i = 0; footprint->count > 1 && i < MAX_CHANNELS; i++)
        channels[i] = bits_of_float((float)sums[i]);
}

// One channel of four texels, anticlockwise from the lower left.
static void gather(const Step *step, unsigned lane, const Image *image, const Footprint *footprint,
                   uint32_t *channels) {
    static const unsigned corners[] = {2, 3, 1, 0};
    for (unsigned i = 0; i < COUNT_OF(corners); i++) {
        uint32_t texel[MAX_CHANNELS];
        read_texel(step, lane, image, footprint->addresses[corners[i]], texel);
        channels[i] = texel[step->operation->image.gathered];
    }
}

typedef enum { FETCH_SAMPLE, FETCH_WITH_GRADIENTS, FETCH_BY_INDEX, FETCH_GATHER } Fetch;

typedef struct {
    uint32_t handle, layer, coordinates[3];
    int32_t offsets[3]; // in texels
} Arguments;

// They are the layer and the coordinates, then the handle if no operand names it, then the level
// and the offsets. The second register begins at the handle, or with .SCR halfway along. TXD has
// its own order, and its offsets above its layer.
static Arguments read_arguments(const Step *step, Fetch kind, unsigned lane) {
    ImageForm form = step->operation->image;
    bool has_handle = source(step, HANDLE)->kind == TERM_NONE;
    bool has_gradients = kind == FETCH_WITH_GRADIENTS;
    unsigned placed = (unsigned)form.axes + form.layered;
    unsigned count = placed + has_handle + has(step, MOD_LL) +
                     (has(step, MOD_AOFFI) && !(has_gradients && form.layered));
    unsigned in_first = has_gradients ? count : has(step, MOD_SCR) ? (count + 1) / 2 : placed;
    uint32_t words[MAX_ARGUMENTS] = {0};
    for (unsigned i = 0; i < count; i++)
        words[i] = i < in_first
                       ? register_row(step, source(step, FIRST_ARGUMENTS)->reg, i)[lane]
                       : register_row(step, source(step, MORE_ARGUMENTS)->reg, i - in_first)[lane];
    const uint32_t *coordinates = words + (has_gradients ? has_handle : form.layered);
    Arguments arguments = {
        has_handle ? words[has_gradients ? 0 : placed] : shared_word(step, source(step, HANDLE), 0),
        form.layered ? (has_gradients ? coordinates[form.axes] : words[0]) & 0xffff : 0,
        {coordinates[0], form.axes > 1 ? coordinates[1] : 0, form.axes > 2 ? coordinates[2] : 0},
        {0}};
    uint32_t offsets = words[count - 1] >> (has_gradients ? 16 : 0);
    for (unsigned axis = 0; has(step, MOD_AOFFI) && axis < form.axes; axis++)
        arguments.offsets[axis] =
            (int32_t)(kind == FETCH_GATHER ? sign_extend(offsets >> 8 * axis, 6)
                                           : sign_extend(offsets >> 4 * axis, 4));
    return arguments;
}

static Footprint footprint_of(const Step *step, Fetch kind, const Image *image,
                              Arguments arguments) {
    ImageForm form = step->operation->image;
    const uint32_t *words = arguments.coordinates;
    int64_t index[3];
    for (unsigned axis = 0; axis < 3; axis++)
        index[axis] = (int64_t)(int32_t)words[axis] + arguments.offsets[axis];
    if (kind == FETCH_BY_INDEX)
        return (Footprint){
            1,
            {texel_address(image, index[0], index[1], form.layered ? arguments.layer : index[2])},
            {1}};
    float place[] = {float_of_bits(words[0]), float_of_bits(words[1]), float_of_bits(words[2])};
    bool blends = image->filters || kind == FETCH_GATHER;
    if (form.cube)
        return cube_footprint(image, place, arguments.layer, blends);
    return image_footprint(image, place, arguments.offsets, form.axes, arguments.layer, blends);
}

// The first two channels that are wanted go to one result, and the rest to the other.
static void write_channels(const Step *step, unsigned lane, const uint32_t *channels) {
    unsigned written = 0;
    FOR_EACH_BIT(channel, step->operation->image.channels) {
        const Term *pair = written < 2 ? &step->operation->result : source(step, LATER_RESULTS);
        bool is_second = written++ % 2;
        if (pair->reg == ZERO_REGISTER)
            continue;
        Row *rows = step->warp->registers + pair->reg;
        if (!has(step, MOD_F16)) {
            rows[is_second][lane] = channels[channel];
            continue;
        }
        uint32_t half = narrow_to_half(float_of_bits(channels[channel]), false, ROUND_NEAREST);
        rows[0][lane] = is_second ? rows[0][lane] | half << 16 : half;
    }
}

// No image has more than one level, so the level of detail and the gradients choose nothing.
static void fetch(const Step *step, Fetch kind) {
    Touched touched = {0};
    FOR_EACH_BIT(index, step->lanes) {
        unsigned lane = (unsigned)index;
        Arguments arguments = read_arguments(step, kind, lane);
        const Image *image = find_image(step, lane, arguments.handle, A_TEXTURE);
        if (!image)
            return;
        Footprint footprint = footprint_of(step, kind, image, arguments);
        // The compiler adds .CL for tex.level, and nothing says what that makes of such an index.
        if (has(step, MOD_CL) && !footprint.addresses[0])
            machine_fault(step->machine, FAULT_ILLEGAL_INSTRUCTION, lane,
                          "tex.level with an index outside the texture is not supported");
        uint32_t channels[MAX_CHANNELS] = {0};
        (kind == FETCH_GATHER ? gather : blend)(step, lane, image, &footprint, channels);
        for (unsigned corner = 0; corner < footprint.count; corner++)
            touch(step, &touched, lane, footprint.addresses[corner]);
        write_channels(step, lane, channels);
    }
    write_predicate(step, 0, 0); // it says that a texel is not resident
    report_touched(step, &touched);
}

void run_texture(Step *step) {
    fetch(step, FETCH_SAMPLE);
}

void run_texture_gradient(Step *step) {
    fetch(step, FETCH_WITH_GRADIENTS);
}

void run_texture_load(Step *step) {
    fetch(step, FETCH_BY_INDEX);
}

void run_texture_gather(Step *step) {
    fetch(step, FETCH_GATHER);
}

// The arguments are the handle, unless an operand names it, and the level.
void run_texture_query(Step *step) {
    FOR_EACH_BIT(index, step->lanes) {
        unsigned lane = (unsigned)index;
        uint32_t handle = source(step, HANDLE)->kind == TERM_NONE
                              ? register_row(step, source(step, FIRST_ARGUMENTS)->reg, 0)[lane]
                              : shared_word(step, source(step, HANDLE), 0);
        const Image *image = find_image(step, lane, handle, ANY_IMAGE);
        if (!image)
            return;
        write_channels(step, lane, (uint32_t[]){image->size[0], image->size[1], image->size[2], 1});
    }
}
