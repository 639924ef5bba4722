#include "sim/base/amount.h"

#include "sim/base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

// 0 for a unit that the kind does not have.
static double scale_of(AmountKind kind, const char *unit) {
    static const char prefixes[] = "kmgtpe";
    if (!*unit)
        return 1;
    if (kind == AMOUNT_REAL)
        return strcmp(unit, "%") == 0 ? 0.01 : 0;
    if (strcasecmp(unit, "b") == 0)
        return kind == AMOUNT_BYTES ? 1 : 1e9;
    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    if (!prefix)
        return 0;
    const char *rest = unit + 1;
    double power = (double)(prefix - prefixes + 1);
    if (!*rest)
        return pow(kind == AMOUNT_QUANTITY ? 1000 : 1024, power);
    if (strcasecmp(rest, "i") == 0 || (kind == AMOUNT_BYTES && strcasecmp(rest, "ib") == 0))
        return pow(1024, power);
    return kind == AMOUNT_BYTES && strcasecmp(rest, "b") == 0 ? pow(1000, power) : 0;
}

// Only between groups of three digits, so that a decimal comma is refused and not misread.
static void drop_separators(char *text) {
    char *kept = text;
    for (const char *at = text; *at; at++) {
        bool separates = (*at == ',' || *at == '_') && at > text && *text != '0' &&
                         strspn(at + 1, "0123456789") == 3;
        if (!separates)
            *kept++ = *at;
    }
    *kept = '\0';
}

bool parse_amount(AmountKind kind, const char *text, double *value) {
    if (!isdigit((unsigned char)text[text[0] == '.']) || strpbrk(text, "xX"))
        return false;
    char *plain = copy_string(text);
    char *unit = NULL;
    drop_separators(plain);
    double number = strtod(plain, &unit);
    double scale = scale_of(kind, unit + strspn(unit, " "));
    free(plain);
    *value = number * scale;
    return scale > 0 && isfinite(*value) && (kind != AMOUNT_EXTENT || *value == floor(*value));
}
