// lanesim model roofline
#include "sim/cli/model/question.h"

#define LARGEST_TOTAL 1e30

static void respond(const Question *question) {
    const Config *config = question->config;
    double operations =
        read_amount(question, OPTION_FLOPS, AMOUNT_QUANTITY, 0, LARGEST_TOTAL, REQUIRED);
    double bytes = read_amount(question, OPTION_BYTES, AMOUNT_BYTES, 1, LARGEST_TOTAL, REQUIRED);
    const DataType *type = read_type(question, "fp32");
    Engine engine;
    if (failed(question->error) || !find_engine(config, type, &engine, question->error))
        return;
    double peak = engine.peak / type->products;
    double bandwidth = (double)config->dram_bandwidth;
    double time = roofline_of(config, peak, operations, bytes);
    Prediction prediction = {.time = time, .needs[RESOURCE_DRAM] = 1e9 * bytes / bandwidth};
    prediction.needs[resource_of_engine(&engine)] = 1e9 * operations / peak;
    Need needs[NEEDS_OF_A_PREDICTION];
    Need limiter = list_needs(&prediction, needs);

    Answer *answer = question->answer;
    text_add(&answer->text, "%.4g operations in %s, and %s", operations, type->name,
             label_bytes(bytes).text);
    answer_string(answer, "dtype", type->name);
    answer_number(answer, "time_ns", time);
    answer_number(answer, "roofline_ns", time);
    answer_number(answer, "tflops", operations / time / 1000);
    answer_string(answer, "limiter", limiter.name);
    answer_number(answer, "intensity", operations / bytes);
    answer_number(answer, "ridge_point", peak / bandwidth);
    answer_number(answer, "peak_tflops", peak / 1e12);
    answer_row(answer, "Time", "at least %s, which is %.4g TFLOP/s of the datasheet's %.4g",
               label_time(time).text, operations / time / 1000, peak / 1e12);
    answer_row(answer, "Limited by", "%s", limiter.what);
    answer_row(answer, "Intensity", "%.4g FLOP a byte, and the ridge point is %.2f",
               operations / bytes, peak / bandwidth);
    answer_chart(question, &prediction);
}

bool command_model_roofline(const Arguments *arguments, Error *error) {
    return ask("roofline", respond, arguments, error);
}
