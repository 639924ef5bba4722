// lanesim model decode
#include "sim/analytic/model/decode.h"
#include "sim/cli/model/question.h"

enum { MOST_OF_A_PART = 1 << 16, MOST_GPUS = 1024, MOST_DRAFTED = 1024 };
#define MOST_PARAMETERS 1e15

static double read_value_bytes(const Question *question, OptionId option, double otherwise) {
    return read_amount(question, option, AMOUNT_BYTES, 0.125, 8, otherwise);
}

// Without a context there is no cache, and its shape is not needed.
static void read_cache(const Question *question, DecodeProblem *problem) {
    problem->context = read_amount(question, OPTION_CONTEXT, AMOUNT_EXTENT, 0, LARGEST_EXTENT, 0);
    problem->longest_context = read_amount(question, OPTION_MAX_CONTEXT, AMOUNT_EXTENT,
                                           problem->context, LARGEST_EXTENT, problem->context);
    double absent = problem->longest_context > 0 ? REQUIRED : 0;
    problem->layers =
        read_amount(question, OPTION_LAYERS, AMOUNT_EXTENT, 1, MOST_OF_A_PART, absent);
    problem->kv_heads =
        read_amount(question, OPTION_KV_HEADS, AMOUNT_EXTENT, 1, MOST_OF_A_PART, absent);
    problem->head_size =
        read_amount(question, OPTION_HEAD_DIM, AMOUNT_EXTENT, 1, MOST_OF_A_PART, absent);
    problem->kv_value_bytes = read_value_bytes(question, OPTION_KV_BYTES, problem->weight_bytes);
    problem->page_tokens = read_extent(question, OPTION_PAGE_TOKENS, 0);
}

static DecodeProblem read_problem(const Question *question) {
    DecodeProblem problem = {.in_graph = is_given(question, OPTION_GRAPH)};
    problem.parameters =
        read_amount(question, OPTION_PARAMS, AMOUNT_QUANTITY, 1, MOST_PARAMETERS, REQUIRED);
    problem.weight_bytes = read_value_bytes(question, OPTION_WEIGHT_BYTES, 2);
    problem.batch = read_extent(question, OPTION_BATCH, 1);
    read_cache(question, &problem);
    problem.gpus = read_amount(question, OPTION_TENSOR_PARALLEL, AMOUNT_EXTENT, 1, MOST_GPUS, 1);
    problem.link_bandwidth =
        1e9 * read_amount(question, OPTION_LINK_GBPS, AMOUNT_REAL, 0.1, 1e6, 450);
    problem.link_latency = 1000 * read_amount(question, OPTION_LINK_US, AMOUNT_REAL, 0, 1e6, 10);
    problem.drafted = read_amount(question, OPTION_DRAFT, AMOUNT_EXTENT, 0, MOST_DRAFTED, 0);
    problem.acceptance =
        read_amount(question, OPTION_ACCEPT, AMOUNT_REAL, 0, 1, problem.drafted > 0 ? REQUIRED : 0);
    problem.draft_parameters = read_amount(question, OPTION_DRAFT_PARAMS, AMOUNT_QUANTITY, 0,
                                           problem.parameters, problem.parameters / 10);
    problem.kernels_in_layer =
        read_amount(question, OPTION_LAYER_KERNELS, AMOUNT_EXTENT, 1, MOST_OF_A_PART, 10);
    problem.type = read_type(question, "fp16");
    require_with(question, OPTION_ACCEPT, OPTION_DRAFT);
    require_with(question, OPTION_DRAFT_PARAMS, OPTION_DRAFT);
    require_with(question, OPTION_LAYER_KERNELS, OPTION_LAYERS);
    if (problem.gpus > 1)
        require_with(question, OPTION_TENSOR_PARALLEL, OPTION_LAYERS);
    return problem;
}

static void answer_memory(const Question *question, const DecodeProblem *problem,
                          const DecodeAnswer *found) {
    Answer *answer = question->answer;
    answer_number(answer, "kv_cache_bytes", ceil(found->kv_bytes));
    answer_number(answer, "kv_reserved_bytes", ceil(found->kv_reserved));
    answer_number(answer, "bytes_on_a_gpu", found->bytes_on_a_gpu);
    answer_flag(answer, "fits", found->fits);
    answer_number(answer, "largest_batch", found->kv_reserved > 0 ? found->largest_batch : NAN);
    if (found->kv_reserved > 0)
        answer_row(answer, "KV cache", "%s in use, of %s reserved %s",
                   label_bytes(found->kv_bytes).text, label_bytes(found->kv_reserved).text,
                   problem->page_tokens > 0 ? "in pages" : "contiguously");
    answer_row(answer, "Memory", "%s of %s on each GPU: it %s",
               label_bytes(found->bytes_on_a_gpu).text,
               label_bytes((double)question->config->dram_size).text,
               found->fits ? "fits" : "DOES NOT FIT, and the times suppose that it did");
    if (found->largest_batch > 0)
        text_add(&answer->text, "; the largest batch is %.0f", found->largest_batch);
}

static void answer_speculation(Answer *answer, const DecodeProblem *problem,
                               const DecodeAnswer *found) {
    answer_number(answer, "tokens_per_round", found->tokens_per_round);
    answer_number(answer, "speedup", found->speedup);
    answer_number(answer, "draft_ms", found->drafting / 1e6);
    answer_number(answer, "verify_ms", found->verifying / 1e6);
    answer_number(answer, "break_even_acceptance", found->break_even < 0 ? NAN : found->break_even);
    if (problem->drafted == 0)
        return;
    answer_row(answer, "Speculation",
               "%.2f tokens a round, for %s to draft with %.3g billion parameters and %s to verify",
               found->tokens_per_round, label_time(found->drafting).text,
               problem->draft_parameters / 1e9, label_time(found->verifying).text);
    answer_row(answer, "Speed-up", "%.2f; ", found->speedup);
    if (found->break_even < 0)
        text_add(&answer->text, "no acceptance rate pays for the drafting");
    else
        text_add(&answer->text, "it breaks even at an acceptance rate of %.2f", found->break_even);
}

static void respond(const Question *question) {
    DecodeProblem problem = read_problem(question);
    DecodeAnswer found;
    if (failed(question->error) ||
        !model_decode(question->config, problem, &found, question->error))
        return;
    Answer *answer = question->answer;
    Need needs[NEEDS_OF_A_PREDICTION];
    Need limiter = list_needs(&found.step, needs);
    double rate = 1e9 * problem.batch / found.token;
    text_add(&answer->text, "%.4g billion parameters, a batch of %.0f, on %.0f GPU%s",
             problem.parameters / 1e9, problem.batch, problem.gpus, plural((uint64_t)problem.gpus));
    answer_number(answer, "token_ms", found.token / 1e6);
    answer_number(answer, "tokens_per_second", rate);
    answer_string(answer, "limiter", limiter.name);
    answer_number(answer, "ridge_point", found.ridge_point);
    answer_number(answer, "intensity", found.intensity);
    answer_number(answer, "weight_stream_ms", found.weight_stream / 1e6);
    answer_number(answer, "step_ms", found.step.time / 1e6);
    answer_number(answer, "step_in_stream_ms", found.step_in_stream / 1e6);
    answer_number(answer, "step_in_graph_ms", found.step_in_graph / 1e6);
    answer_number(answer, "exchange_ms", found.exchanges / 1e6);
    answer_row(answer, "Token", "%s; %.1f a second over the batch", label_time(found.token).text,
               rate);
    answer_row(answer, "Limited by", "%s", limiter.what);
    answer_row(answer, "Roofline",
               "%.4g FLOP for each byte of weights, and the ridge point is %.2f", found.intensity,
               found.ridge_point);
    answer_row(answer, "Weights", "%.2f ms to stream at the datasheet's bandwidth",
               found.weight_stream / 1e6);
    if (problem.layers > 0)
        answer_row(answer, "Plain step", "%s with %.0f launches, or %s as a graph",
                   label_time(found.step_in_stream).text, problem.layers * problem.kernels_in_layer,
                   label_time(found.step_in_graph).text);
    if (problem.gpus > 1)
        answer_row(answer, "Between GPUs", "%s of each step", label_time(found.exchanges).text);
    answer_memory(question, &problem, &found);
    answer_speculation(answer, &problem, &found);
    answer_chart(question, &found.step);
}

bool command_model_decode(const Arguments *arguments, Error *error) {
    return ask("decode", respond, arguments, error);
}
