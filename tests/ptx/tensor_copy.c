// Bulk copies of tensors, with random tensor maps, and the instructions that edit a map.
#include "tests/ptx/trial.h"

enum { PIECE = 16, LINE = 128, MOST_ROWS = 160, OUT_OF_BOUNDS_NAN = 0x7ff7 };

// In the driver API's order. A kernel alone can ask for the last swizzle.
enum {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F64,
    BF16,
    F32_FTZ,
    TF32,
    TF32_FTZ,
    B4,
    B4_PADDED,
    B6_PADDED,
    TYPES
};
enum { PLAIN, SPAN_32, SPAN_64, SPAN_128, ATOM_32, ATOM_64 = 6, SPAN_96 };

static const char *const type_names[TYPES] = {"u8",   "u16", "u32", "s32",  "u64", "s64",
                                              "f16",  "f32", "f64", "bf16", "f32", "tf32",
                                              "tf32", "u4",  "u4",  NULL};

// From the manual's tables: the pattern has so many lines, and moves so many pieces together.
static const struct {
    unsigned span, lines, pieces;
} swizzles[] = {[PLAIN] = {0, 1, 1},      [SPAN_32] = {32, 2, 1},  [SPAN_64] = {64, 4, 1},
                [SPAN_128] = {128, 8, 1}, [ATOM_32] = {128, 4, 2}, [ATOM_64] = {128, 2, 4},
                [SPAN_96] = {96, 2, 1}};

// The coordinates of the rows that a copy takes, in the order that shared memory has them.
typedef struct {
    int at[MOST_ROWS][MOST_RANK];
    unsigned count;
} Rows;

static unsigned bits_of(const Map *map) {
    return map->type == B6_PADDED ? 6 : type_named(type_names[map->type]).scalar->bits;
}

static bool is_padded(const Map *map) {
    return map->type >= B4_PADDED;
}

static bool stores(const Trial *t) {
    return names(t, "bulk_group");
}

static bool has_datacentre_modes(const Trial *t) {
    return t->arch / 10 == 10;
}

static unsigned choose_type(Trial *t) {
    static const uint8_t sums[] = {U32, S32, U64, F32, F16, BF16};
    static const uint8_t ordered[] = {U32, S32, U64, S64, F16, BF16};
    if (names(t, "reduce"))
        return names(t, "add")                      ? sums[pick(t, COUNT_OF(sums))]
               : names(t, "min") || names(t, "max") ? ordered[pick(t, COUNT_OF(ordered))]
               : names(t, "inc") || names(t, "dec") ? U32
                                                    : U32 + pick(t, 4);
    if (!has_datacentre_modes(t) || pick(t, 3))
        return pick(t, B4);
    unsigned narrow = B4 + pick(t, 3);
    return narrow == B4_PADDED && stores(t) ? B6_PADDED : narrow;
}

static unsigned choose_swizzle(Trial *t, const Map *map) {
    for (;;) {
        unsigned swizzle = pick(t, has_datacentre_modes(t) ? ATOM_64 + 1 : SPAN_128 + 1);
        bool suits_wide = swizzle >= SPAN_64 && swizzle <= ATOM_32;
        bool suits_padding = swizzle == PLAIN || swizzle == SPAN_128 || swizzle == ATOM_32;
        if (swizzles[swizzle].lines && (map->kind < WIDE || suits_wide) &&
            (!is_padded(map) || suits_padding))
            return swizzle;
    }
}

// The manual does not say where a row that is shorter than its swizzle's span goes, so none is.
static void choose_shape(Trial *t, Map *map) {
    static const int longest[] = {0, 0, 40, 10, 5, 3};
    unsigned bits = bits_of(map);
    unsigned span = swizzles[map->swizzle].span;
    map->box[0] = is_padded(map) ? LINE : (span ? span : PIECE * (1 + pick(t, 4))) * 8 / bits;
    map->sizes[0] =
        is_padded(map) ? LINE * (1 + pick(t, 2)) : 2 * (map->box[0] / 2 + pick(t, map->box[0] / 2));
    map->steps[0] = 1;
    map->offset = 32 * pick(t, 64);
    uint64_t bytes = map->sizes[0] * bits / 8;
    for (unsigned axis = 1; axis < map->rank; axis++) {
        map->pitches[axis] = round_up(bytes, 32) + 32 * pick(t, 2);
        map->sizes[axis] = (uint64_t)between(t, 2, longest[map->rank]);
        map->box[axis] = (uint32_t)between(t, 1, longest[map->rank]);
        map->steps[axis] = pick(t, 3) ? 1 : (uint32_t)between(t, 2, 3);
        bytes = map->pitches[axis] * map->sizes[axis];
    }
}

// The bounding box of a store stays inside the tensor.
static void choose_window(Trial *t, Map *map) {
    map->pixels = map->kind == WIDE_128 ? 128 : (uint32_t)between(t, 1, 48);
    map->steps[map->rank - 1] = 1;
    for (unsigned axis = 1; axis < (map->kind == IM2COL ? map->rank - 1 : 2); axis++) {
        map->lower[axis] = stores(t) ? between(t, 0, 1) : between(t, -2, 0);
        map->upper[axis] = between(t, map->lower[axis] > 0 ? 0 : -1, stores(t) ? 0 : 1);
    }
}

static Map choose_map(Trial *t, unsigned rank) {
    Map map = {.kind = mentions(t, "im2col::w::128") ? WIDE_128
                       : mentions(t, "im2col::w")    ? WIDE
                       : mentions(t, "im2col")       ? IM2COL
                                                     : TILED,
               .type = choose_type(t),
               .rank = rank};
    map.swizzle = choose_swizzle(t, &map);
    map.fills_with_nan = map.type >= F16 && map.type < B4 && pick(t, 2);
    choose_shape(t, &map);
    if (map.kind != TILED)
        choose_window(t, &map);
    if (mentions(t, "tile::"))
        map.box[1] = map.steps[1] = 1;
    return map;
}

static int choose_coordinate(Trial *t, const Map *map, unsigned axis) {
    int size = (int)map->sizes[axis];
    int least = stores(t) || pick(t, 3) ? 0 : -1;
    if (!axis)
        return is_padded(map) ? LINE * between(t, least, size / LINE - 1)
                              : between(t, least, 1) * LINE / (int)bits_of(map);
    if (map->kind == TILED || axis == map->rank - 1 || (map->kind >= WIDE && axis > 1))
        return between(t, map->kind == TILED ? least : 0, size / 2);
    return between(t, map->lower[axis] - (map->kind >= WIDE), size + map->upper[axis] - 1);
}

static void list_tile(const Map *map, const int *start, Rows *rows) {
    int at[MOST_RANK];
    memcpy(at, start, sizeof at);
    for (unsigned axis = 0; axis < map->rank;) {
        memcpy(rows->at[rows->count++], at, sizeof at);
        for (axis = 1; axis < map->rank; axis++) {
            at[axis] += (int)map->steps[axis];
            if (at[axis] < start[axis] + (int)map->box[axis])
                break;
            at[axis] = start[axis];
        }
    }
}

// The filter's base walks through the bounding box, and then on to the next image.
static void list_pixels(const Map *map, const int *start, const int *offsets, Rows *rows) {
    unsigned walked = map->kind == IM2COL ? map->rank - 2 : 1;
    int at[MOST_RANK];
    memcpy(at, start, sizeof at);
    for (; rows->count < map->pixels; rows->count++) {
        for (unsigned axis = 0; axis < map->rank; axis++)
            rows->at[rows->count][axis] = at[axis] + offsets[axis];
        unsigned axis = 1;
        for (; axis <= walked; axis++) {
            at[axis] += (int)map->steps[axis];
            if (at[axis] < (int)map->sizes[axis] + map->upper[axis])
                break;
            at[axis] = map->lower[axis];
        }
        at[map->rank - 1] += axis > walked;
    }
}

// Only a halo that stays inside the bounding box is tried.
static unsigned add_halo(Trial *t, const Map *map, int offset, Rows *rows) {
    unsigned halo = 0;
    for (unsigned most = map->kind == WIDE ? pick(t, 4) : 0; halo < most; halo++) {
        int *next = memcpy(rows->at[rows->count], rows->at[rows->count - 1], sizeof *rows->at);
        next[1] += (int)map->steps[1];
        if (next[1] >= (int)map->sizes[1] + map->upper[1] + offset)
            break;
        rows->count++;
    }
    return halo;
}

static void choose_rows(Trial *t, const Map *map, Rows *rows) {
    int start[MOST_RANK] = {0};
    int offsets[MOST_RANK] = {0};
    for (unsigned axis = 0; axis < map->rank; axis++)
        start[axis] = choose_coordinate(t, map, axis);
    for (unsigned axis = 1; !stores(t) && axis < (map->kind == IM2COL ? map->rank - 1 : 2); axis++)
        t->arguments[PIXEL_OFFSETS + axis - (map->kind == IM2COL)] =
            (uint64_t)(offsets[axis] = between(t, 0, map->rank == MOST_RANK ? 1 : 2));
    rows->count = 0;
    if (mentions(t, "tile::")) {
        // The rows differ, and the last may be outside the tensor.
        for (int i = 0, row = 0; i < 4; i++, row += between(t, 1, (int)map->sizes[1] / 2)) {
            rows->at[i ^ 1][0] = start[0];
            rows->at[i ^ 1][1] = start[1 + (i ^ 1)] = row;
        }
        rows->count = 4;
    } else if (map->kind == TILED) {
        list_tile(map, start, rows);
    } else {
        list_pixels(map, start, offsets, rows);
    }
    if (map->kind >= WIDE)
        t->arguments[PIXEL_OFFSETS] = add_halo(t, map, offsets[1], rows);
    for (unsigned i = 0; i < MOST_RANK; i++)
        t->arguments[COORDINATES + i] = (uint32_t)start[i];
}

// In bits; or -1 outside the tensor.
static int64_t place_in_global(const Map *map, const int *row, unsigned index) {
    int64_t place = 8 * (int64_t)map->offset;
    for (unsigned axis = 0; axis < map->rank; axis++) {
        int64_t coordinate = row[axis] + (axis ? 0 : (int64_t)index);
        if (coordinate < 0 || coordinate >= (int64_t)map->sizes[axis])
            return -1;
        place += coordinate * (axis ? 8 * (int64_t)map->pitches[axis] : bits_of(map));
    }
    return place;
}

// In bits. A load pads each 16 narrow elements to 16 bytes, and a store takes a byte for each.
static size_t place_in_shared(const Trial *t, const Map *map, uint32_t start, size_t index) {
    size_t bits = bits_of(map);
    size_t place = 8 * (size_t)start + (!is_padded(map) ? index * bits
                                        : stores(t)     ? index * 8
                                                        : index / 16 * 128 + index % 16 * bits);
    size_t line = place / 8 / LINE % swizzles[map->swizzle].lines;
    return place ^ line * swizzles[map->swizzle].pieces * PIECE * 8;
}

// How TF32 is rounded is not the matter here.
static void make_exact(const Map *map, uint8_t *bytes, size_t size) {
    for (size_t at = 0;
         (map->type == TF32 || map->type == TF32_FTZ || map->type == F32_FTZ) && at < 8 * size;
         at += 32)
        set_bits(bytes, at, 32, (bits_at(bytes, at, 32) & 0xbfffe000) | 0x01000000);
}

static void load_with(Trial *t, const Map *map) {
    Rows rows;
    choose_rows(t, map, &rows);
    unsigned bits = bits_of(map);
    uint32_t start = LINE * (1 + pick(t, 64));
    uint32_t receivers = aim_load(t, start, rows.count * map->box[0] * bits / 8);
    make_exact(map, t->state.global, GLOBAL_BYTES);
    begin(t);
    uint64_t fill = map->fills_with_nan ? OUT_OF_BOUNDS_NAN * UINT64_C(0x0001000100010001) : 0;
    for (size_t i = 0; !names(t, "prefetch") && i < (size_t)rows.count * map->box[0]; i++) {
        int64_t from = place_in_global(map, rows.at[i / map->box[0]], i % map->box[0]);
        size_t to = place_in_shared(t, map, start, i);
        FOR_EACH_BIT(rank, receivers) {
            uint8_t *shared = t->state.blocks[rank].shared;
            set_bits(shared, to, bits,
                     from < 0 ? fill : bits_at(t->state.global, (size_t)from, bits));
            if (is_padded(map) && i % 16 == 0)
                leave_undefined(t, shared + to / 8 + 2 * bits, PIECE - 2 * bits);
        }
    }
}

static unsigned rank_of(const Trial *t) {
    return (unsigned)number_after(t->form, ".tensor.");
}

static void load(Trial *t) {
    t->map = choose_map(t, rank_of(t));
    load_with(t, &t->map);
}

static void store(Trial *t) {
    const Map *map = &t->map;
    t->map = choose_map(t, rank_of(t));
    Rows rows;
    choose_rows(t, map, &rows);
    unsigned bits = bits_of(map);
    uint32_t start = LINE * (1 + pick(t, 64));
    t->arguments[FROM] = start;
    uint8_t *shared = issuer_of(t)->shared;
    size_t count = (size_t)rows.count * map->box[0];
    const Scalar *reduced = names(t, "reduce") ? type_named(type_names[map->type]).scalar : NULL;
    make_exact(map, shared, SHARED_BYTES);
    for (size_t i = 0; reduced && i < count; i++) {
        int64_t to = place_in_global(map, rows.at[i / map->box[0]], i % map->box[0]);
        fill_with_numbers(t, reduced, shared + place_in_shared(t, map, start, i) / 8, bits / 8);
        if (to >= 0)
            fill_with_numbers(t, reduced, t->state.global + to / 8, bits / 8);
    }
    begin(t);
    for (size_t i = 0; i < count; i++) {
        int64_t to = place_in_global(map, rows.at[i / map->box[0]], i % map->box[0]);
        uint64_t given = bits_at(shared, place_in_shared(t, map, start, i), bits);
        if (to >= 0 && reduced)
            given = updated_by(t->form, reduced, bits_at(t->state.global, (size_t)to, bits), given);
        if (to >= 0)
            set_bits(t->state.global, (size_t)to, bits, given);
    }
}

// The map that the kernel is to make, if the form names one of its fields with a constant.
static Map edited_map(Trial *t, unsigned value) {
    static const uint8_t types[] = {U8,      U16, U32,  S32,  U64,      S64, F16,       F32,
                                    F32_FTZ, F64, BF16, TF32, TF32_FTZ, B4,  B4_PADDED, B6_PADDED};
    Map map = {.kind = TILED, .type = F16, .rank = MOST_RANK};
    if (names(t, "elemtype"))
        map.type = types[value];
    if (names(t, "swizzle_mode"))
        map.swizzle = value == 4 ? SPAN_96 : value;
    if (names(t, "swizzle_atomicity"))
        map.swizzle = SPAN_128 + value;
    map.fills_with_nan = names(t, "fill_mode") && value;
    choose_shape(t, &map);
    return map;
}

// The host encodes a map that differs from the wanted one in the field that the form replaces.
static void replace(Trial *t) {
    unsigned value = (unsigned)strtoul(strchr(strstr(t->form->text, ".b1024."), ',') + 1, NULL, 10);
    Map wanted = edited_map(t, value);
    Map *given = &t->map;
    while (names(t, "elemtype") && wanted.box[0] % PIECE)
        wanted.box[0] *= 2;
    *given = wanted;
    if (names(t, "rank"))
        t->arguments[NEW_WORD] = (wanted.rank = rank_of(t)) - 1;
    if (names(t, "global_address"))
        t->arguments[NEW_ADDRESS] = wanted.offset += 64;
    if (names(t, "global_stride"))
        t->arguments[NEW_PAIR] = wanted.pitches[value + 1] += 32;
    if (names(t, "global_dim"))
        t->arguments[NEW_WORD] = wanted.sizes[value] /= 2;
    if (names(t, "box_dim"))
        t->arguments[NEW_WORD] = wanted.box[value] =
            value ? wanted.box[value] % 3 + 1 : 2 * wanted.box[0];
    if (names(t, "element_stride"))
        t->arguments[NEW_WORD] = wanted.steps[value] = value ? wanted.steps[value] % 3 + 1 : 1;
    if (names(t, "elemtype"))
        given->type = wanted.type == U8 ? U16 : U8;
    if (names(t, "swizzle_mode"))
        given->swizzle = value ? PLAIN : SPAN_128;
    if (names(t, "swizzle_atomicity"))
        given->swizzle = value ? SPAN_128 : ATOM_64;
    given->fills_with_nan ^= names(t, "fill_mode");
    load_with(t, &wanted);
    leave_undefined(t, issuer_of(t)->shared, LINE);
}

#define ALONE(text, function)                                                                      \
    { "@90 " text, .script = function, .threads = 1 }
#define IN_CLUSTER(text)                                                                           \
    { "@90 " text, .script = load, .threads = 1, .needs_cluster = true }
#define AT_1 "[map, {%x0}]"
#define AT_2 "[map, {%x0, %x1}]"
#define AT_3 "[map, {%x0, %x1, %x2}]"
#define AT_4 "[map, {%x0, %x1, %x2, %x3}]"
#define AT_5 "[map, {%x0, %x1, %x2, %x3, %x4}]"
#define OFFSETS_1 ", {%offset0}"
#define OFFSETS_2 ", {%offset0, %offset1}"
#define OFFSETS_3 ", {%offset0, %offset1, %offset2}"
#define GROUPS "<|.cta_group::1@100-103|.cta_group::2@100-103>"
#define OPERANDS_OF(at, more) " [%to], " at ", [%barrier]" more
#define WITH_OR_WITHOUT_HINT(operands) "<" operands "|" HINT operands ", %policy>"
#define LOAD(rank, space, mode, operands)                                                          \
    IN_CLUSTER("cp.async.bulk.tensor." rank ".shared::" space                                      \
               ".global" COMPLETES mode GROUPS WITH_OR_WITHOUT_HINT(operands))
#define PREFETCH(rank, mode, operands)                                                             \
    ALONE("cp.async.bulk.prefetch.tensor." rank                                                    \
          ".L2.global" mode WITH_OR_WITHOUT_HINT(" " operands),                                    \
          load)
// `remote` leaves out the targets on which the mode can only load into its own block.
#define LOADS(rank, mode, at, more, remote)                                                        \
    LOAD(rank, "<cta|cluster" remote ">", mode, OPERANDS_OF(at, more)),                            \
        LOAD(rank, "cluster", mode ".multicast::cluster" remote, OPERANDS_OF(at, more ", %mask")), \
        PREFETCH(rank, mode remote, at more)
#define WRITE(opcode, at)                                                                          \
    ALONE(opcode ".bulk_group" WITH_OR_WITHOUT_HINT(" " at ", [%from]") AWAIT_GROUP, store)
#define STORES(rank, mode, at)                                                                     \
    WRITE("cp.async.bulk.tensor." rank ".global.shared::cta" mode, at),                            \
        WRITE("cp.reduce.async.bulk.tensor." rank                                                  \
              ".global.shared::cta.<add|min|max|inc|dec|and|or|xor>" mode,                         \
              at)
#define TILES(rank, at) LOADS(rank, "<|.tile>", at, "", ""), STORES(rank, ".tile", at)
#define PIXELS(rank, at, offsets)                                                                  \
    LOADS(rank, ".im2col", at, offsets, ""), STORES(rank, ".im2col_no_offs", at),                  \
        LOADS(rank, ".im2col::<w@100|w::128@100-103>", at, OFFSETS_2, "@100-103")

// A form edits the map where it is, or a copy at the start of shared memory, and then loads a box.
#define LOAD_EDITED(rank, at)                                                                      \
    "fence.proxy.tensormap::generic.acquire.gpu [map], 128; cp.async.bulk.tensor." rank            \
    ".shared::cta.global" COMPLETES                                                                \
    OPERANDS_OF(at, "")
#define IN_COPY(edit, scope)                                                                       \
    "@90 mad.wide.u32 x0, thread, 4, map; ld.global.u32 t0, [x0]; mad.lo.u32 t1, thread, 4, sm; "  \
    "st.shared.u32 [t1], t0; bar.warp.sync -1; setp.ne.u32 q1, thread, 0; @q1 bra edited; " edit   \
    "; edited: bar.warp.sync -1; tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic."   \
    "release." scope ".sync.aligned [map], [sm], 128; @q1 bra issued; "
#define REPLACE_AND_LOAD(field, type, operands, rank, at)                                          \
    {"@90 tensormap.replace.tile." field "<|.global>.b1024." type " [map], " operands              \
     "; fence.proxy.tensormap::generic.release.gpu; " LOAD_EDITED(rank, at),                       \
     .script = replace, .threads = 1},                                                             \
    {                                                                                              \
        IN_COPY("!tensormap.replace.tile." field ".shared::cta.b1024." type " [sm], " operands,    \
                "gpu")                                                                             \
        LOAD_EDITED(rank, at), .script = replace, .threads = WARP                                  \
    }
#define REPLACE(field, type, operands) REPLACE_AND_LOAD(field, type, operands, "5d", AT_5)

const Row tensor_copy_rows[] = {
    TILES("1d", AT_1),
    TILES("2d", AT_2),
    TILES("3d", AT_3),
    TILES("4d", AT_4),
    TILES("5d", AT_5),
    PIXELS("3d", AT_3, OFFSETS_1),
    PIXELS("4d", AT_4, OFFSETS_2),
    PIXELS("5d", AT_5, OFFSETS_3),
    LOADS("2d", ".tile::gather4@100", AT_5, "", "@100-103"),
    WRITE("@100-103 cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4", AT_5),
    REPLACE("global_address", "b64", "%new_address"),
    REPLACE("global_stride", "b64", "<0|1|2|3>, %new_pair"),
    REPLACE("<box_dim|global_dim|element_stride>", "b32", "<0|1|2|3|4>, %new_word"),
    REPLACE("elemtype", "b32", "<0|1|2|3|4|5|6|7|8|9|10|11|12|13@100-103|14@100-103|15@100-103>"),
    REPLACE("swizzle_mode", "b32", "<0|1|2|3|4@103-103>"),
    REPLACE("swizzle_atomicity@100-103", "b32", "<0|1|3>"),
    REPLACE("fill_mode", "b32", "<0|1>"),
    REPLACE("interleave_layout", "b32", "0"),
    REPLACE_AND_LOAD("rank", "b32", "%new_word", "3d", AT_3),
    {IN_COPY("cvt.u64.u32 x0, sm; cvta.shared.u64 x0, x0; "
             "!tensormap.replace.tile.box_dim.b1024.b32 [x0], 1, %new_word",
             "<cta|cluster|gpu|sys>") LOAD_EDITED("5d", AT_5),
     .script = replace, .threads = WARP},
    {0}};
