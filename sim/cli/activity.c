#include "sim/cli/activity.h"

#include "sim/base/host_clock.h"
#include "sim/cli/commands.h"

#include <unistd.h>

#define SECOND UINT64_C(1000000000)
#define SHOWN_AFTER (SECOND / 4)
#define NOTICE_AFTER (10 * SECOND)

void activity_set(ActivityLine *line, const char *text) {
    uint64_t now = host_nanoseconds();
    if (!line->doing.count)
        line->began = now;
    else if (!*text)
        line->spent += now - line->began;
    line->doing.count = 0;
    text_add(&line->doing, "%s", text);
    if (!*text)
        activity_erase(line);
}

// The cursor stays at the start of the line, so that the program's own output replaces it.
void activity_show(ActivityLine *line) {
    uint64_t waited = line->doing.count ? host_nanoseconds() - line->began : 0;
    if (waited < SHOWN_AFTER)
        return;
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%.64s, %.0f s\033[K\r", text_string(&line->doing),
                (double)waited / SECOND);
        line->is_visible = true;
    } else if (!line->has_given_notice && line->spent + waited > NOTICE_AFTER) {
        print_note("compiling and disassembling kernels as they are first used, which may take "
                   "minutes; later runs find them in the cache");
        line->has_given_notice = true;
    }
}

void activity_erase(ActivityLine *line) {
    if (line->is_visible)
        fputs("\r\033[K", stderr);
    line->is_visible = false;
}

void activity_free(ActivityLine *line) {
    activity_erase(line);
    text_free(&line->doing);
}
