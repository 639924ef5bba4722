// A sweep uses a result again only while all that its run read is unchanged.
#include "tests/exec/cuda.h"
#include "tests/support/table.h"

#include <sys/stat.h>

#define SOURCE                                                                                     \
    "#include <blocks.h>\n#include <cstdio>\n"                                                     \
    "__global__ void fill(int *x) { x[threadIdx.x] = 1; }\n"                                       \
    "int main(int count, char **words) { int *x, blocks = BLOCKS;\n"                               \
    "  if (count > 1 && fscanf(fopen(words[1], \"r\"), \"%d\", &blocks) != 1) return 1;\n"         \
    "  fclose(fopen(\"output\", \"w\"));\n"                                                        \
    "  cudaMalloc(&x, 128); fill<<<blocks, 32>>>(x); return cudaDeviceSynchronize(); }\n"

static void check_sweep(const char *option, const char *said, unsigned blocks) {
    CHECK_CONTAINS(LANESIM("sweep", scratch("study.cfg"), "--out", scratch("out"), option).out,
                   said);
    json_t *rows = read_table(scratch("out/results.csv"), "point");
    CHECK_EQUAL(number_in_row(json_array_get(rows, 0), "launch__grid_size"), blocks);
    json_decref(rows);
}

TEST(a_header_a_flag_and_a_file_of_input_are_all_noticed) {
    if (!have_cuda_tools())
        return;
    REQUIRE(mkdir(scratch("include"), 0700) == 0);
    write_scratch("include/blocks.h", "#ifndef BLOCKS\n#define BLOCKS 2\n#endif\n");
    write_scratch("fill.cu", SOURCE);
    write_scratch("study.cfg", "gpu = \"h100\"; programs = [ \"fill.cu\" ];");
    setenv("NVCC_APPEND_FLAGS", formatted("-I%s", scratch("include")), true);
    check_sweep(NULL, "0 done already", 2);
    check_sweep(NULL, "1 done already", 2);
    write_scratch("include/blocks.h", "#ifndef BLOCKS\n#define BLOCKS 3\n#endif\n");
    check_sweep("--reuse=any", "1 done already", 2);
    check_sweep(NULL, "blocks.h has changed", 3);
    setenv("NVCC_APPEND_FLAGS", formatted("-I%s -DBLOCKS=4", scratch("include")), true);
    check_sweep(NULL, "the variable NVCC_APPEND_FLAGS has changed", 4);
    write_scratch("study.cfg",
                  "gpu = \"h100\"; programs = ( { path = \"fill.cu\"; args = \"size\"; } );");
    write_scratch("size", "5");
    check_sweep(NULL, "0 done already", 5);
    check_sweep(NULL, "1 done already", 5);
    write_scratch("size", "6");
    check_sweep(NULL, "size has changed", 6);
    unsetenv("NVCC_APPEND_FLAGS");
}

static void build_program(unsigned blocks) {
    const char *source = write_scratch(
        formatted("fill%u.cu", blocks),
        replaced(SOURCE, "#include <blocks.h>", formatted("#define BLOCKS %u", blocks)));
    size_t size = 0;
    const char *binary = read_whole(compiled_from(source, hopper), &size);
    write_bytes_to(scratch("fill"), binary, size);
    REQUIRE(chmod(scratch("fill"), 0700) == 0);
}

TEST(the_program_that_a_script_starts_is_noticed) {
    if (!have_cuda_tools())
        return;
    REQUIRE(chmod(write_scratch("run.sh", "#!/bin/sh\n./fill\n"), 0700) == 0);
    write_scratch("study.cfg", "gpu = \"h100\"; programs = [ \"run.sh\" ];");
    build_program(7);
    check_sweep(NULL, "0 done already", 7);
    check_sweep(NULL, "1 done already", 7);
    build_program(8);
    check_sweep(NULL, "fill has changed", 8);
}
