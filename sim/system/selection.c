#include "sim/system/selection.h"

#include "sim/base/demangle.h"
#include "sim/base/ranges.h"

#include <fnmatch.h>
#include <string.h>

// Nsight Compute ends the name of a pushed range with a slash, and escapes a slash within a name.
static void add_range_pattern(Notes *patterns, const char *line, size_t length) {
    Text pattern = {0};
    length -= length && line[length - 1] == '/';
    for (const char *next = line; next < line + length; next++) {
        if (next[0] != '\\' || next[1] != '/')
            text_add(&pattern, strchr("\\[?", *next) ? "\\%c" : "%c", *next);
    }
    notes_add(patterns, "%s", text_string(&pattern));
    text_free(&pattern);
}

bool selection_init(Selection *selection, SelectionRules rules, Error *error) {
    *selection = (Selection){.rules = rules};
    for (const char *line = rules.ranges; line && *line; line += strcspn(line, "\n") + 1)
        add_range_pattern(&selection->range_patterns, line, strcspn(line, "\n"));
    if (!rules.kernel_pattern)
        return true;
    int status = regcomp(&selection->pattern, rules.kernel_pattern, REG_EXTENDED | REG_NOSUB);
    selection->has_pattern = status == 0;
    if (status == 0)
        return true;
    char reason[128];
    regerror(status, &selection->pattern, reason, sizeof reason);
    return FAIL(error, in_file("--kernel"), "'%s' is not a regular expression: %s",
                rules.kernel_pattern, reason);
}

void selection_free(Selection *selection) {
    if (selection->has_pattern)
        regfree(&selection->pattern);
    name_table_free(&selection->kernels);
    notes_free(&selection->range_patterns);
    free(selection->launches_left.items);
}

bool selection_covers(const Selection *selection, const Command *launch) {
    if (selection->rules.waits_for_profiler && !launch->is_profiled)
        return false;
    if (!selection->rules.ranges || !launch->ranges)
        return !selection->rules.ranges;
    char *path = ranges_path(launch->ranges);
    bool is_covered = false;
    // A pattern matches whole names, from any level of the path.
    for (const char *rest = path; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
        ARRAY_FOR_EACH(char *const, pattern, &selection->range_patterns)
            is_covered = is_covered || fnmatch(*pattern, rest, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
    }
    free(path);
    return is_covered;
}

static bool matches(const Selection *selection, const char *mangled) {
    if (!selection->has_pattern)
        return true;
    char *names[] = {copy_string(mangled), demangle(mangled), demangle_short(mangled)};
    bool found = false;
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        found = found || regexec(&selection->pattern, names[i], 0, NULL, 0) == 0;
        free(names[i]);
    }
    return found;
}

bool selection_takes(Selection *selection, const char *mangled) {
    uint32_t kernel = name_table_add(&selection->kernels, mangled);
    uint64_t allowed = selection->rules.invocations ? selection->rules.invocations : UINT64_MAX;
    if (kernel == selection->launches_left.count)
        ARRAY_PUSH(&selection->launches_left, matches(selection, mangled) ? allowed : 0);
    if (!selection->launches_left.items[kernel])
        return false;
    if (selection->passed_over < selection->rules.skipped) {
        selection->passed_over++;
        return false;
    }
    selection->launches_left.items[kernel]--;
    selection->timed++;
    return true;
}

bool selection_is_done(const Selection *selection) {
    return selection->rules.stop_after && selection->timed >= selection->rules.stop_after;
}

void selection_rewind(Selection *selection) {
    name_table_free(&selection->kernels);
    selection->launches_left.count = 0;
    selection->timed = selection->passed_over = 0;
}
