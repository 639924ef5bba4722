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

// These stand-ins for Slurm's tools run a job as soon as it is submitted.
TEST(a_result_that_waits_to_be_merged_is_checked_too) {
    static const char *const tools[][2] = {
        {"scontrol", "echo 'MaxArraySize = 100'"},
        {"squeue", ""},
        {"sbatch", "for last; do :; done; cd \"${last%/slurm/*}\"; SLURM_ARRAY_TASK_ID=0 sh "
                   "\"$last\"; echo 41"}};
    if (!have_cuda_tools())
        return;
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        REQUIRE(chmod(write_scratch(tools[i][0], formatted("#!/bin/sh\n%s\n", tools[i][1])),
                      0700) == 0);
    build_program(1);
    write_scratch("study.cfg",
                  "gpu = \"h100\"; programs = ( { path = \"fill\"; args = \"size\"; } );");
    write_scratch("size", "5");
    const char *usual = formatted("%s", getenv("PATH"));
    setenv("PATH", formatted("%s:%s", scratch("."), usual), true);
    check_sweep("--slurm", "0 done already", 5);
    json_t *rows = read_table(scratch("out/results.csv"), "point");
    write_scratch("out/slurm/jobs",
                  formatted("41 %s\n", string_in(json_array_get(rows, 0), "result_hash")));
    json_decref(rows);
    write_scratch("size", "6");
    check_sweep("--slurm", "size has changed", 6);
    setenv("PATH", usual, true);
}

TEST(the_list_of_reads_overwrites_no_input) {
    const char *source = write_scratch("kept.cu", "int main() {}\n");
    CHECK_REFUSED(LANESIM("exec", "--reads", source, "--", source), "will not overwrite");
    CHECK_STRING(read_whole(source, NULL), "int main() {}\n");
}
