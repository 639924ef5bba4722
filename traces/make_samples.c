// Writes the sample traces in the NVBit tracer's text format: make-samples NAME FOLDER.
//
// They are synthetic. The instructions are written here in the style of nvcc's code for sm_90, and
// the addresses are computed; nothing was captured on a GPU.
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INPUT UINT64_C(0x7f0000000000)
#define OUTPUT UINT64_C(0x7f0001000000)

enum { SIDE = 1024, TILE = 32, TILE_WARPS = 8, ROWS_PER_WARP = TILE / TILE_WARPS, FLOAT = 4 };

typedef struct {
    FILE *lines;
    unsigned count;
    unsigned block_x, block_y, index;
} Warp;

typedef struct {
    const char *mangled;
    unsigned grid_x, grid_y, warps, shared_bytes;
    void (*run)(Warp *warp);
} Kernel;

__attribute__((format(printf, 2, 3))) static void emit(Warp *warp, const char *format, ...) {
    fprintf(warp->lines, "%04x ffffffff ", 16 * warp->count++);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(warp->lines, format, arguments);
    va_end(arguments);
    fputs(" 0\n", warp->lines);
}

static void find_thread_index(Warp *warp) {
    emit(warp, "1 R1 LDC 0 0");
    emit(warp, "1 R0 S2R 0 0");
    emit(warp, "1 R2 S2R 0 0");
    emit(warp, "1 R3 S2R 0 0");
    emit(warp, "1 R4 LDC.64 0 0");
    emit(warp, "1 R6 LDC.64 0 0");
    emit(warp, "1 R8 LEA 2 R3 R0 0");
    emit(warp, "1 R9 IMAD 2 R2 R8 0");
    emit(warp, "1 R4 IMAD.WIDE 2 R9 R4 0");
    emit(warp, "1 R6 IMAD.WIDE 2 R8 R6 0");
}

// y[i] = a * x[i] + y[i]
static void saxpy(Warp *warp) {
    uint64_t offset = (uint64_t)(warp->block_x * 2 + warp->index) * 32 * FLOAT;
    find_thread_index(warp);
    emit(warp, "1 R10 LDG.E 1 R4 4 1 0x%" PRIx64 " 4", INPUT + offset);
    emit(warp, "1 R11 LDG.E 1 R6 4 1 0x%" PRIx64 " 4", OUTPUT + offset);
    emit(warp, "1 R11 FFMA 2 R10 R11 0");
    emit(warp, "0 STG.E 2 R6 R11 4 1 0x%" PRIx64 " 4", OUTPUT + offset);
    emit(warp, "0 EXIT 0 0");
}

static uint64_t element(uint64_t matrix, uint64_t row, uint64_t column) {
    return matrix + (row * SIDE + column) * FLOAT;
}

// The row of its block's tile that a warp handles in a step.
static uint64_t tile_row(const Warp *warp, unsigned step) {
    return warp->index + (uint64_t)step * TILE_WARPS;
}

static void load_rows(Warp *warp) {
    find_thread_index(warp);
    for (unsigned step = 0; step < ROWS_PER_WARP; step++)
        emit(warp, "1 R%u LDG.E 1 R4 4 1 0x%" PRIx64 " 4", 10 + step,
             element(INPUT, (uint64_t)warp->block_y * TILE + tile_row(warp, step),
                     (uint64_t)warp->block_x * TILE));
}

// out[x][y] = in[y][x]: each lane of a store goes to another row.
static void transpose_naive(Warp *warp) {
    load_rows(warp);
    for (unsigned step = 0; step < ROWS_PER_WARP; step++)
        emit(warp, "0 STG.E 2 R6 R%u 4 1 0x%" PRIx64 " %d", 10 + step,
             element(OUTPUT, (uint64_t)warp->block_x * TILE,
                     (uint64_t)warp->block_y * TILE + tile_row(warp, step)),
             SIDE * FLOAT);
    emit(warp, "0 EXIT 0 0");
}

// Through a tile in shared memory with rows of `pitch` floats, which is read down its columns.
static void transpose_through_tile(Warp *warp, unsigned pitch) {
    load_rows(warp);
    for (unsigned step = 0; step < ROWS_PER_WARP; step++)
        emit(warp, "0 STS 2 R9 R%u 4 1 0x%" PRIx64 " 4", 10 + step,
             tile_row(warp, step) * pitch * FLOAT);
    emit(warp, "0 BAR.SYNC.DEFER_BLOCKING 0 0");
    for (unsigned step = 0; step < ROWS_PER_WARP; step++)
        emit(warp, "1 R%u LDS 1 R8 4 1 0x%" PRIx64 " %u", 14 + step, tile_row(warp, step) * FLOAT,
             pitch * FLOAT);
    for (unsigned step = 0; step < ROWS_PER_WARP; step++)
        emit(warp, "0 STG.E 2 R6 R%u 4 1 0x%" PRIx64 " 4", 14 + step,
             element(OUTPUT, (uint64_t)warp->block_x * TILE + tile_row(warp, step),
                     (uint64_t)warp->block_y * TILE));
    emit(warp, "0 EXIT 0 0");
}

static void transpose_tiled(Warp *warp) {
    transpose_through_tile(warp, TILE);
}

static void transpose_padded(Warp *warp) {
    transpose_through_tile(warp, TILE + 1);
}

static void write_block(FILE *out, const Kernel *kernel, unsigned x, unsigned y) {
    fprintf(out, "#BEGIN_TB\nthread block = %u,%u,0\n", x, y);
    for (unsigned index = 0; index < kernel->warps; index++) {
        char *text = NULL;
        size_t size = 0;
        Warp warp = {open_memstream(&text, &size), 0, x, y, index};
        kernel->run(&warp);
        fclose(warp.lines);
        fprintf(out, "warp = %u\ninsts = %u\n%s", index, warp.count, text);
        free(text);
    }
    fputs("#END_TB\n", out);
}

static FILE *create(const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return file;
}

static bool write_capture(const char *folder, const Kernel *kernels, unsigned count,
                          unsigned input_bytes) {
    FILE *list = create(folder, "kernelslist.g");
    bool written = true;
    for (const Kernel *kernel = kernels; kernel < kernels + count; kernel++) {
        char name[64];
        snprintf(name, sizeof name, "kernel-%td.traceg", kernel - kernels + 1);
        fprintf(list, "MemcpyHtoD,0x%016" PRIx64 ",%u\n%s\n", INPUT, input_bytes, name);
        FILE *out = create(folder, name);
        fprintf(
            out,
            "-kernel name = %s\n-kernel id = %td\n-grid dim = (%u,%u,1)\n-block dim = (32,%u,1)\n"
            "-shmem = %u\n-nregs = 24\n-binary version = 90\n-cuda stream id = 0\n"
            "-accelsim tracer version = 5\n\n#traces format = synthetic, from make_samples.c\n\n",
            kernel->mangled, kernel - kernels + 1, kernel->grid_x, kernel->grid_y, kernel->warps,
            kernel->shared_bytes);
        for (unsigned block = 0; block < kernel->grid_x * kernel->grid_y; block++)
            write_block(out, kernel, block % kernel->grid_x, block / kernel->grid_x);
        written = fclose(out) == 0 && written;
    }
    return fclose(list) == 0 && written;
}

int main(int argc, char **argv) {
    enum { TILES = SIDE / TILE };
    static const Kernel small[] = {{"_Z5saxpyfPKfPf", 2, 1, 2, 0, saxpy}};
    static const Kernel transposes[] = {
        {"_Z15transpose_naivePfPKf", TILES, TILES, TILE_WARPS, 0, transpose_naive},
        {"_Z15transpose_tiledPfPKf", TILES, TILES, TILE_WARPS, TILE * TILE * FLOAT,
         transpose_tiled},
        {"_Z16transpose_paddedPfPKf", TILES, TILES, TILE_WARPS, TILE * (TILE + 1) * FLOAT,
         transpose_padded},
    };
    if (argc == 3 && strcmp(argv[1], "saxpy") == 0)
        return !write_capture(argv[2], small, 1, 4 * 32 * FLOAT);
    if (argc == 3 && strcmp(argv[1], "transpose") == 0)
        return !write_capture(argv[2], transposes, 3, SIDE * SIDE * FLOAT);
    fputs("usage: make-samples saxpy|transpose FOLDER\n", stderr);
    return EXIT_FAILURE;
}
