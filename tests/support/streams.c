#include "tests/support/streams.h"

typedef struct {
    Trace *traces[MOST_STEPS];
    Played *played;
} Player;

static Source *open_launch(void *context, Job *job, Error *error) {
    uint64_t step = job_command(job)->launch;
    const Trace *trace = ((Player *)context)->traces[step];
    Source *source = trace_open_launch(trace, trace->file.commands.items, error);
    REQUIRE(source);
    source->launch.id = step;
    return source;
}

static void take_result(void *context, const KernelResult *result) {
    ((Player *)context)->played->results[result->id] = *result;
}

const Played *play(const Scenario *scenario) {
    Config config;
    load_test_gpu(
        &config, scenario->gpu,
        formatted("host.launch_time=0ns %s", scenario->settings ? scenario->settings : ""), NULL);
    Player player = {.played = keep(NEW(Played))};
    System *system = system_create(
        &config, scenario->options,
        (SystemClient){.context = &player, .open = open_launch, .on_result = take_result});
    Queue *queues[MOST_TEST_STREAMS];
    for (unsigned i = 0; i < MOST_TEST_STREAMS; i++)
        queues[i] =
            system_add_queue(system, (QueueSpec){i, i ? scenario->queues[i].kind : QUEUE_DEFAULT,
                                                 scenario->queues[i].sms});
    Job *jobs[MOST_STEPS];
    for (size_t i = 0; i < scenario->count; i++) {
        TestStep step = scenario->steps[i];
        Error error = {0};
        if (step.kernel.warps[0])
            REQUIRE(player.traces[i] =
                        trace_open(write_scratch("step.traceg", kernel_text(step.kernel)),
                                   &(TraceOptions){0}, &error));
        step.command.launch = i;
        Dependency after = {step.after ? jobs[step.after - 1] : NULL, AFTER_END};
        jobs[i] = system_submit(system, queues[step.stream], step.command, &after, step.after != 0);
    }
    for (size_t i = 0; i < scenario->count; i++) {
        system_wait(system, jobs[i]);
        player.played->ends[i] = (double)job_end(jobs[i]) / 1000;
        job_release(jobs[i]);
    }
    if (failed(system_failure(system)))
        player.played->failure = keep(copy_string(text_string(&system_failure(system)->message)));
    system_free(system);
    for (size_t i = 0; i < scenario->count; i++)
        trace_close(player.traces[i]);
    config_free(&config);
    return player.played;
}
