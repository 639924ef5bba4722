#include "sim/cli/model/question.h"

#include "sim/cli/run_options.h"
#include "sim/report/energy_text.h"

bool ask(const char *model, void (*respond)(const Question *question), const Arguments *arguments,
         Error *error) {
    const char *gpu = arguments->values[OPTION_GPU];
    const char *path = arguments->values[OPTION_JSON];
    Config config = {0};
    Output json = {0};
    if (check_outputs_differ(arguments, error) &&
        load_gpu(gpu ? gpu : DEFAULT_GPU, arguments, &config, error) &&
        (!path || output_open(&json, path, error))) {
        Answer answer = answer_begin(model, &config);
        respond(&(Question){arguments, &config, &answer, error});
        answer_finish(&answer, &json, error);
    }
    output_close(&json);
    config_free(&config);
    return !failed(error);
}

double read_amount(const Question *question, OptionId option, AmountKind kind, double least,
                   double most, double otherwise) {
    static const char *const nouns[] = {[AMOUNT_EXTENT] = "a whole number",
                                        [AMOUNT_QUANTITY] = "a number",
                                        [AMOUNT_BYTES] = "a size in bytes",
                                        [AMOUNT_REAL] = "a number"};
    static const char *const examples[] = {[AMOUNT_EXTENT] = " (4k is 4096)",
                                           [AMOUNT_QUANTITY] = " (70B is 70e9)",
                                           [AMOUNT_BYTES] = " (such as 48KiB or 1.5GB)",
                                           [AMOUNT_REAL] = ""};
    const char *text = question->arguments->values[option];
    double value = otherwise;
    if (text ? parse_amount(kind, text, &value) && value >= least && value <= most : !isnan(value))
        return value;
    char *wrong =
        text ? format_string("'%s' is not", text) : copy_string("it is missing, and must be");
    error_set(question->error, in_file(option_name(option)), "%s %s from %.12g to %.12g%s", wrong,
              nouns[kind], least, most, examples[kind]);
    free(wrong);
    return least;
}

double read_extent(const Question *question, OptionId option, double otherwise) {
    return read_amount(question, option, AMOUNT_EXTENT, 1, LARGEST_EXTENT, otherwise);
}

const DataType *read_type(const Question *question, const char *otherwise) {
    unsigned choice = (unsigned)(type_named(otherwise) - data_types);
    choice_option(question->arguments, OPTION_DTYPE, &choice, question->error);
    return &data_types[choice];
}

void require_with(const Question *question, OptionId option, OptionId needed) {
    if (is_given(question, option) && !is_given(question, needed))
        error_set(question->error, in_file(option_name(option)), "it needs %s too",
                  option_name(needed));
}

void answer_time(const Question *question, const Prediction *prediction) {
    Answer *answer = question->answer;
    Need needs[NEEDS_OF_A_PREDICTION];
    Need limiter = list_needs(prediction, needs);
    double teraflops = prediction->operations / prediction->time / 1000;
    answer_number(answer, "time_ns", prediction->time);
    answer_number(answer, "roofline_ns", prediction->roofline);
    answer_number(answer, "tflops", teraflops);
    answer_string(answer, "limiter", limiter.name);
    answer_number(answer, "operations", prediction->operations);
    answer_number(answer, "dram_bytes", round(prediction->dram_bytes));
    answer_number(answer, "sustained_clock_mhz", prediction->hertz / 1e6);
    answer_row(answer, "Time", "%s, which is %.4g TFLOP/s", label_time(prediction->time).text,
               teraflops);
    answer_row(answer, "Roofline", "%s at the datasheet's peaks",
               label_time(prediction->roofline).text);
    answer_row(answer, "Limited by", "%s", limiter.what);
    Energy energy = find_energy(question->config, &prediction->actions, prediction->hertz,
                                prediction->time / 1e9);
    if (energy.is_known) {
        answer_number(answer, "energy_j", total_joules(&energy));
        answer_number(answer, "power_w", watts_of(&energy, prediction->time));
        Text words = {0};
        describe_joules(&energy, prediction->time, &words);
        answer_row(answer, "Energy", "%s", text_string(&words));
        text_free(&words);
    }
    if (prediction->hertz < (double)question->config->core_clock)
        answer_row(answer, "Clock",
                   "the power limit holds it to %.0f MHz (--set power.limit=0W lifts that)",
                   prediction->hertz / 1e6);
}

void answer_chart(const Question *question, const Prediction *prediction) {
    Need needs[NEEDS_OF_A_PREDICTION];
    list_needs(prediction, needs);
    answer_needs(question->answer, needs, COUNT_OF(needs), prediction->time);
}
