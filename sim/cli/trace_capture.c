// lanesim trace capture
#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/cli/tracer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A new one beside the output, so that no earlier capture is touched. Newly allocated, or NULL.
static char *make_capture_folder(const char *output, Error *error) {
    int stem = (int)(strlen(output) - strlen(".lst"));
    for (unsigned number = 1;; number++) {
        char *folder = number == 1 ? format_string("%.*s.capture", stem, output)
                                   : format_string("%.*s.capture-%u", stem, output, number);
        char *absolute = mkdir(folder, 0777) == 0 ? realpath(folder, NULL) : NULL;
        if (!absolute && errno != EEXIST)
            error_set(error, in_file(folder), "cannot make the folder: %s", strerror(errno));
        free(folder);
        if (absolute || failed(error))
            return absolute;
    }
}

static ImportChoice choose_launch(void *context, const char *mangled) {
    Selection *selection = context;
    if (selection_is_done(selection))
        return IMPORT_STOP;
    return selection_takes(selection, mangled) ? IMPORT_KEEP : IMPORT_SKIP;
}

static bool convert(const char *folder, const char *output, TraceOptions options, Error *error) {
    Trace *trace = open_trace_at(folder, options, error);
    if (trace && !trace->file.launches.count)
        error_set(error, in_file("--kernel"), "no kernel that was captured matches");
    else if (trace)
        check_and_save_trace(trace, output, error);
    trace_close(trace);
    return !failed(error);
}

// What the tracer wrote is never removed: it may have taken hours, and has the recorded times.
static void say_where_capture_is(const char *folder, const char *output, Error *error) {
    if (rmdir(folder) == 0) {
        text_add(&error->message, "\nThe tracer wrote nothing. The program must launch a kernel "
                                  "on a GPU of the tracer's vendor.");
    } else if (failed(error)) {
        text_add(&error->message,
                 "\nWhat the tracer wrote is kept. To try again from there: lanesim trace convert "
                 "'%s' '%s'",
                 folder, output);
    } else {
        printf("The tracer's own files are kept in %s\n", folder);
    }
}

bool command_trace_capture(const Arguments *arguments, Error *error) {
    const char *output = arguments->operands.items[0];
    // A forgotten operand would otherwise make the program the output.
    if (!ends_with(output, ".lst"))
        return FAIL(error, in_file(output),
                    "the first operand is the output, and must end in .lst");
    Selection selection;
    Tracer tracer = {0};
    TraceOptions options = {
        .compress_well = true, .choose = choose_launch, .choose_context = &selection};
    bool ready = read_selection(arguments, &selection, error) &&
                 read_trace_options(arguments, &options, error) && check_writable(output, error) &&
                 tracer_find(&tracer, arguments->values[OPTION_TRACER],
                             arguments->values[OPTION_TRACER_OPTIONS], selection.rules, error);
    char *folder = ready ? make_capture_folder(output, error) : NULL;
    if (folder) {
        if (tracer_run(&tracer, folder, arguments->operands.items + 1,
                       arguments->operands.count - 1, error))
            convert(folder, output, options, error);
        say_where_capture_is(folder, output, error);
    }
    free(folder);
    free(tracer.path);
    selection_free(&selection);
    return !failed(error);
}
