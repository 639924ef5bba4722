// `run --binary`. The captures are live runs, written out as NVBit's tracer would write them.
#include "sim/trace/trace.h"
#include "tests/exec/cuda.h"

static const Target h100 = {90, false, "h100"};

typedef struct {
    const Launch *launch;
    FILE *file;
    Dim3 block;
    unsigned warp;
} Tracer;

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    Tracer *tracer = context;
    tracer->block = position_in(tracer->launch->grid, block);
    tracer->warp = warp;
}

// With no registers and no immediates, so whatever the replay knows of them is from the binary.
static bool write_line(void *context, const Record *record) {
    const Tracer *tracer = context;
    FILE *file = tracer->file;
    const Instruction *instruction = &tracer->launch->code.items[record->instruction];
    bool addressed = instruction->unit == UNIT_LSU && instruction->space != SPACE_NONE;
    fprintf(file, "%u %u %u %u %04" PRIx64 " %08" PRIx64 " 0 %s 0 %u%s", tracer->block.x,
            tracer->block.y, tracer->block.z, tracer->warp, instruction->pc, record->guard,
            instruction->opcode, addressed ? instruction->access_bytes : 0, addressed ? " 0" : "");
    FOR_EACH_BIT(lane, addressed ? record->guard : 0)
        fprintf(file, " 0x%" PRIx64, lane_address(&record->addresses, (unsigned)lane));
    return fputc('\n', file) != EOF;
}

static const char *capture_first_launch(const char *saved) {
    Error error = {0};
    Trace *trace = trace_open(saved, &(TraceOptions){0}, &error);
    REQUIRE(trace);
    const Command *command = trace->file.commands.items;
    while (command->kind != COMMAND_LAUNCH)
        command++;
    Source *source = trace_open_launch(trace, command, &error);
    const Launch *launch = &source->launch;
    const char *path = scratch("kernel-1.trace");
    Tracer tracer = {.launch = launch, .file = fopen(path, "w")};
    fprintf(tracer.file,
            "-kernel name = %s\n-kernel id = 1\n-grid dim = %s\n-block dim = %s\n-shmem = %u\n"
            "-nregs = %u\n-binary version = 90\n-accelsim tracer version = 3\n\n"
            "#traces format = written by a test\n\n",
            launch->mangled, label_dim3(launch->grid).text, label_dim3(launch->block).text,
            launch->shared_bytes, launch->registers);
    CHECK(source_walk(source, (RecordVisitor){begin_warp, write_line, &tracer, NULL}));
    fclose(tracer.file);
    source_close(source);
    trace_close(trace);
    return path;
}

static const char *sample_binary(const char *name, Target target) {
    CudaProgram program = {.source = formatted("traces/%s.cu", name), .target = target};
    compile_programs(&program, 1);
    return program.binary;
}

static const char *capture_of(const char *binary) {
    REQUIRE(LANESIM("exec", "--mode", "functional", "--stop-after", "1", "--save-trace",
                    scratch("live.lst"), "--", binary)
                .status == 0);
    return capture_first_launch(scratch("live.lst"));
}

TEST(a_capture_with_its_binary_takes_the_cycles_of_the_live_run) {
    if (!have_cuda_tools())
        return;
    const char *binary = sample_binary("reduction", h100);
    const char *capture = capture_of(binary);
    json_t *results[] = {RESULT_OF(scratch("live.lst"), "--cache-control", "flush"),
                         RESULT_OF(capture, "--binary", binary), RESULT_OF(capture)};
    uint64_t live = count_in(kernel_at(results[0], 0), "cycles");
    CHECK_EQUAL(count_in(kernel_at(results[1], 0), "cycles"), live);
    CHECK(count_in(kernel_at(results[2], 0), "cycles") != live);
    CHECK_CONTAINS(LANESIM("trace", "dump", capture, "--binary", binary, "--block", "0").out,
                   "  @");
    for (size_t i = 0; i < COUNT_OF(results); i++)
        json_decref(results[i]);
}

TEST(a_binary_that_was_not_the_one_traced_is_refused) {
    if (!have_cuda_tools())
        return;
    const char *binary = sample_binary("reduction", h100);
    const char *capture = capture_of(binary);
    CHECK_REFUSED(LANESIM("run", capture, "--binary", compiled("lock", h100)), "has no kernel _Z");
    CHECK_REFUSED(LANESIM("run", capture, "--binary", capture), "has no device code");
    CHECK_REFUSED(LANESIM("run", scratch("live.lst"), "--binary", binary), "--binary is for");
    const char *other =
        write_scratch("kernel-2.trace", all_replaced(read_whole(capture, NULL), " S2R ", " MOV "));
    CHECK_REFUSED(LANESIM("run", other, "--binary", binary), "it has MOV, and the binary has S2R");
}
