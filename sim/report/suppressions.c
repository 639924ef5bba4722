#include "sim/report/suppressions.h"

#include "sim/base/demangle.h"
#include "sim/base/line_reader.h"
#include "sim/report/kernel_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define BLANKS " \t"

// A lambda's name has a '#' in it, so a comment must follow a blank.
static void cut_comment(char *text) {
    char *end = text;
    while (*end && !(*end == '#' && (end == text || strchr(BLANKS, end[-1]))))
        end++;
    while (end > text && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
}

static bool read_kind(Suppression *rule, const char *word, Error *error) {
    rule->is_for_any_kind = strcmp(word, "*") == 0;
    if (rule->is_for_any_kind)
        return true;
    Suggestion suggestion = suggest_for(word);
    for (rule->kind = 0; rule->kind < FINDING_KIND_COUNT; rule->kind++) {
        if (strcasecmp(word, finding_kind_name(rule->kind)) == 0)
            return true;
        suggestion_offer(&suggestion, finding_kind_name(rule->kind));
    }
    error_set(
        error, rule->place,
        "'%.60s' is no kind of finding; did you mean '%s'? A rule is KIND PLACE, and KIND is ",
        word, suggestion.nearest);
    for (FindingKind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        text_add(&error->message, "%s, ", finding_kind_name(kind));
    text_add(&error->message, "or *");
    return false;
}

// Takes ":LINE" off the end. A colon that a letter follows belongs to a C++ name.
static bool read_line_number(Suppression *rule, char *place, Error *error) {
    char *colon = strrchr(place, ':');
    const char *digits = colon ? colon + 1 + strspn(colon + 1, BLANKS) : NULL;
    if (!colon || (*digits && !isdigit((unsigned char)*digits)))
        return true;
    uint64_t line = 0;
    if (colon == place || !parse_unsigned(digits, 10, &line) || !line || line > UINT32_MAX)
        return FAIL(error, rule->place, "'%.200s' is not FILE:LINE, with one line number from 1 up",
                    place);
    rule->line = (uint32_t)line;
    *colon = '\0';
    return true;
}

static bool read_rule(Suppressions *rules, char *text, Place at, Error *error) {
    cut_comment(text);
    char *kind = text + strspn(text, BLANKS);
    if (!*kind)
        return true;
    char *kind_end = kind + strcspn(kind, BLANKS);
    char *place = kind_end + strspn(kind_end, BLANKS);
    *kind_end = '\0';
    Suppression rule = {.place = at};
    if (!read_kind(&rule, kind, error) || !read_line_number(&rule, place, error))
        return false;
    if (!*place)
        return FAIL(error, at, "'%s' needs a place after it: a kernel's name, FILE, FILE:LINE or *",
                    kind);
    rule.pattern = copy_string(place + (starts_with(place, "./") ? 2 : 0));
    ARRAY_PUSH(rules, rule);
    return true;
}

bool suppressions_read(Suppressions *rules, const char *path, Error *error) {
    LineReader *reader = line_reader_open(path, error);
    for (Line line; reader && !failed(error) && line_reader_next(reader, &line, error);) {
        if (strlen(line.text) < line.length)
            error_set(error, line_reader_place(reader),
                      "this line has a zero byte; save the file as UTF-8 text");
        else
            read_rule(rules, line.text, line_reader_place(reader), error);
    }
    line_reader_close(reader);
    return !failed(error);
}

void suppressions_free(Suppressions *rules) {
    ARRAY_FOR_EACH(Suppression, rule, rules)
        free(rule->pattern);
    free(rules->items);
    *rules = (Suppressions){0};
}

// A name that was pasted from a report matches even if it has brackets.
static bool fits(const char *pattern, const char *text) {
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

// These are the ways that reports and people write a kernel's name. A party that is no kernel's
// thread has an empty name, which only "*" matches.
static Notes spellings_of(const char *mangled) {
    Notes names = {0};
    ARRAY_PUSH(&names, copy_string(mangled ? mangled : ""));
    if (!mangled)
        return names;
    char *scoped = demangle_short(mangled);
    char *unscoped = unscoped_kernel_name(mangled);
    ARRAY_PUSH(&names, demangle(mangled));
    ARRAY_PUSH(&names, scoped);
    ARRAY_PUSH(&names, unscoped);
    ARRAY_PUSH(&names, copy_chars(scoped, strcspn(scoped, "<")));
    ARRAY_PUSH(&names, copy_chars(unscoped, strcspn(unscoped, "<")));
    return names;
}

static bool matches_kernel(const Suppression *rule, const Notes *spellings) {
    ARRAY_FOR_EACH(char *const, name, spellings) {
        if (!rule->line && fits(rule->pattern, *name))
            return true;
    }
    return false;
}

// Leading folders may be left out, since they differ between checkouts. A pattern must look like a
// file's, or "*sum*" would match every kernel under a folder called "summer".
static bool matches_file(const Suppression *rule, const Party *party) {
    if (rule->line ? rule->line != party->line : !strpbrk(rule->pattern, "./"))
        return false;
    for (const char *tail = party->file ? party->file : "";; tail++) {
        if (fits(rule->pattern, tail))
            return true;
        if (!(tail = strchr(tail, '/')))
            return false;
    }
}

bool suppressions_match(Suppressions *rules, const Finding *finding) {
    bool is_matched = false;
    for (unsigned i = 0; rules->count && i < finding->party_count; i++) {
        const Party *party = &finding->parties[i];
        Notes spellings = spellings_of(party->kernel);
        ARRAY_FOR_EACH(Suppression, rule, rules) {
            if ((rule->is_for_any_kind || rule->kind == finding->kind) &&
                (matches_kernel(rule, &spellings) || matches_file(rule, party)))
                is_matched = rule->has_matched = true;
        }
        notes_free(&spellings);
    }
    return is_matched;
}

void note_unused_suppressions(const Suppressions *rules, Notes *notes) {
    ARRAY_FOR_EACH(const Suppression, rule, rules) {
        if (rule->has_matched)
            continue;
        Text note = {0};
        text_add_place(&note, rule->place);
        text_add(&note, ": the rule '%s %s%s%.0u' matched no finding",
                 rule->is_for_any_kind ? "*" : finding_kind_name(rule->kind), rule->pattern,
                 rule->line ? ":" : "", rule->line);
        make_printable(note.items, false);
        ARRAY_PUSH(notes, note.items);
    }
}
