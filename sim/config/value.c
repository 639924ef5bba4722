#include "sim/config/value.h"

#include "isa/arch.h"
#include "sim/base/bits.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    ValueKind kind;
    bool printed; // the first printed unit of a kind that suits a value is used for it
    const char *suffix;
    uint64_t scale;
} UnitOfMeasure;

static const UnitOfMeasure units[] = {
    {VALUE_COUNT, true, "", 1},
    {VALUE_CYCLES, true, "", 1},
    {VALUE_CYCLES, false, "cycles", 1},
    {VALUE_FINE_CYCLES, true, "", 1000},
    {VALUE_FINE_CYCLES, false, "cycles", 1000},
    {VALUE_SIZE, true, "GiB", MIB(1024)},
    {VALUE_SIZE, true, "MiB", MIB(1)},
    {VALUE_SIZE, true, "KiB", KIB(1)},
    {VALUE_SIZE, true, "B", 1},
    {VALUE_SIZE, false, "", 1},
    {VALUE_SIZE, false, "GB", 1000000000},
    {VALUE_SIZE, false, "MB", 1000000},
    {VALUE_SIZE, false, "kB", 1000},
    {VALUE_FREQUENCY, true, "MHz", MHZ(1)},
    {VALUE_FREQUENCY, false, "GHz", MHZ(1000)},
    {VALUE_BANDWIDTH, true, "GB/s", GBPS(1)},
    {VALUE_BANDWIDTH, false, "TB/s", GBPS(1000)},
    {VALUE_BANDWIDTH, false, "GiB/s", MIB(1024)},
    {VALUE_BANDWIDTH, false, "TiB/s", MIB(1024 * 1024)},
    {VALUE_TIME, true, "ns", NS(1)},
    {VALUE_TIME, false, "us", NS(1000)},
    {VALUE_TIME, false, "ps", 1},
    {VALUE_ENERGY, true, "pJ", PJ(1)},
    {VALUE_ENERGY, false, "nJ", PJ(1000)},
    {VALUE_ENERGY, false, "fJ", 1},
    {VALUE_POWER, true, "W", WATTS(1)},
    {VALUE_POWER, false, "mW", WATTS(1) / 1000},
    {VALUE_POWER, false, "kW", WATTS(1000)},
    {VALUE_VOLTAGE, true, "V", 1000},
    {VALUE_VOLTAGE, false, "mV", 1},
};

// The names that a kind chooses among, ending in NULL; or NULL for a kind that is a number.
static const char *const *choices_of(ValueKind kind) {
    static const char *const flags[] = {"false", "true", NULL};
    static const char *const compactions[] = {"none", "block", NULL};
    return kind == VALUE_FLAG ? flags : kind == VALUE_COMPACTION ? compactions : NULL;
}

static bool parse_number(ValueKind kind, const char *text, uint64_t *value) {
    char *suffix = NULL;
    double number = strtod(text, &suffix);
    if (!isdigit((unsigned char)text[text[0] == '.']) || strpbrk(text, "xX"))
        return false;
    suffix += strspn(suffix, " ");
    for (const UnitOfMeasure *unit = units; unit < units + COUNT_OF(units); unit++) {
        if (unit->kind != kind || strcasecmp(suffix, unit->suffix) != 0)
            continue;
        double scaled = number * (double)unit->scale;
        if (scaled > 1e18 || (unit->scale == 1 && scaled != floor(scaled)))
            return false;
        *value = (uint64_t)llround(scaled);
        return true;
    }
    return false;
}

static bool parse_carveouts(const char *text, uint64_t *set) {
    char *copy = copy_string(text);
    char *rest = NULL;
    bool valid = true;
    *set = 0;
    for (char *item = strtok_r(copy, ",", &rest); valid && item;
         item = strtok_r(NULL, ",", &rest)) {
        uint64_t bytes = 0;
        valid = parse_number(VALUE_SIZE, item + strspn(item, " "), &bytes) &&
                bytes % CARVEOUT_STEP == 0 && bytes / CARVEOUT_STEP < 64;
        *set |= valid ? bit((unsigned)(bytes / CARVEOUT_STEP)) : 0;
    }
    free(copy);
    return valid && *set;
}

static bool parse_arch(ValueType type, const char *text, uint64_t *value) {
    if (!starts_with(text, "gfx"))
        return parse_number(VALUE_COUNT, text, value) && *value >= type.least &&
               *value <= type.most;
    return parse_unsigned(text + 3, 16, value) && is_modelled_gfx(*value);
}

bool value_parse(ValueType type, const char *text, uint64_t *value) {
    if (type.kind == VALUE_ARCH)
        return parse_arch(type, text, value);
    if (type.kind == VALUE_CARVEOUTS)
        return parse_carveouts(text, value);
    const char *const *choices = choices_of(type.kind);
    if (!choices)
        return parse_number(type.kind, text, value) && *value >= type.least && *value <= type.most;
    if (type.kind == VALUE_FLAG && parse_unsigned(text, 10, value))
        return *value <= 1;
    for (*value = 0; choices[*value]; ++*value) {
        if (strcasecmp(text, choices[*value]) == 0)
            return true;
    }
    return false;
}

static void format_number(ValueKind kind, uint64_t value, Text *text) {
    for (const UnitOfMeasure *unit = units; unit < units + COUNT_OF(units); unit++) {
        bool suits = kind != VALUE_SIZE || unit->scale == 1 || (value && value % unit->scale == 0);
        if (unit->kind == kind && unit->printed && suits) {
            text_add(text, "%.16g%s", (double)value / (double)unit->scale, unit->suffix);
            return;
        }
    }
}

void value_format(ValueKind kind, uint64_t value, Text *text) {
    const char *const *choices = choices_of(kind);
    if (choices) {
        text_add(text, "%s", choices[value]);
    } else if (kind == VALUE_ARCH) {
        text_add(text, "%s",
                 label_arch(value).text + (isa_of(value) == ISA_SASS ? strlen("sm_") : 0));
    } else if (kind == VALUE_CARVEOUTS) {
        FOR_EACH_BIT(step, value) {
            text_add(text, "%s", step == lowest_bit(value) ? "" : ",");
            format_number(VALUE_SIZE, step * CARVEOUT_STEP, text);
        }
    } else {
        format_number(kind, value, text);
    }
}

void value_describe(ValueType type, Text *text) {
    static const char *const nouns[] = {
        [VALUE_COUNT] = "a whole number",  [VALUE_CYCLES] = "whole cycles",
        [VALUE_FINE_CYCLES] = "cycles",    [VALUE_SIZE] = "a size",
        [VALUE_FREQUENCY] = "a frequency", [VALUE_BANDWIDTH] = "a bandwidth",
        [VALUE_TIME] = "a time",           [VALUE_ENERGY] = "an energy",
        [VALUE_POWER] = "a power",         [VALUE_VOLTAGE] = "a voltage",
    };
    const char *const *choices = choices_of(type.kind);
    if (choices) {
        for (size_t i = 0; choices[i]; i++)
            text_add(text, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    } else if (type.kind == VALUE_ARCH) {
        text_add(text, "gfx90a, gfx942, or a whole number from %" PRIu64 " to %" PRIu64, type.least,
                 type.most);
    } else if (type.kind == VALUE_CARVEOUTS) {
        text_add(text, "multiples of 4KiB below 256KiB, with commas between");
    } else {
        text_add(text, "%s from ", nouns[type.kind]);
        format_number(type.kind, type.least, text);
        text_add(text, " to ");
        format_number(type.kind, type.most, text);
    }
}
