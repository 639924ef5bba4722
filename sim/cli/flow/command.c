// lanesim flow
#include "isa/sass/toolkit.h"
#include "sim/base/thread_pool.h"
#include "sim/cli/commands.h"
#include "sim/cli/flow/inputs.h"
#include "sim/cli/flow/output.h"
#include "sim/cli/installation.h"
#include "sim/cli/progress_bar.h"
#include "sim/simt/kernel_flow.h"

// The analysis of one image. Threads take these in turn.
typedef struct {
    FlowPart part;
    Error error;
    bool is_done;
} ImageTask;

typedef struct {
    const Arguments *arguments;
    FlowInputs inputs;
    TraceWeights *weights; // NULL with no --trace
    ImageTask *tasks;
    pthread_mutex_t lock; // of all that follows
    Selection selection;
    FlowOutput output;
    size_t started, reported;
    bool has_failed;
    ProgressBar bar;
    Progress progress;
    Error *error;
} FlowCommand;

static bool is_chosen(FlowCommand *command, const Cubin *cubin, const CubinSymbol *symbol) {
    if (!symbol->is_kernel || !symbol->section)
        return false;
    if (command->weights)
        return weights_await(command->weights, symbol->name, cubin->arch);
    pthread_mutex_lock(&command->lock);
    bool is_taken = selection_takes(&command->selection, symbol->name);
    pthread_mutex_unlock(&command->lock);
    return is_taken;
}

static void analyse_kernel(FlowCommand *command, KernelFlow flow, const Listing *listing,
                           FlowPart *part) {
    BranchWeight *weights =
        command->weights ? weights_claim(command->weights, &flow, listing) : NULL;
    if (command->weights && !weights)
        return;
    kernel_flow_analyse(&flow, listing, weights);
    flow_part_add(part, &command->output, &flow);
    kernel_flow_free(&flow);
    free(weights);
}

// Kernels are taken in the order of their code, so that each batch of it is loaded once.
static int compare_sections(const void *a, const void *b) {
    const CubinSymbol *first = a;
    const CubinSymbol *second = b;
    return (first->section > second->section) - (first->section < second->section);
}

static void analyse_cubin(FlowCommand *command, const Cubin *cubin, const char *path,
                          FlowPart *part, Error *error) {
    ARRAY(CubinSymbol) kernels = {0};
    ARRAY_FOR_EACH(const CubinSymbol, symbol, &cubin->symbols) {
        if (is_chosen(command, cubin, symbol))
            ARRAY_PUSH(&kernels, *symbol);
    }
    if (kernels.count)
        qsort(kernels.items, kernels.count, sizeof *kernels.items, compare_sections);
    Disassembly disassembly = {.is_for_all_kernels =
                                   !command->weights && !command->selection.has_pattern};
    for (size_t i = 0; i < kernels.count && !failed(error); i++) {
        KernelFlow flow = {.path = path,
                           .mangled = kernels.items[i].name,
                           .totals = {.arch = cubin->arch, .arch_specific = cubin->arch_specific}};
        Listing listing;
        if (listing_build_with(&listing, cubin, &kernels.items[i], &disassembly, error))
            analyse_kernel(command, flow, &listing, part);
        listing_free(&listing);
    }
    disassembly_free(&disassembly);
    free(kernels.items);
}

static const char *path_of_image(const FlowCommand *command, size_t index) {
    return command->arguments->operands.items[command->inputs.images.items[index].file];
}

static void analyse_image(FlowCommand *command, size_t index) {
    const CodeImage *image = &command->inputs.images.items[index].image;
    ImageTask *task = &command->tasks[index];
    Cubin cubin = {0};
    // libelf finds no sections, and no fault, in a file that ends before its table of them.
    if (cubin_of_image(image, image->arch, &cubin, NOWHERE, &task->error) && !cubin.sections.count)
        error_set(&task->error, NOWHERE, "its cubin for sm_%u is cut short", image->arch);
    if (!failed(&task->error))
        analyse_cubin(command, &cubin, path_of_image(command, index), &task->part, &task->error);
    cubin_free(&cubin);
}

// Results and errors go out in the order of the images, whichever thread finishes first.
static void report_finished(FlowCommand *command) {
    const FlowInputs *inputs = &command->inputs;
    for (; command->reported < inputs->images.count && command->tasks[command->reported].is_done;
         command->reported++) {
        ImageTask *task = &command->tasks[command->reported];
        if (failed(&task->error))
            error_set(command->error, in_file(path_of_image(command, command->reported)), "%s",
                      text_string(&task->error.message));
        if (command->arguments->values[OPTION_DETAILS])
            progress_bar_erase(&command->bar);
        if (!failed(command->error))
            flow_output_add(&command->output, inputs->images.items[command->reported].file,
                            &task->part);
        flow_part_free(&task->part);
        error_free(&task->error);
    }
    progress_report(command->progress, (double)command->reported / (double)inputs->images.count);
}

static void work_through_images(void *context, unsigned share) {
    (void)share;
    FlowCommand *command = context;
    pthread_mutex_lock(&command->lock);
    while (!command->has_failed && command->started < command->inputs.images.count) {
        size_t index = command->started++;
        pthread_mutex_unlock(&command->lock);
        analyse_image(command, index);
        pthread_mutex_lock(&command->lock);
        command->tasks[index].is_done = true;
        command->has_failed |= failed(&command->tasks[index].error);
        report_finished(command);
    }
    pthread_mutex_unlock(&command->lock);
}

// A trace's launches go to the first copy of their kernel, so with one the images are taken in
// order.
static bool analyse_images(FlowCommand *command, uint64_t threads) {
    size_t count = command->inputs.images.count;
    command->tasks = NEW_ARRAY(ImageTask, count);
    command->progress = progress_bar_start(&command->bar, "Analysing");
    threads = command->weights || !count ? 1 : min_u64(min_u64(threads, count), UINT16_MAX);
    ThreadPool *pool = thread_pool_create((unsigned)threads);
    thread_pool_run(pool, work_through_images, command);
    thread_pool_free(pool);
    progress_bar_erase(&command->bar);
    free(command->tasks);
    if (failed(command->error) ||
        (command->weights && !weights_check_claimed(command->weights, command->error)))
        return false;
    return command->output.kernels ||
           flow_inputs_refuse(&command->inputs, command->arguments, command->error);
}

static bool read_trace(FlowCommand *command) {
    const char *outputs[] = {command->output.json.path, command->output.dot.path};
    Error *error = command->error;
    Trace *trace =
        open_trace_at(command->weights->path, (TraceOptions){.unknown_as_alu = true}, error);
    for (size_t i = 0; trace && i < COUNT_OF(outputs); i++) {
        if (outputs[i])
            trace_check_not_input(trace, outputs[i], error);
    }
    if (!failed(error))
        weights_read(command->weights, trace, &command->selection, error);
    trace_close(trace);
    return !failed(error);
}

bool command_flow(const Arguments *arguments, Error *error) {
    TraceWeights weights = {.path = arguments->values[OPTION_WEIGHING_TRACE]};
    FlowCommand command = {.arguments = arguments,
                           .weights = weights.path ? &weights : NULL,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .error = error};
    uint64_t threads = available_cores();
    add_installed_tools();
    if (flow_output_open(&command.output, arguments, error) &&
        read_selection(arguments, &command.selection, error) &&
        number_option(arguments, OPTION_THREADS, 1, &threads, error) &&
        (!command.weights || read_trace(&command)) &&
        flow_inputs_read(&command.inputs, arguments, command.weights, error) &&
        analyse_images(&command, threads))
        flow_output_finish(&command.output, error);
    selection_free(&command.selection);
    flow_inputs_free(&command.inputs);
    flow_output_close(&command.output);
    weights_free(&weights);
    return !failed(error);
}
