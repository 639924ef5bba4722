// Every row of a table with its error, for other tools.
#include "tests/validate/table.h"

#include "sim/base/files.h"

static void put_quoted(FILE *file, const char *text, char after) {
    fputc('"', file);
    for (; *text; text++)
        fprintf(file, "%s%c", *text == '"' ? "\"" : "", *text);
    fprintf(file, "\"%c", after);
}

static void put_row(FILE *file, const Row *row) {
    static const char *const units[] = {
        [MEASURE_NANOSECONDS] = "ns", [MEASURE_CYCLES] = "cycles", [MEASURE_PRINTED] = "printed"};
    put_quoted(file, row->program, ',');
    put_quoted(file, row->gpu, ',');
    put_quoted(file, row->name, ',');
    put_quoted(file, row->measure == MEASURE_PRINTED ? "" : row->selector, ',');
    put_quoted(file, row->args, ',');
    fprintf(file, "%s,%.10g,", units[row->measure], row->measured);
    if (row->failure)
        fputs(",,", file);
    else
        fprintf(file, "%.10g,%.2f,", row->simulated, percent_error(row));
    fprintf(file, "%d,%d,%d,%d,", row->held_out, row->sampled, row->rest_skipped,
            row->overruns_allowed);
    put_quoted(file, row->failure ? row->failure : "", ',');
    if (row->analytic > 0)
        fprintf(file, "%.10g,%.10g\n", row->analytic, row->roofline);
    else
        fputs(",\n", file);
}

bool table_write_errors(const Table *table, const char *folder, Error *error) {
    char *path = format_string("%s/errors.csv", folder);
    Output output = {0};
    bool written = output_open(&output, path, error);
    if (written) {
        fputs("program,gpu,kernel,mangled,args,unit,measured,simulated,error_pct,held_out,sampled,"
              "rest_skipped,overruns_allowed,failure,analytic,roofline\n",
              output.stream);
        ARRAY_FOR_EACH(const Row, row, table)
            put_row(output.stream, row);
        written = output_commit(&output, error);
    }
    output_close(&output);
    free(path);
    return written;
}
