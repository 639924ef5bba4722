// The project's own measurements of the programs in tests/micro/.
#include "tests/validate/curve.h"

#include "sim/base/files.h"
#include "tests/validate/sheet.h"

#include <string.h>

static Curve *curve_for(Curves *curves, const char *gpu, const char *program) {
    ARRAY_FOR_EACH(Curve, curve, curves) {
        if (curve->own && strcmp(curve->gpu, gpu) == 0 && strcmp(curve->program, program) == 0)
            return curve;
    }
    ARRAY_PUSH(curves, (Curve){.name = format_string("own-%s", program),
                               .gpu = copy_string(gpu),
                               .program = copy_string(program),
                               .clock = "",
                               .board = "",
                               .own = true});
    return &curves->items[curves->count - 1];
}

static void add_row(Curves *curves, const char *gpu, const Sheet *sheet, Error *error) {
    const char *program = sheet_text(sheet, "program"), *label = sheet_text(sheet, "label");
    char *source = format_string("tests/micro/%s.cu", program);
    double value = sheet_number(sheet, "value", error);
    if (!path_exists(source)) {
        error_set(error, sheet->place, "there is no %s", source);
    } else if (!*label || !value) {
        error_set(error, sheet->place, "a row needs a label and a value");
    } else {
        Curve *curve = curve_for(curves, gpu, program);
        ARRAY_PUSH(&curve->points, (CurvePoint){copy_string(label), value});
    }
    free(source);
}

bool read_own_curves(Curves *curves, const char *path, Error *error) {
    char *gpu = copy_chars(base_name(path), strlen(base_name(path)) - strlen(".csv"));
    Sheet sheet;
    sheet_open(&sheet, path, "program label value", error);
    while (sheet_next(&sheet, error))
        add_row(curves, gpu, &sheet, error);
    sheet_close(&sheet);
    free(gpu);
    return !failed(error);
}
