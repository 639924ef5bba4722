#include "sim/analytic/model/decode.h"

#include "sim/analytic/levels.h"
#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"

// A transformer's layer has about this many squares of its width as parameters.
enum { SQUARES_IN_LAYER = 12, ACTIVATION_BYTES = 2, REDUCTIONS_IN_LAYER = 2 };

static double width_of(const DecodeProblem *problem) {
    return problem->layers > 0 ? sqrt(problem->parameters / (SQUARES_IN_LAYER * problem->layers))
                               : 0;
}

static double kv_bytes_of(const DecodeProblem *problem, double heads, double tokens) {
    return 2 * problem->batch * problem->layers * heads * problem->head_size * tokens *
           problem->kv_value_bytes;
}

// A head is never cut, so with more GPUs than heads each is held more than once.
static double heads_on_a_gpu(const DecodeProblem *problem) {
    return ceil(problem->kv_heads / problem->gpus);
}

// A ring passes all but one GPU's share round twice.
static double exchanges_of(const DecodeProblem *problem, double tokens) {
    double bytes = problem->batch * tokens * width_of(problem) * ACTIVATION_BYTES;
    double each =
        problem->link_latency + 2 * (1 - 1 / problem->gpus) * bytes / problem->link_bandwidth * 1e9;
    return problem->gpus > 1 ? REDUCTIONS_IN_LAYER * problem->layers * each : 0;
}

// One pass through the model, with `tokens` new ones in each sequence.
static Prediction pass(const Config *config, const Engine *engine, const DecodeProblem *problem,
                       double tokens) {
    double parameters = problem->parameters / problem->gpus;
    double attended = 2 * problem->layers * width_of(problem) * problem->context / problem->gpus;
    Prediction prediction = {.operations = 2 * problem->batch * tokens * (parameters + attended),
                             .dram_bytes =
                                 parameters * problem->weight_bytes +
                                 kv_bytes_of(problem, heads_on_a_gpu(problem), problem->context)};
    double memory = in_nanoseconds(config, memory_cycles(config, prediction.dram_bytes, 0));
    double sms = (double)config->sm_count;
    double cycles = prediction.operations / (2 * engine->rate * sms);
    count_products(config, engine, prediction.operations / 2, &prediction.actions);
    prediction.actions.counts[COST_CROSSBAR] = prediction.dram_bytes / SECTOR_BYTES;
    limit_clock(config, (Duration){.cycles = cycles, .least = memory / 1e9}, sms, &prediction);
    double compute = 1e9 * cycles / prediction.hertz;
    prediction.needs[RESOURCE_DRAM] = memory;
    prediction.needs[resource_of_engine(engine)] = compute;
    prediction.latency = exchanges_of(problem, tokens);
    prediction.roofline =
        roofline_of(config, engine->peak, prediction.operations, prediction.dram_bytes);

    // The host hands kernels over while earlier ones run, and a graph all at once.
    double kernels = fmax(problem->layers * problem->kernels_in_layer, 1);
    double start = in_nanoseconds(config, launch_cycles_of(config));
    double saved = problem->in_graph ? fmin((double)config->host_graph_saving / 1000, start) : 0;
    double handing = (double)config->host_launch_time / 1000;
    double on_gpu =
        overlap(memory, compute, ORDER_OF_STAGES) + prediction.latency + kernels * (start - saved);
    double on_host = problem->in_graph ? 0 : kernels * handing;
    prediction.launch = fmax(kernels * (start - saved), on_host) + handing;
    prediction.time = fmax(on_gpu, on_host) + handing + (double)config->host_wake_time / 1000;
    return prediction;
}

// The same shape of model, smaller in each of its three dimensions.
static DecodeProblem draft_of(DecodeProblem problem) {
    double scale = cbrt(problem.draft_parameters / problem.parameters);
    problem.parameters = problem.draft_parameters;
    problem.layers = ceil(problem.layers * scale);
    problem.head_size *= scale;
    return problem;
}

static double tokens_per_round(double acceptance, double drafted) {
    return acceptance < 1 ? (1 - pow(acceptance, drafted + 1)) / (1 - acceptance) : drafted + 1;
}

// The acceptance rate at which a round gives `tokens`.
static double acceptance_for(double tokens, double drafted) {
    enum { HALVINGS = 50 };
    double too_low = 0;
    double enough = 1;
    for (unsigned i = 0; i < HALVINGS; i++) {
        double middle = (too_low + enough) / 2;
        *(tokens_per_round(middle, drafted) >= tokens ? &enough : &too_low) = middle;
    }
    return tokens > drafted + 1 ? -1 : enough;
}

static void speculate(const Config *config, const Engine *engine, const DecodeProblem *problem,
                      DecodeAnswer *answer) {
    DecodeProblem draft = draft_of(*problem);
    // One more kernel accepts a prefix, and takes the rest back out of the caches.
    double rollback =
        in_nanoseconds(config, launch_cycles_of(config)) + (double)config->host_launch_time / 1000;
    answer->drafting = problem->drafted * pass(config, engine, &draft, 1).time;
    answer->verifying = pass(config, engine, problem, problem->drafted + 1).time + rollback;
    answer->tokens_per_round = tokens_per_round(problem->acceptance, problem->drafted);
    double round = answer->drafting + answer->verifying;
    answer->token = round / answer->tokens_per_round;
    answer->break_even = acceptance_for(round / answer->step.time, problem->drafted);
}

static double tokens_reserved(const DecodeProblem *problem) {
    return problem->page_tokens > 0
               ? ceil(problem->context / problem->page_tokens) * problem->page_tokens
               : problem->longest_context;
}

static void find_memory(const Config *config, const DecodeProblem *problem, DecodeAnswer *answer) {
    DecodeProblem draft = draft_of(*problem);
    double heads = heads_on_a_gpu(problem);
    double tokens = tokens_reserved(problem);
    bool drafts = problem->drafted > 0;
    double weights = (problem->parameters + (drafts ? draft.parameters : 0)) *
                     problem->weight_bytes / problem->gpus;
    double caches =
        kv_bytes_of(problem, heads, tokens) + (drafts ? kv_bytes_of(&draft, heads, tokens) : 0);
    answer->kv_bytes = kv_bytes_of(problem, problem->kv_heads, problem->context);
    answer->kv_reserved = kv_bytes_of(problem, problem->kv_heads, tokens);
    answer->bytes_on_a_gpu = ceil(weights + caches);
    answer->fits = answer->bytes_on_a_gpu <= (double)config->dram_size;
    answer->largest_batch =
        floor(share_of(fmax((double)config->dram_size - weights, 0), caches / problem->batch));
}

bool model_decode(const Config *config, DecodeProblem problem, DecodeAnswer *answer, Error *error) {
    Engine engine;
    if (problem.type->parts > 1)
        return FAIL(error, in_file("--dtype"), "%s is modelled only for gemm", problem.type->name);
    if (!find_engine(config, problem.type, &engine, error))
        return false;
    double bandwidth = (double)config->dram_bandwidth;
    *answer = (DecodeAnswer){
        .ridge_point = engine.peak / bandwidth,
        .weight_stream = 1e9 * problem.parameters * problem.weight_bytes / problem.gpus / bandwidth,
        .intensity = 2 * problem.batch * (problem.drafted + 1) / problem.weight_bytes,
        .step = pass(config, &engine, &problem, 1),
        .exchanges = exchanges_of(&problem, 1),
        .tokens_per_round = 1,
        .break_even = -1};
    answer->token = answer->step.time;
    if (problem.drafted > 0)
        speculate(config, &engine, &problem, answer);
    answer->speedup = answer->step.time / answer->token;
    find_memory(config, &problem, answer);
    problem.in_graph = false;
    answer->step_in_stream = pass(config, &engine, &problem, 1).time;
    problem.in_graph = true;
    answer->step_in_graph = pass(config, &engine, &problem, 1).time;
    return true;
}
