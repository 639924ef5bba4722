// A lab's question, table, picture and explanation: on a terminal, as JSON and as a page.
#include "sim/lab/lab.h"

#include "sim/base/version.h"
#include "sim/report/chart/charts.h"
#include "sim/report/html/page.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SCHEMA = 1, LINE_WIDTH = 92, NARROWEST_COLUMN = 8 };

#define FOR_EACH_COLUMN(column, lab)                                                               \
    for (const Column *column = (lab)->columns;                                                    \
         column < (lab)->columns + MOST_LAB_COLUMNS && column->field; column++)

double value_in_column(const Column *column, const Trial *trial) {
    double value =
        column->metric ? metric_named(&trial->metrics, column->metric) : column->value(trial);
    return isfinite(value) ? value : NAN;
}

char *heading_of(const Column *column) {
    char *heading = copy_string(column->heading);
    if (strchr(heading, '\n'))
        *strchr(heading, '\n') = ' ';
    return heading;
}

static Label label_cell(const Column *column, const Trial *trial) {
    double value = value_in_column(column, trial);
    Label label = {"-"};
    if (!isnan(value))
        snprintf(label.text, sizeof label.text, "%.*f", column->decimals, value);
    return label;
}

static char *describe_gpus(const Experiment *experiment) {
    const Lab *lab = experiment->lab;
    const Config *config = experiment->configs;
    if (lab->sms)
        return format_string("On %" PRIu64 " SM%s of %s, with %s of L2 and %.0f GB/s from DRAM",
                             config->sm_count, plural(config->sm_count), config->name,
                             label_bytes((double)config->l2_size).text,
                             (double)config->dram_bandwidth / 1e9);
    bool has_two = lab->gpus[1] && experiment->config_count > 1;
    return format_string("On %s%s%s", config->name, has_two ? " and " : "",
                         has_two ? config[1].name : "");
}

// Newly allocated.
static char *with_values(const Experiment *experiment, const char *text) {
    Text filled = {0};
    for (const char *open = NULL; (open = strchr(text, '{')); text = strchr(open, '}') + 1) {
        char *name = copy_chars(open + 1, strcspn(open + 1, "}"));
        text_add(&filled, "%.*s", (int)(open - text), text);
        for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++) {
            if (strcmp(config_keys[key].name, name) == 0)
                config_format(experiment->configs, key, config_value(experiment->configs, key),
                              &filled);
        }
        free(name);
    }
    text_add(&filled, "%s", text);
    return filled.items;
}

static void print_paragraphs(FILE *out, const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (length > LINE_WIDTH) {
            for (length = LINE_WIDTH; length && text[length] != ' ';)
                length--;
        }
        fprintf(out, "%.*s\n%s", (int)length, text, text[length] == '\n' ? "\n" : "");
        text += length + (text[length] != '\0');
    }
}

static void print_table(FILE *out, const Experiment *experiment) {
    int names = widest_name(experiment);
    for (size_t line = 0; line < 2 + experiment->trials.count; line++) {
        const Trial *trial = line < 2 ? NULL : &experiment->trials.items[line - 2];
        fprintf(out, "  %-*s", names, trial ? trial->name : "");
        FOR_EACH_COLUMN(column, experiment->lab) {
            const char *cut = strchr(column->heading, '\n');
            const char *lower = cut ? cut + 1 : column->heading;
            int upper = cut ? (int)(cut - column->heading) : 0;
            int width = (int)max_u64(max_u64((uint64_t)upper, strlen(lower)), NARROWEST_COLUMN);
            if (line)
                fprintf(out, "  %*s", width, trial ? label_cell(column, trial).text : lower);
            else
                fprintf(out, "  %*.*s", width, upper, column->heading);
        }
        fputc('\n', out);
    }
}

void print_sheet(FILE *out, const Experiment *experiment) {
    char *gpus = describe_gpus(experiment);
    char *question = with_values(experiment, experiment->lab->question);
    char *explanation = with_values(experiment, experiment->lab->explanation);
    fprintf(out, "%s\n\n", experiment->lab->topic);
    print_paragraphs(out, question);
    fprintf(out, "\n%s:\n", gpus);
    print_table(out, experiment);
    fprintf(out, "\n%s\n", text_string(&experiment->picture));
    print_paragraphs(out, explanation);
    free(question);
    free(explanation);
    free(gpus);
}

static json_t *json_of_row(const Lab *lab, const Trial *trial) {
    json_t *row = json_pack("{ss ss}", "name", trial->name, "gpu", trial->config->name);
    FOR_EACH_COLUMN(column, lab) {
        double value = value_in_column(column, trial);
        if (!isnan(value))
            json_object_set_new(row, column->field,
                                value == floor(value) && fabs(value) < 0x1p53
                                    ? json_integer((json_int_t)value)
                                    : json_real(value));
    }
    return row;
}

void write_sheet_json(FILE *out, const Experiment *experiment) {
    const Lab *lab = experiment->lab;
    json_t *rows = json_array();
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials)
        json_array_append_new(rows, json_of_row(lab, trial));
    char *question = with_values(experiment, lab->question);
    json_t *document =
        json_pack("{si ss ss ss so so}", "schema", SCHEMA, "version", LANESIM_VERSION, "lab",
                  lab->name, "question", question, "config_hash",
                  json_sprintf("%016" PRIx64, config_hash(experiment->configs)), "rows", rows);
    json_object_update(document, experiment->facts);
    json_dumpf(document, out, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    fputc('\n', out);
    json_decref(document);
    free(question);
}

static void add_chart(Text *page, const Experiment *experiment) {
    const Column *column = &experiment->lab->columns[experiment->lab->charted];
    Bar *bars = NEW_ARRAY(Bar, experiment->trials.count);
    char *title = heading_of(column);
    Text chart = {0};
    for (size_t i = 0; i < experiment->trials.count; i++) {
        const Trial *trial = &experiment->trials.items[i];
        bars[i] = (Bar){trial->name, fmax(value_in_column(column, trial), 0),
                        label_cell(column, trial), NULL};
    }
    if (experiment->chart.count)
        text_add(&chart, "%s", experiment->chart.items);
    else
        chart_bars(&chart, title, bars, experiment->trials.count, 0);
    add_figure(page, &chart);
    free(title);
    free(bars);
}

void write_sheet_page(FILE *out, const Experiment *experiment) {
    const Lab *lab = experiment->lab;
    char *gpus = describe_gpus(experiment);
    char *question = with_values(experiment, experiment->lab->question);
    char *explanation = with_values(experiment, experiment->lab->explanation);
    Text page = {0};
    page_begin(&page, lab->topic, gpus);
    add_element(&page, "h3", "%s", question);
    text_add(&page, "<div class=\"table\"><table><tr><th>");
    FOR_EACH_COLUMN(column, lab) {
        char *heading = heading_of(column);
        add_element(&page, "th", "%s", heading);
        free(heading);
    }
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        text_add(&page, "\n<tr>");
        add_element(&page, "td class=\"left\"", "%s", trial->name);
        FOR_EACH_COLUMN(column, lab)
            add_element(&page, "td", "%s", label_cell(column, trial).text);
    }
    text_add(&page, "</table></div>\n");
    char *rest = NULL;
    for (char *next = strtok_r(explanation, "\n", &rest); next; next = strtok_r(NULL, "\n", &rest))
        add_element(&page, "p", "%s", next);
    text_add(&page, "<div class=\"charts\">");
    add_chart(&page, experiment);
    text_add(&page, "<figure><pre>");
    for (const char *line = text_string(&experiment->picture); *line;
         line += strcspn(line, "\n") + 1) {
        add_element(&page, "span", "%.*s", (int)strcspn(line, "\n"), line);
        text_add(&page, "\n");
    }
    text_add(&page, "</pre></figure></div></main>\n");
    page_end(&page);
    write_text(out, &page);
    free(question);
    free(explanation);
    free(gpus);
}
