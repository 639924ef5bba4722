#include "tests/support/kernel.h"

#include "sim/config/preset.h"

static void add_program(Text *text, const char *program, LaneMask lanes) {
    Text lines = {0};
    unsigned count = 0;
    uint64_t pc = 0;
    bool exited = false;
    char *rest = NULL;
    for (char *line = strtok_r(keep(copy_string(program)), ";", &rest); line;
         line = strtok_r(NULL, ";", &rest)) {
        char *end = NULL;
        uint64_t repeats = strtoull(line, &end, 10);
        line = *end == '*' ? end + 1 : line;
        repeats = *end == '*' ? repeats : 1;
        line += strspn(line, " ");
        if (*line == '@')
            pc = strtoull(line + 1, &line, 16);
        line += strspn(line, " ");
        LaneMask mask = *line == '/' ? strtoull(line + 1, &line, 16) : lanes;
        line += strspn(line, " ");
        // The 0 is the immediate, unless the line has its own; then it is an extra field.
        for (; repeats && *line; repeats--, count++, pc += 16) {
            text_add(&lines, "%04" PRIx64 " %08" PRIx64 " %s 0\n", pc, mask, line);
            exited = strstr(line, " EXIT") && mask;
        }
    }
    if (!exited)
        text_add(&lines, "%04" PRIx64 " %08" PRIx64 " 0 EXIT 0 0 0\n", pc, lanes);
    text_add(text, "insts = %u\n%s", count + !exited, text_string(&lines));
    text_free(&lines);
}

static unsigned or_default(unsigned value, unsigned otherwise) {
    return value ? value : otherwise;
}

const char *kernel_text(TestKernel kernel) {
    unsigned programs = 1;
    while (programs < COUNT_OF(kernel.warps) && kernel.warps[programs])
        programs++;
    unsigned threads = or_default(kernel.threads, 32 * programs);
    Text text = {0};
    text_add(
        &text,
        "-kernel name = %s\n-kernel id = 1\n-grid dim = (%u,1,1)\n-block dim = (%u,1,1)\n-shmem = "
        "%u\n"
        "-nregs = %u\n-binary version = %u\n-cuda stream id = %s\n-shmem base_addr = "
        "0x7f0002000000\n"
        "-local mem base_addr = 0x7f0000000000\n-accelsim tracer version = 5\n#traces format = x\n",
        kernel.name ? kernel.name : "_Z4testPf", or_default(kernel.blocks, 1), threads,
        kernel.shared_bytes, or_default(kernel.registers, 32), or_default(kernel.arch, 80),
        kernel.stream ? kernel.stream : "0");
    for (unsigned block = 0; block < or_default(kernel.blocks, 1); block++) {
        text_add(&text, "#BEGIN_TB\nthread block = %u,0,0\n", block);
        for (unsigned warp = 0; warp * 32 < threads; warp++) {
            text_add(&text, "warp = %u\n", warp);
            add_program(&text, kernel.warps[min_u64(warp, programs - 1)],
                        low_bits((unsigned)min_u64(threads - 32 * warp, 32)));
        }
        text_add(&text, "#END_TB\n");
    }
    return keep(text.items);
}

static void require_no_error(const Error *error) {
    if (failed(error))
        fail_now(text_string(&error->message), __FILE__, __LINE__);
}

void load_test_gpu(Config *config, const char *gpu, const char *settings, const char *clock) {
    Error error = {0};
    *config = (Config){0};
    config_load(config, gpu ? gpu : "tests/data/plain.cfg", &error);
    char *rest = NULL;
    for (char *setting = strtok_r(keep(copy_string(settings ? settings : "")), " ", &rest); setting;
         setting = strtok_r(NULL, " ", &rest))
        config_override(config, setting, &error);
    require_no_error(&error);
    config_finish(config, clock ? clock : "boost", &error);
    require_no_error(&error);
}

typedef struct {
    const Trace *trace;
    const Control *controls;
    Outcome outcome;
} Simulation;

static Source *open_launch(void *context, Job *job, Error *error) {
    const Simulation *simulation = context;
    Source *source = trace_open_launch(simulation->trace, job_command(job), error);
    require_no_error(error);
    source->launch.has_control_bits = simulation->controls != NULL;
    for (size_t i = 0; simulation->controls && i < source->launch.code.count; i++)
        source->launch.code.items[i].control = simulation->controls[i];
    return source;
}

static void take_result(void *context, const KernelResult *result) {
    ((Simulation *)context)->outcome.result = *result;
}

Outcome simulate(TestKernel kernel) {
    Config config;
    load_test_gpu(&config, kernel.gpu, kernel.settings, kernel.clock);
    Error error = {0};
    Trace *trace = trace_open(write_scratch("simulated.traceg", kernel_text(kernel)),
                              &(TraceOptions){0}, &error);
    require_no_error(&error);
    Simulation simulation = {trace, kernel.controls, {0}};
    System *system = system_create(
        &config, kernel.options,
        (SystemClient){.context = &simulation, .open = open_launch, .on_result = take_result});
    Queue *queue = system_add_queue(system, (QueueSpec){0});
    Command copy = {.kind = COMMAND_COPY_TO_DEVICE, .extent = {kernel.warm_bytes, 1, 1}};
    job_release(system_submit(system, queue, copy, NULL, 0));
    Job *job = system_submit(system, queue, trace->file.commands.items[0], NULL, 0);
    system_wait(system, job);
    job_release(job);
    Outcome outcome = simulation.outcome;
    if (failed(system_failure(system)))
        outcome.failure = keep(copy_string(text_string(&system_failure(system)->message)));
    outcome.cycles = outcome.result.cycles;
    outcome.counters = outcome.result.counters;
    outcome.active = outcome.counters.sm_active_cycles;
    system_free(system);
    trace_close(trace);
    config_free(&config);
    return outcome;
}
