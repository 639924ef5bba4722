// lanesim model attention
#include "sim/analytic/model/attention.h"
#include "sim/cli/model/question.h"

enum { MOST_HEADS = 1 << 16, LARGEST_HEAD = 1024 };

static AttentionProblem read_problem(const Question *question) {
    AttentionProblem problem = {.causal = is_given(question, OPTION_CAUSAL)};
    problem.keys = read_extent(question, OPTION_CONTEXT, REQUIRED);
    problem.queries = read_extent(question, OPTION_QUERIES, problem.keys);
    problem.batch = read_extent(question, OPTION_BATCH, 1);
    problem.heads = read_amount(question, OPTION_HEADS, AMOUNT_EXTENT, 1, MOST_HEADS, REQUIRED);
    problem.kv_heads =
        read_amount(question, OPTION_KV_HEADS, AMOUNT_EXTENT, 1, problem.heads, problem.heads);
    problem.head_size =
        read_amount(question, OPTION_HEAD_DIM, AMOUNT_EXTENT, 1, LARGEST_HEAD, REQUIRED);
    problem.blocks = read_extent(question, OPTION_TOP_K, 0);
    problem.block_size = read_extent(question, OPTION_KEY_BLOCK, 128);
    problem.polynomial = read_amount(question, OPTION_POLYNOMIAL, AMOUNT_REAL, 0, 1, -1);
    problem.type = read_type(question, "fp16");
    require_with(question, OPTION_KEY_BLOCK, OPTION_TOP_K);
    return problem;
}

static void respond(const Question *question) {
    AttentionProblem problem = read_problem(question);
    AttentionAnswer found;
    if (failed(question->error) ||
        !model_attention(question->config, problem, &found, question->error))
        return;
    Answer *answer = question->answer;
    text_add(&answer->text, "%.0f x %.0f heads of %.0f in %s, %.0f queries and %.0f keys",
             problem.batch, problem.heads, problem.head_size, problem.type->name, problem.queries,
             problem.keys);
    answer_string(answer, "dtype", problem.type->name);
    answer_time(question, &found.prediction);
    answer_number(answer, "visited_share", found.visited);
    answer_number(answer, "waves", found.waves);
    answer_number(answer, "polynomial_share", found.polynomial);
    answer_number(answer, "time_without_polynomials_ns", found.time_without);
    answer_row(answer, "Scores",
               "%.3g%% are worked out, in %.2f waves; %.0f head%s for each of keys and values",
               100 * found.visited, found.waves, problem.heads / problem.kv_heads,
               plural((uint64_t)(problem.heads / problem.kv_heads)));
    answer_row(answer, "Exponentials", "%.0f%% by polynomial", 100 * found.polynomial);
    if (found.polynomial > 0)
        text_add(&answer->text, "; with all on the SFU it would take %s",
                 label_time(found.time_without).text);
    answer_chart(question, &found.prediction);
}

bool command_model_attention(const Arguments *arguments, Error *error) {
    return ask("attention", respond, arguments, error);
}
