#include "sim/report/nsight/quantity.h"

#include "sim/base/bits.h"
#include "sim/base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

static size_t grouping_mark_at(const char *text, char decimal_mark) {
    const char *const marks[] = {
        decimal_mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (starts_with(text, marks[i]) && isdigit((unsigned char)text[strlen(marks[i])]))
            return strlen(marks[i]);
    }
    return 0;
}

// Copies the digits before the decimal mark, and returns what follows them; NULL if they are badly
// grouped. The last group has three, and others may have two, as in India.
static const char *take_whole_part(const char *text, char decimal_mark, Text *plain) {
    for (size_t groups = 0;; groups++) {
        size_t digits = strspn(text, DIGITS);
        size_t mark = grouping_mark_at(text + digits, decimal_mark);
        bool fits = !groups ? digits && (!mark || (digits <= 3 && *text != '0'))
                            : digits == 3 || (mark && digits == 2);
        if (!fits)
            return NULL;
        text_add(plain, "%.*s", (int)digits, text);
        text += digits + mark;
        if (!mark)
            return text;
    }
}

bool parse_grouped_number(const char *text, char decimal_mark, double *value) {
    Text plain = {0};
    const char *rest = take_whole_part(text, decimal_mark, &plain);
    bool valid = rest && (*rest == decimal_mark || !strchr(".,", *rest) || !*rest);
    if (valid) {
        text_add(&plain, "%s%s", *rest == decimal_mark ? "." : "", rest + (*rest == decimal_mark));
        char *end = NULL;
        *value = strtod(plain.items, &end);
        // A metric with instances is followed by their number or their values.
        valid = isfinite(*value) && !strpbrk(plain.items, "xX") &&
                (!*end || starts_with(end, " {") || starts_with(end, " ("));
    }
    text_free(&plain);
    return valid;
}

typedef struct {
    double factor;
    int seconds; // the power of them
    bool is_bytes, is_percent;
} Unit;

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static Unit plain_unit(const char *text, size_t length) {
    static const char *const counted[] = {"",        "cycle",     "inst",   "sector",
                                          "request", "wavefront", "warp",   "block",
                                          "thread",  "register",  "branch", "branches"};
    if (is_word(text, length, "s") || is_word(text, length, "second"))
        return (Unit){1, 1, false, false};
    if (is_word(text, length, "hz"))
        return (Unit){1, -1, false, false};
    if (is_word(text, length, "byte") || is_word(text, length, "b"))
        return (Unit){1, 0, true, false};
    if (is_word(text, length, "%"))
        return (Unit){1, 0, false, true};
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        if (is_word(text, length, counted[i]))
            return (Unit){.factor = 1};
    }
    return (Unit){.factor = NAN};
}

static Unit prefixed_unit(const char *text, size_t length) {
    static const struct {
        const char *text;
        double factor;
    } prefixes[] = {{"", 1},     {"n", 1e-9},    {"u", 1e-6},    {"\u00b5", 1e-6}, {"\u03bc", 1e-6},
                    {"m", 1e-3}, {"K", 1e3},     {"k", 1e3},     {"M", 1e6},       {"G", 1e9},
                    {"T", 1e12}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t skipped = strlen(prefixes[i].text);
        if ((skipped && skipped >= length) || !starts_with(text, prefixes[i].text))
            continue;
        Unit unit = plain_unit(text + skipped, length - skipped);
        unit.factor *= prefixes[i].factor;
        if (!isnan(unit.factor))
            return unit;
    }
    return (Unit){.factor = NAN};
}

double unit_factor(const char *printed, const char *wanted) {
    size_t length = strcspn(printed, "/");
    Unit unit = prefixed_unit(printed, length);
    if (printed[length]) {
        Unit divisor = prefixed_unit(printed + length + 1, strlen(printed + length + 1));
        unit.factor /= divisor.factor;
        unit.seconds -= divisor.seconds;
    }
    bool is_time = strcmp(wanted, "ns") == 0;
    bool agrees = unit.seconds == is_time - ends_with(wanted, "/s") &&
                  (!*printed || (unit.is_bytes == starts_with(wanted, "bytes") &&
                                 unit.is_percent == (strcmp(wanted, "%") == 0)));
    return agrees ? unit.factor * (is_time ? 1e9 : 1) : NAN;
}
