// A routine may change R4 to R15, the predicates and the first uniform registers.
#include "isa/sass/routines.h"

#include "isa/instruction.h"
#include "sim/base/bytes.h"

#include <inttypes.h>
#include <string.h>

static unsigned lines_in(const Text *text) {
    unsigned lines = 0;
    for (size_t i = 0; i < text->count; i++)
        lines += text->items[i] == '\n';
    return lines;
}

static bool take(const char **name, const char *prefix) {
    bool found = starts_with(*name, prefix);
    *name += found ? strlen(prefix) : 0;
    return found;
}

// The name goes on "[pred_]GEOMETRY_v4_RESULT_f32[_offset]". R4 has the handle, R8 to R11 the layer
// and the coordinates, and the stack the offsets. No image has more than one level, so the
// gradients choose nothing. R4 returns whether the texels are resident, and R5 to R8 the channels.
static bool write_gradient_fetch(const char *name, Text *text) {
    take(&name, "pred_");
    const char *geometry = take(&name, "3d_v4_")      ? "3D"
                           : take(&name, "cube_v4_")  ? "CUBE"
                           : take(&name, "acube_v4_") ? "ARRAY_CUBE"
                                                      : NULL;
    bool gives_halves = take(&name, "f16");
    if (!geometry ||
        !(gives_halves || take(&name, "f32") || take(&name, "u32") || take(&name, "s32")) ||
        !take(&name, "_f32"))
        return false;
    bool has_offsets = take(&name, "_offset");
    if (has_offsets)
        text_add(text, "LDL.128 R12, [R1+0x10]\n"
                       "LOP3.LUT R12, R12, 0xf, RZ, 0xc0, !PT\n"
                       "LOP3.LUT R13, R13, 0xf, RZ, 0xc0, !PT\n"
                       "LEA R5, R13, R12, 0x4\n"
                       "LEA R5, R14, R5, 0x8\n");
    if (*geometry == 'A')
        text_add(text, "VIMNMX.U32 R8, R8, 0xffff, PT\n");
    text_add(text, "TEX.B.LZ%s%s R14, R12, R8, R4, %s, 0xf\n", has_offsets ? ".AOFFI" : "",
             gives_halves ? ".F16.RN" : "", geometry);
    text_add(text, "MOV R4, 0x1\nMOV R5, R12\n%s",
             gives_halves ? "MOV R6, R14\n" : "MOV R6, R13\nMOV R7, R14\nMOV R8, R15\n");
    return !*name;
}

// The stack has 16 bits for each offset, and the instruction wants 16 for all of them.
static void pack_pixel_offsets(unsigned count, Text *text) {
    text_add(text, "LDL.U16 R15, [R1]\n");
    for (unsigned i = 1; i < count; i++)
        text_add(text, "LDL.U16 R5, [R1+%#x]\nLEA R15, R5, R15, %#x\n", 2 * i, 16 / count * i);
}

// The name goes on "[tensor_Nd_tile_|tensor_Nd_im2col_]unicast", or "multicast". R4 has the
// destination and R6 the source or the tensor map. R8 to R10 then have the size, the mask of blocks
// and the mbarrier; or R8 to R14 five coordinates, the mask and the mbarrier.
static bool write_cluster_load(const char *name, uint64_t pc, Text *text) {
    unsigned rank =
        take(&name, "tensor_") && *name >= '1' && *name <= '5' ? (unsigned)(*name++ - '0') : 0;
    bool is_im2col = rank > 2 && take(&name, "d_im2col_");
    if (rank && !is_im2col && !take(&name, "d_tile_"))
        return false;
    bool multicasts = strcmp(name, "multicast") == 0;
    if (is_im2col)
        pack_pixel_offsets(rank - 2, text);
    else
        text_add(text, rank ? "MOV R15, RZ\n" : "SHF.R.U32.HI R15, RZ, 0x4, R8\n");
    if (multicasts)
        text_add(text, "PRMT R15, R15, 0x5410, R%u\n", rank ? 13 : 9);

    // The lanes take turns. P0 has those that are left, and P1 the one whose turn it is.
    text_add(text, "ISETP.EQ.AND P0, PT, RZ, RZ, PT\n");
    uint64_t turn = pc + (uint64_t)lines_in(text) * SASS_INSTRUCTION_BYTES;
    text_add(text, "ISETP.NE.AND P1, PT, RZ, RZ, PT\n@P0 ELECT P1, URZ, PT\n");
    text_add(text, "@P1 R2UR UR4, R6\n@P1 R2UR UR5, R7\n@P1 R2UR UR6, R15\n");
    text_add(text, "@P1 R2UR UR8, R4\n@P1 R2UR UR9, R%u\n", rank ? 14 : 10);
    for (unsigned axis = 0; axis < rank; axis++)
        text_add(text, "@P1 R2UR UR%u, R%u\n", 10 + axis, 8 + axis);
    if (rank)
        text_add(text, "UTMALDG.%uD%s", rank, is_im2col ? ".IM2COL" : "");
    else
        text_add(text, "UBLKCP.S.G");
    text_add(text, "%s [UR8], [UR4], UR6\n", multicasts ? ".MULTICAST" : "");
    text_add(text, "@P1 ISETP.NE.AND P0, PT, RZ, RZ, PT\n@P0 BRA.U.ANY 0x%" PRIx64 "\n", turn);
    return multicasts || strcmp(name, "unicast") == 0;
}

unsigned sass_write_routine(const char *name, uint64_t pc, Text *text) {
    if (!take(&name, "__cuda_syscall_"))
        return 0;
    Text body = {0};
    bool is_known = take(&name, "tex_grad_")
                        ? write_gradient_fetch(name, &body)
                        : take(&name, "cp_async_bulk_") && write_cluster_load(name, pc, &body);
    unsigned count = is_known ? lines_in(&body) + 1 : 0;
    if (is_known)
        text_add(text, "%sRET.ABS.NODEC R20 0x0\n", text_string(&body));
    text_free(&body);
    return count;
}

bool sass_has_routine(const char *name) {
    Text text = {0};
    unsigned count = sass_write_routine(name, 0, &text);
    text_free(&text);
    return count != 0;
}

void sass_routine_encoding(const char *line, uint8_t encoding[SASS_INSTRUCTION_BYTES]) {
    enum { STALL = 6, BARRIER = 5, NO_BARRIER = 7 };
    bool takes_long = starts_with(line, "LDL") || starts_with(line, "TEX");
    sass_encode_control(pack_control((Control){.stall = STALL,
                                               .write_barrier = takes_long ? BARRIER : NO_BARRIER,
                                               .read_barrier = NO_BARRIER,
                                               .wait_mask = 1U << BARRIER}),
                        encoding);
}
