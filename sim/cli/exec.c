// lanesim exec
#include "sim/cli/child.h"
#include "sim/cli/commands.h"
#include "sim/cli/installation.h"
#include "sim/cli/interrupts.h"
#include "sim/cli/reads/reads.h"
#include "sim/cli/run_options.h"
#include "sim/config/preset.h"

#include <string.h>
#include <sys/wait.h>

typedef struct {
    const Arguments *arguments;
    RunOptions options;
    Reports reports;
    Config config;
    HostProgram program;
    Output trace;
    bool trace_is_complete;
    uint64_t first_sender; // of a kernel
    NameTable senders;
    ARRAY(double) origins; // of their times, in nanoseconds
    double latest_end;
    NameTable notices;

    // The form of the summary depends on whether there are more than a few kernels, so those wait.
    ChannelMessage *held[MOST_KERNELS_IN_FULL + 1];
    size_t held_count;
    bool reporting;
    Notes no_notes;
} Exec;

static bool check_program_is_no_output(const Exec *exec, const char *path, Error *error) {
    return !names_an_output(exec->arguments, path) ||
           FAIL(error, in_file(path), "will not overwrite the program");
}

static bool prepare(Exec *exec, Error *error) {
    const Arguments *arguments = exec->arguments;
    const char *name = arguments->operands.items[0];
    const char *gpu = arguments->values[OPTION_GPU];
    if (is_source(name))
        return check_program_is_no_output(exec, name, error) &&
               compile_for_gpu(&exec->program, arguments, &exec->config, error);
    if (!check_compile_flags(arguments, name, error) ||
        !host_program_find(&exec->program, name, error) ||
        !check_program_is_no_output(exec, exec->program.path, error))
        return false;
    if (!gpu)
        gpu = exec->program.arch ? preset_for_arch(exec->program.arch) : DEFAULT_GPU;
    return load_gpu(gpu, arguments, &exec->config, error);
}

static void report_held_kernels(Exec *exec) {
    if (!exec->reporting) {
        RunInfo info = run_info_of(&exec->options, &exec->config);
        info.notes = &exec->no_notes;
        info.kernels = exec->held_count;
        reports_begin(&exec->reports, info, exec->arguments);
        exec->reporting = true;
    }
    for (size_t i = 0; i < exec->held_count; i++) {
        reports_add_kernel(&exec->reports, &exec->held[i]->kernel);
        channel_message_free(exec->held[i]);
    }
    exec->held_count = 0;
}

static void print_notice_once(Exec *exec, const char *notice) {
    size_t known = exec->notices.names.count;
    if (name_table_add(&exec->notices, notice) == known)
        print_note(notice);
}

// A process's time begins where those before it had got to, so that they do not seem to overlap.
static void place_in_time(Exec *exec, uint64_t sender, double *begin_ns, double *end_ns) {
    uint32_t number = name_table_add(&exec->senders, label_count(sender).text);
    if (number == exec->origins.count)
        ARRAY_PUSH(&exec->origins, exec->latest_end);
    *begin_ns += exec->origins.items[number];
    *end_ns += exec->origins.items[number];
    exec->latest_end = *end_ns > exec->latest_end ? *end_ns : exec->latest_end;
}

static void take_kernel(Exec *exec, ChannelMessage *message) {
    place_in_time(exec, message->sender, &message->kernel.begin_ns, &message->kernel.end_ns);
    message->kernel.plugin_metrics = plugin_metrics(exec->config.plugins);
    exec->first_sender = exec->first_sender ? exec->first_sender : message->sender;
    if (message->sender != exec->first_sender)
        print_notice_once(exec, "several processes ran kernels; each had a GPU to itself, and "
                                "counts its kernels from the beginning");
    exec->held[exec->held_count++] = message;
    if (exec->reporting || exec->held_count > MOST_KERNELS_IN_FULL)
        report_held_kernels(exec);
}

static void take_message(Exec *exec, ChannelMessage *message, Error *error) {
    if (message->kind == SENT_KERNEL) {
        take_kernel(exec, message);
        return;
    }
    if (message->kind == SENT_TRANSFER) {
        place_in_time(exec, message->sender, &message->transfer.begin_ns,
                      &message->transfer.end_ns);
        reports_add_transfer(&exec->reports, &message->transfer);
    }
    if (message->kind == SENT_FINDING)
        reports_add_finding(&exec->reports, &message->finding);
    if (message->kind == SENT_NOTICE)
        print_notice_once(exec, message->notice);
    // A failed write is found when the trace is committed.
    if (message->kind == SENT_TRACE_DATA && exec->trace.stream)
        fwrite(message->trace_data.items, 1, message->trace_data.count, exec->trace.stream);
    exec->trace_is_complete |= message->kind == SENT_TRACE_SAVED;
    if (message->kind == SENT_FAILURE && !failed(error)) {
        *error = message->failure;
        message->failure = (Error){0};
    }
    channel_message_free(message);
}

static void check_nothing_was_lost(const Exec *exec, const Child *child, Error *error) {
    if (!receiver_check_nothing_pending(&child->receiver, error) || child->outcome->status != 0 ||
        exec->trace_is_complete || !receiver_trace_was_begun(&child->receiver))
        return;
    error_set(
        error, in_file("--save-trace"),
        "the trace was lost: the process that used the GPU was killed, or called _exit or exec");
    error->kind = ERROR_SIMULATION;
}

// Returns the status that waitpid gives.
static int follow_program(Exec *exec, Child *child, Error *error) {
    for (ChannelMessage *message = NULL; (message = child_receive(child, error));)
        take_message(exec, message, error);
    // A signal is the better explanation of whatever is missing.
    if (!WIFSIGNALED(child->outcome->status))
        check_nothing_was_lost(exec, child, error);
    return child->outcome->status;
}

static const char *why_no_kernel(const SelectionRules *rules) {
    return rules->waits_for_profiler
               ? "no chosen kernel was launched between cudaProfilerStart and cudaProfilerStop"
           : rules->ranges ? "no chosen kernel was launched in a range that --nvtx-include names"
           : rules->kernel_pattern ? "the program launched no kernel that matches --kernel"
                                   : "the program launched no kernel";
}

static void finish_outputs(Exec *exec, Error *error) {
    report_held_kernels(exec);
    if (!exec->reports.kernels && !failed(error))
        print_note(why_no_kernel(&exec->options.selection.rules));
    reports_finish(&exec->reports, error);
    if (exec->trace.stream && exec->trace_is_complete && !failed(error))
        output_commit(&exec->trace, error);
    else if (exec->trace.stream)
        print_note("no trace was saved; that takes a program that uses the GPU and exits normally");
}

// Returns the program's own status, unless there is an error.
static int run_program(Exec *exec, Error *error) {
    const ReplayOptions *replay = &exec->options.replay;
    Settings settings = {.system = replay->gpu,
                         .skip_untimed = replay->skip_untimed,
                         .saves_trace = exec->trace.stream != NULL,
                         .rules = exec->options.selection.rules};
    // Published HIP programs rely on the slack that ROCm leaves.
    settings.allows_overruns = isa_of(exec->config.gpu_arch) == ISA_AMDGPU;
    if ((exec->arguments->values[OPTION_OVERRUNS] &&
         !second_choice(exec->arguments, OPTION_OVERRUNS, &settings.allows_overruns, error)) ||
        !second_choice(exec->arguments, OPTION_ARITHMETIC, &settings.sums_on_host, error) ||
        !choice_option(exec->arguments, OPTION_JIT, &settings.jit, error))
        return 0;
    Child child;
    bool has_started =
        child_start(&child, &exec->program, exec->arguments->operands.items,
                    exec->arguments->operands.count, &settings, &exec->config, error);
    int status = has_started ? follow_program(exec, &child, error) : 0;
    child_close(&child);
    if (!has_started)
        return 0;
    bool crashed = WIFSIGNALED(status) && !failed(error);
    if (crashed)
        error_set(error, in_file(exec->program.name), "it was ended by signal %d (%s)",
                  WTERMSIG(status), strsignal(WTERMSIG(status)));
    exec->reports.interrupted = crashed && is_interrupt(WTERMSIG(status));
    finish_outputs(exec, error);
    if (status == 0)
        reports_fail_on_mistakes(&exec->reports, error);
    if (!crashed)
        return WEXITSTATUS(status);
    print_error(error);
    error_free(error);
    return STATUS_OF_SIGNAL + WTERMSIG(status);
}

static bool check_nothing_is_skipped(const ReplayOptions *replay, Error *error) {
    return !replay->gpu.checks || !replay->skip_untimed ||
           FAIL(error, in_file("--check"),
                "a launch that --rest skip leaves out writes no data, so those after it would be "
                "blamed for reading that; use --rest functional");
}

bool command_exec(const Arguments *arguments, Error *error) {
    Exec exec = {.arguments = arguments};
    const char *saved = arguments->values[OPTION_SAVE_TRACE];
    int status = 0;
    const char *reads = arguments->values[OPTION_READS];
    if (reads && !check_writable(reads, error))
        return false;
    if (reads)
        watch_reads(reads);
    add_installed_tools();
    if (saved && arguments->values[OPTION_SAMPLE])
        return FAIL(error, in_file("--sample"),
                    "a trace needs every instruction; save it without this, and then give it to "
                    "lanesim run");
    if (read_run_options(arguments, &exec.options, error) &&
        check_nothing_is_skipped(&exec.options.replay, error) &&
        reports_open(&exec.reports, arguments, error) &&
        (!saved || output_open(&exec.trace, saved, error)) && prepare(&exec, error) &&
        check_options_fit(&exec.options, &exec.config, error)) {
        exec.reports.of_program = true;
        status = run_program(&exec, error);
    }
    output_close(&exec.trace);
    name_table_free(&exec.notices);
    name_table_free(&exec.senders);
    free(exec.origins.items);
    host_program_free(&exec.program);
    config_free(&exec.config);
    reports_close(&exec.reports);
    selection_free(&exec.options.selection);
    if (status && !failed(error))
        exit(status);
    return !failed(error);
}
