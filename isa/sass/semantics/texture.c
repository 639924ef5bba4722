// Textures and surfaces.
#include "isa/sass/semantics/texture.h"

#include "isa/sass/semantics/access.h"
#include "isa/sass/semantics/formats.h"
#include "sim/base/bytes.h"

// What bind_image_operands leaves in the sources.
enum { FIRST_ARGUMENTS, MORE_ARGUMENTS, HANDLE, LATER_RESULTS, STORED = MORE_ARGUMENTS };
enum { MAX_ARGUMENTS = 8 };

static bool take_geometry(ImageForm *form, const char *name) {
    static const struct {
        const char *name;
        uint8_t axes;
        bool layered, cube;
    } geometries[] = {{"1D", 1, false, false},      {"2D", 2, false, false},
                      {"3D", 3, false, false},      {"CUBE", 3, false, true},
                      {"ARRAY_1D", 1, true, false}, {"ARRAY_2D", 2, true, false},
                      {"ARRAY_CUBE", 3, true, true}};
    for (size_t i = 0; i < COUNT_OF(geometries); i++) {
        if (strcmp(name, geometries[i].name) == 0) {
            *form =
                (ImageForm){geometries[i].axes, geometries[i].layered, geometries[i].cube, 0xf, 0};
            return true;
        }
    }
    return false;
}

// The handle is in a register, or in the word of a constant bank that two immediates name.
static const Term *take_handle(Operation *operation, const Term *term, const Term *end) {
    Term *handle = &operation->sources[HANDLE];
    if (end - term >= 2 && term->kind == TERM_IMMEDIATE && term->value < CONSTANT_BANKS) {
        *handle = (Term){.kind = TERM_CONSTANT,
                         .uniform = ZERO_REGISTER,
                         .bank = (uint8_t)term->value,
                         .value = 4 * term[1].value};
        return term + 2;
    }
    if (term < end && (term->kind == TERM_UNIFORM || term->kind == TERM_REGISTER))
        *handle = *term++;
    return term + (term < end && term->kind == TERM_IMMEDIATE && !term->value);
}

static bool bind_surface(Operation *operation, const Term *term, const Term *end) {
    if (operation->run == run_surface_load && term < end)
        operation->result = *term++;
    if (term == end || term->kind != TERM_ADDRESS)
        return false;
    operation->sources[FIRST_ARGUMENTS] = *term++;
    if (operation->run == run_surface_store && term < end)
        operation->sources[STORED] = *term++;
    bool layered = has_modifier(operation, MOD_1D_ARRAY) || has_modifier(operation, MOD_2D_ARRAY);
    bool flat = has_modifier(operation, MOD_2D) || has_modifier(operation, MOD_2D_ARRAY);
    operation->image = (ImageForm){.axes = has_modifier(operation, MOD_3D) ? 3
                                           : flat                          ? 2
                                                                           : 1,
                                   .layered = layered};
    return take_handle(operation, term, end) == end;
}

// "TEX third_and_fourth, first_and_second, arguments[, more][, handle], geometry[, channels]"
static bool bind_texture(Operation *operation, const Term *term, const Term *end) {
    Term *registers[] = {&operation->sources[LATER_RESULTS], &operation->result,
                         &operation->sources[FIRST_ARGUMENTS], &operation->sources[MORE_ARGUMENTS]};
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        bool present = term < end && term->kind == TERM_REGISTER;
        *registers[i] = present ? *term++ : (Term){.kind = TERM_REGISTER, .reg = ZERO_REGISTER};
    }
    term = take_handle(operation, term, end);
    if (term == end || term->kind != TERM_NAME || !take_geometry(&operation->image, term++->name))
        return false;
    if (term < end && term->kind == TERM_IMMEDIATE)
        operation->image.channels = term++->value & 0xf;
    return term == end;
}

void bind_image_operands(Operation *operation, const Statement *statement) {
    bool is_surface = operation->run == run_surface_load || operation->run == run_surface_store;
    bool bound = (is_surface ? bind_surface : bind_texture)(operation, statement->terms,
                                                            statement->terms + statement->count);
    if (!bound)
        operation->problem = copy_string("its operands are not supported");
    // One .B says that the handle is among the arguments, and any other means blue.
    const char *b = strstr(statement->opcode, ".B");
    if (b && operation->sources[HANDLE].kind == TERM_NONE)
        b = strstr(b + 1, ".B");
    operation->image.gathered = has_modifier(operation, MOD_G)   ? 1
                                : has_modifier(operation, MOD_A) ? 3
                                : b                              ? 2
                                                                 : 0;
}

static const Image *find_image(const Step *step, unsigned lane, uint32_t handle, bool is_surface) {
    Machine *machine = step->machine;
    const Image *image =
        handle - 1 < as_sass(machine)->image_count ? &as_sass(machine)->images[handle - 1] : NULL;
    if (image && image->address && image->is_surface == is_surface)
        return image;
    machine_fault(machine, FAULT_ILLEGAL_ADDRESS, lane, "0x%x is not a %s object", handle,
                  is_surface ? "surface" : "texture");
    return NULL;
}

static uint8_t *reach_texel(const Step *step, unsigned lane, uint64_t address, unsigned size) {
    uint8_t *bytes = machine_reach(step->machine, step->warp, lane, SPACE_GLOBAL, address, size);
    if (!bytes)
        refuse_access(step->machine, lane, SPACE_GLOBAL, address, size, !(address & (size - 1)));
    return bytes;
}

// What the lanes touched, as far as timing goes: the first texel of each.
typedef struct {
    LaneAddresses addresses;
    uint32_t lanes;
} Touched;

static void touch(const Step *step, Touched *touched, unsigned lane, uint64_t address) {
    if (!address || in_mask(touched->lanes, lane))
        return;
    touched->lanes |= lane_bits[lane];
    touched->addresses.low[lane] = (uint32_t)address & (0U - step->operation->access_bytes);
    touched->addresses.high[lane] = (uint32_t)(address >> 32);
}

static void report_touched(const Step *step, Touched *touched) {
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
} Arguments;

// They are the layer and the coordinates, then the handle if no operand names it, then the level.
// The second register begins at the handle, or with .SCR halfway along. TXD has its own order.
static Arguments read_arguments(const Step *step, Fetch kind, unsigned lane) {
    ImageForm form = step->operation->image;
    bool has_handle = source(step, HANDLE)->kind == TERM_NONE;
    bool has_gradients = kind == FETCH_WITH_GRADIENTS;
    unsigned placed = (unsigned)form.axes + form.layered;
    unsigned count = placed + has_handle + has(step, MOD_LL);
    unsigned in_first = has_gradients ? count : has(step, MOD_SCR) ? (count + 1) / 2 : placed;
    uint32_t words[MAX_ARGUMENTS] = {0};
    for (unsigned i = 0; i < count; i++)
        words[i] = i < in_first
                       ? register_row(step, source(step, FIRST_ARGUMENTS)->reg, i)[lane]
                       : register_row(step, source(step, MORE_ARGUMENTS)->reg, i - in_first)[lane];
    const uint32_t *coordinates = words + (has_gradients ? has_handle : form.layered);
    return (Arguments){
        has_handle ? words[has_gradients ? 0 : placed] : shared_word(step, source(step, HANDLE), 0),
        form.layered ? (has_gradients ? coordinates[form.axes] : words[0]) & 0xffff : 0,
        {coordinates[0], form.axes > 1 ? coordinates[1] : 0, form.axes > 2 ? coordinates[2] : 0}};
}

static Footprint footprint_of(const Step *step, Fetch kind, const Image *image,
                              Arguments arguments) {
    ImageForm form = step->operation->image;
    const uint32_t *words = arguments.coordinates;
    if (kind == FETCH_BY_INDEX)
        return (Footprint){1,
                           {texel_address(image, (int32_t)words[0], (int32_t)words[1],
                                          form.layered ? arguments.layer : words[2])},
                           {1}};
    float place[] = {float_of_bits(words[0]), float_of_bits(words[1]), float_of_bits(words[2])};
    if (form.cube)
        return cube_footprint(image, place, arguments.layer);
    return image_footprint(image, place, form.axes, arguments.layer,
                           image->filters || kind == FETCH_GATHER);
}

// No image has more than one level, so the level of detail and the gradients choose nothing.
static void fetch(const Step *step, Fetch kind) {
    Touched touched = {0};
    FOR_EACH_BIT(index, step->lanes) {
        unsigned lane = (unsigned)index;
        Arguments arguments = read_arguments(step, kind, lane);
        const Image *image = find_image(step, lane, arguments.handle, false);
        if (!image)
            return;
        Footprint footprint = footprint_of(step, kind, image, arguments);
        uint32_t channels[MAX_CHANNELS] = {0};
        (kind == FETCH_GATHER ? gather : blend)(step, lane, image, &footprint, channels);
        for (unsigned corner = 0; corner < footprint.count; corner++)
            touch(step, &touched, lane, footprint.addresses[corner]);
        unsigned written = 0;
        FOR_EACH_BIT(channel, step->operation->image.channels) {
            const Term *pair = written < 2 ? &step->operation->result : source(step, LATER_RESULTS);
            if (pair->reg != ZERO_REGISTER)
                step->warp->registers[pair->reg + written % 2][lane] = channels[channel];
            written++;
        }
    }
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

static int64_t clamped(int64_t value, int64_t highest) {
    return value < 0 ? 0 : value < highest ? value : highest;
}

// x is in bytes. Outside the surface an access traps, or with .IGN has no bytes, or is clamped.
static uint8_t *reach_surface(const Step *step, unsigned lane, Touched *touched) {
    const Term *named = source(step, HANDLE);
    uint32_t handle = named->kind == TERM_REGISTER ? register_row(step, named->reg, 0)[lane]
                                                   : shared_word(step, named, 0);
    const Image *image = find_image(step, lane, handle, true);
    if (!image)
        return NULL;
    ImageForm form = step->operation->image;
    int64_t place[3] = {0};
    for (unsigned i = 0; i < (unsigned)form.axes + form.layered; i++)
        place[i < form.axes ? i : 2] =
            (int32_t)register_row(step, source(step, FIRST_ARGUMENTS)->reg, i)[lane];
    unsigned size = step->operation->access_bytes;
    int64_t last = (int64_t)image->size[0] * texel_bytes(image) - size;
    int64_t inside[] = {clamped(place[0], last), clamped(place[1], image->size[1] - 1),
                        clamped(place[2], image->size[2] - 1)};
    bool outside = last < 0 || memcmp(place, inside, sizeof place) != 0;
    if (place[0] % size)
        machine_fault(step->machine, FAULT_MISALIGNED_ADDRESS, lane,
                      "misaligned %u-byte access to byte %d of a surface's row", size,
                      (int)place[0]);
    else if (outside && has(step, MOD_TRAP))
        machine_fault(step->machine, FAULT_ILLEGAL_ADDRESS, lane,
                      "(%d,%d,%d) is outside the surface", (int)place[0], (int)place[1],
                      (int)place[2]);
    if (step->machine->fault || last < 0 || (outside && has(step, MOD_IGN)))
        return NULL;
    if (place[0] > last) // it is clamped to the start of a texel
        inside[0] -= inside[0] % texel_bytes(image);
    uint64_t address = texel_address(image, 0, inside[1], inside[2]) + (uint64_t)inside[0];
    touch(step, touched, lane, address);
    return reach_texel(step, lane, address, size);
}

void run_surface_load(Step *step) {
    unsigned size = step->operation->access_bytes;
    Touched touched = {0};
    Row words[MAX_CHANNELS] = {{0}};
    FOR_EACH_BIT(lane, step->lanes) {
        const uint8_t *bytes = reach_surface(step, (unsigned)lane, &touched);
        for (unsigned word = 0; bytes && 4 * word < size; word++)
            words[word][lane] =
                (uint32_t)read_number(step->machine, bytes + 4 * word, size < 4 ? size : 4);
    }
    for (unsigned word = 0; 4 * word < size; word++)
        write_word(step, word, words[word]);
    report_touched(step, &touched);
}

void run_surface_store(Step *step) {
    unsigned size = step->operation->access_bytes;
    Touched touched = {0};
    step->machine->disturbed = true;
    FOR_EACH_BIT(lane, step->lanes) {
        uint8_t *bytes = reach_surface(step, (unsigned)lane, &touched);
        for (unsigned word = 0; bytes && 4 * word < size; word++)
            write_number(step->machine, true, bytes + 4 * word,
                         register_row(step, source(step, STORED)->reg, word)[lane],
                         size < 4 ? size : 4);
    }
    report_touched(step, &touched);
}
