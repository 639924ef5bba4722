// Simulated against measured time, on logarithmic axes, as SVG.
#include "tests/validate/table.h"

#include "sim/base/files.h"

#include <math.h>
#include <string.h>

enum { LEFT = 70, TOP = 30, SIDE = 360, WIDTH = LEFT + SIDE + 30, HEIGHT = TOP + SIDE + 50 };

// Powers of ten of nanoseconds, on both axes.
typedef struct {
    int least, most;
} Decades;

static bool is_plotted(const Row *row, const char *gpu) {
    return !row->failure && row->unit_ns && row->simulated > 0 && strcmp(row->gpu, gpu) == 0;
}

static Decades decades_of(const Table *table, const char *gpu) {
    double least = INFINITY, most = 0;
    ARRAY_FOR_EACH(const Row, row, table) {
        if (is_plotted(row, gpu)) {
            least = fmin(least, fmin(row->measured, row->simulated) * row->unit_ns);
            most = fmax(most, fmax(row->measured, row->simulated) * row->unit_ns);
        }
    }
    if (!isnormal(least) || !isnormal(most))
        return (Decades){3, 6};
    return (Decades){(int)floor(log10(least)), (int)floor(log10(most)) + 1};
}

static double along(Decades decades, double nanoseconds) {
    return SIDE * (log10(nanoseconds) - decades.least) / (decades.most - decades.least);
}

static void draw_axes(FILE *file, Decades decades) {
    for (int decade = decades.least; decade <= decades.most; decade++) {
        static const char *const units[] = {"ns", "&#181;s", "ms", "s"};
        int unit = decade < 0 ? 0 : decade > 9 ? 3 : decade / 3;
        double number = pow(10, decade - 3 * unit);
        double x = LEFT + along(decades, pow(10, decade)), y = TOP + SIDE - (x - LEFT);
        fprintf(file, "<path d='M%.1f %dv%dM%d %.1fh%d' stroke='#ddd'/>\n", x, TOP, SIDE, LEFT, y,
                SIDE);
        fprintf(file, "<text x='%.1f' y='%d'>%g %s</text>\n", x, TOP + SIDE + 18, number,
                units[unit]);
        fprintf(file, "<text x='%d' y='%.1f' text-anchor='end'>%g %s</text>\n", LEFT - 6, y + 4,
                number, units[unit]);
    }
    fprintf(file, "<path d='M%d %dl%d -%d' stroke='#888'/>\n", LEFT, TOP + SIDE, SIDE, SIDE);
    fprintf(file, "<text x='%d' y='%d'>measured</text>\n", LEFT + SIDE / 2, HEIGHT - 10);
    fprintf(file, "<text transform='translate(16 %d) rotate(-90)'>simulated</text>\n",
            TOP + SIDE / 2);
}

static void draw_point(FILE *file, double x, double y, bool held_out) {
    if (held_out)
        fprintf(file, "<path d='M%.1f %.1fl4 4-4 4-4-4z' fill='#d55e00'/>\n", x, y - 4);
    else
        fprintf(file, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='#0072b2' opacity='.7'/>\n", x, y);
}

static void draw(FILE *file, const Table *table, const char *gpu) {
    Decades decades = decades_of(table, gpu);
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-size='12' "
            "font-family='sans-serif' text-anchor='middle'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='18' font-weight='bold'><![CDATA[%s]]></text>\n",
            WIDTH, HEIGHT, LEFT + SIDE / 2, base_name(gpu));
    draw_axes(file, decades);
    for (int held_out = 0; held_out <= 1; held_out++) {
        ARRAY_FOR_EACH(const Row, row, table) {
            if (is_plotted(row, gpu) && row->held_out == held_out)
                draw_point(file, LEFT + along(decades, row->measured * row->unit_ns),
                           TOP + SIDE - along(decades, row->simulated * row->unit_ns), held_out);
        }
        int y = TOP + 32 - 16 * held_out;
        draw_point(file, LEFT + 14, y, held_out);
        fprintf(file, "<text x='%d' y='%d' text-anchor='start'>%s</text>\n", LEFT + 24, y + 4,
                held_out ? "held out" : "the rest");
    }
    fputs("</svg>\n", file);
}

bool table_write_plot(const Table *table, const char *gpu, const char *folder, Error *error) {
    char *path = format_string("%s/%s.svg", folder, base_name(gpu));
    Output output = {0};
    bool written = output_open(&output, path, error);
    if (written) {
        draw(output.stream, table, gpu);
        written = output_commit(&output, error);
    }
    output_close(&output);
    free(path);
    return written;
}
