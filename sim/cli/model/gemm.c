// lanesim model gemm
#include "sim/analytic/model/gemm.h"
#include "sim/cli/model/question.h"

#include <string.h>

enum { TILE_UNIT = 8, LARGEST_SIDE = 1024 };

static Shape read_tile(const Question *question) {
    const char *text = question->arguments->values[OPTION_TILE];
    if (!text)
        return (Shape){0};
    double sides[3] = {0};
    size_t count = 0;
    bool valid = true;
    char *copy = copy_string(text);
    for (char *rest = copy; valid && rest; count++)
        valid = count < COUNT_OF(sides) &&
                parse_amount(AMOUNT_EXTENT, strsep(&rest, "xX"), &sides[count]) &&
                sides[count] >= TILE_UNIT && sides[count] <= LARGEST_SIDE &&
                fmod(sides[count], TILE_UNIT) == 0;
    free(copy);
    if (!valid || count < 2)
        error_set(question->error, in_file("--tile"),
                  "'%s' is not MxN or MxNxK, with multiples of %d from %d to %d", text, TILE_UNIT,
                  TILE_UNIT, LARGEST_SIDE);
    return (Shape){sides[0], sides[1], sides[2]};
}

static void answer_tiles(Answer *answer, const GemmAnswer *found) {
    answer_number(answer, "tile_m", found->tile.m);
    answer_number(answer, "tile_n", found->tile.n);
    answer_number(answer, "tile_k", found->tile.k);
    answer_number(answer, "stages", found->stages);
    answer_number(answer, "k_splits", found->splits);
    answer_flag(answer, "paired", found->paired);
    answer_number(answer, "waves", found->waves);
    answer_number(answer, "tile_efficiency", found->tile_efficiency);
    answer_number(answer, "wave_efficiency", found->wave_efficiency);
    answer_row(answer, "Tile", "%.0f x %.0f x %.0f for each SM%s, in %.0f stage%s", found->tile.m,
               found->tile.n, found->tile.k, found->paired ? " of a pair" : "", found->stages,
               plural((uint64_t)found->stages));
    if (found->splits > 1)
        text_add(&answer->text, "; K is split %.0f ways", found->splits);
    answer_row(answer, "Quantisation",
               "%.0f%% of the tiles' work is wanted; %.2f waves keep %.0f%% of the SMs busy",
               100 * found->tile_efficiency, found->waves, 100 * found->wave_efficiency);
}

static void answer_emulation(const Question *question, GemmProblem problem,
                             const GemmAnswer *found) {
    Answer *answer = question->answer;
    GemmAnswer plain;
    Error unused = {0};
    GemmProblem in_fp32 = {.shape = problem.shape, .type = type_named("fp32")};
    answer_number(answer, "splitting_ns", found->splitting);
    answer_row(answer, "Emulation", "%u products, after %s to split the inputs",
               problem.type->products, label_time(found->splitting).text);
    if (model_gemm(question->config, in_fp32, &plain, &unused)) {
        double speedup = plain.prediction.time / found->prediction.time;
        answer_number(answer, "speedup_over_fp32", speedup);
        text_add(&answer->text, "; %.2f times as fast as FP32", speedup);
    }
    error_free(&unused);
}

static void respond(const Question *question) {
    GemmProblem problem = {.sparse = is_given(question, OPTION_SPARSE)};
    problem.shape.m = read_extent(question, OPTION_M, REQUIRED);
    problem.shape.n = read_extent(question, OPTION_N, REQUIRED);
    problem.shape.k = read_extent(question, OPTION_K, REQUIRED);
    problem.type = read_type(question, "fp16");
    problem.tile = read_tile(question);
    GemmAnswer found;
    if (failed(question->error) || !model_gemm(question->config, problem, &found, question->error))
        return;
    Answer *answer = question->answer;
    text_add(&answer->text, "%.0f x %.0f x %.0f in %s%s", problem.shape.m, problem.shape.n,
             problem.shape.k, problem.type->name, problem.sparse ? ", 2:4 sparse" : "");
    answer_number(answer, "m", problem.shape.m);
    answer_number(answer, "n", problem.shape.n);
    answer_number(answer, "k", problem.shape.k);
    answer_string(answer, "dtype", problem.type->name);
    answer_flag(answer, "sparse", problem.sparse);
    answer_time(question, &found.prediction);
    answer_tiles(answer, &found);
    if (problem.type->parts > 1)
        answer_emulation(question, problem, &found);
    answer_chart(question, &found.prediction);
}

bool command_model_gemm(const Arguments *arguments, Error *error) {
    return ask("gemm", respond, arguments, error);
}
