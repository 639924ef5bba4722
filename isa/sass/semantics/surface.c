#include "isa/sass/semantics/atomic.h"
#include "isa/sass/semantics/texture.h"

static int64_t clamped(int64_t value, int64_t highest) {
    return value < 0 ? 0 : value < highest ? value : highest;
}

static const Image *surface_of(const Step *step, unsigned lane) {
    const Term *named = source(step, HANDLE);
    uint32_t handle = named->kind == TERM_REGISTER ? register_row(step, named->reg, 0)[lane]
                                                   : shared_word(step, named, 0);
    return find_image(step, lane, handle, A_SURFACE);
}

// x is in bytes with .BA, and otherwise in accesses. Outside the surface an access traps, or with
// .IGN has no bytes, or is clamped.
static uint8_t *reach_surface(const Step *step, unsigned lane, const Image *image, unsigned size,
                              Touched *touched) {
    if (!image)
        return NULL;
    ImageForm form = step->operation->image;
    int64_t place[3] = {0};
    for (unsigned i = 0; i < (unsigned)form.axes + form.layered; i++)
        place[i < form.axes ? i : 2] =
            (int32_t)register_row(step, source(step, FIRST_ARGUMENTS)->reg, i)[lane];
    place[0] *= has(step, MOD_BA) ? 1 : size;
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
        const Image *image = surface_of(step, (unsigned)lane);
        const uint8_t *bytes = reach_surface(step, (unsigned)lane, image, size, &touched);
        for (unsigned word = 0; bytes && 4 * word < size; word++)
            words[word][lane] =
                (uint32_t)read_number(step->machine, bytes + 4 * word, size < 4 ? size : 4);
    }
    for (unsigned word = 0; 4 * word < size; word++)
        write_word(step, word, words[word]);
    report_touched(step, &touched);
}

// A word becomes the nearest value that the channel can hold.
static uint32_t channel_of_word(const Image *image, uint32_t word) {
    unsigned bits = 8U * image->channel_bytes;
    if (bits == 32)
        return word;
    if (image->kind == CHANNEL_FLOAT)
        return narrow_to_half(float_of_bits(word), false, ROUND_NEAREST);
    if (image->kind == CHANNEL_UNSIGNED)
        return (uint32_t)min_u64(word, low_bits(bits));
    int64_t half_range = (int64_t)bit(bits - 1);
    return (uint32_t)(clamped((int32_t)word + half_range, 2 * half_range - 1) - half_range);
}

static void store_texel(const Step *step, unsigned lane, const Image *image, Touched *touched) {
    uint8_t *bytes = reach_surface(step, lane, image, texel_bytes(image), touched);
    unsigned given = has(step, MOD_R) ? 1 : has(step, MOD_RG) ? 2 : MAX_CHANNELS;
    for (unsigned i = 0; bytes && i < image->channels; i++) {
        uint32_t word = i < given ? register_row(step, source(step, STORED)->reg, i)[lane] : 0;
        write_number(step->machine, true, bytes + i * image->channel_bytes,
                     channel_of_word(image, word), image->channel_bytes);
    }
}

static void store_bytes(const Step *step, unsigned lane, const Image *image, Touched *touched) {
    unsigned size = step->operation->access_bytes;
    uint8_t *bytes = reach_surface(step, lane, image, size, touched);
    for (unsigned word = 0; bytes && 4 * word < size; word++)
        write_number(step->machine, true, bytes + 4 * word,
                     register_row(step, source(step, STORED)->reg, word)[lane],
                     size < 4 ? size : 4);
}

// .SD32 and .SD64 take their sign from the surface.
static void reduce(const Step *step, unsigned lane, const Image *image, Touched *touched) {
    unsigned size = step->operation->access_bytes;
    uint8_t *bytes = reach_surface(step, lane, image, size, touched);
    bool is_signed = has(step, MOD_SD32) || has(step, MOD_SD64)
                         ? image->kind == CHANNEL_SIGNED
                         : step->operation->types[0].kind == 'S';
    uint32_t words[] = {register_row(step, source(step, STORED)->reg, 0)[lane],
                        register_row(step, source(step, STORED)->reg, size / 8)[lane]};
    if (bytes)
        reduce_bytes(step, (NumberType){is_signed ? 'S' : 'U', (uint8_t)(8 * size)}, bytes,
                     (const uint8_t *)words, size);
}

static void write_each(const Step *step,
                       void (*write)(const Step *, unsigned lane, const Image *, Touched *)) {
    Touched touched = {0};
    step->machine->disturbed = true;
    FOR_EACH_BIT(lane, step->lanes) {
        const Image *image = surface_of(step, (unsigned)lane);
        if (image)
            write(step, (unsigned)lane, image, &touched);
    }
    report_touched(step, &touched);
}

void run_surface_store(Step *step) {
    write_each(step, has(step, MOD_P) ? store_texel : store_bytes);
}

void run_surface_reduction(Step *step) {
    write_each(step, reduce);
}
