#include "sim/exec/printf.h"

#include "sim/base/bits.h"
#include "sim/exec/device_memory.h"

#include <locale.h>
#include <string.h>

// The conversions are rebuilt from checked characters, so the host's printf can be given them.
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void convert(PrintArguments *arguments, Text *specification, char conversion,
                    const char *length, Text *out) {
    bool wide = strpbrk(length, "lzjt") != NULL;
    bool integer = strchr("diouxX", conversion) != NULL;
    text_add(specification, "%s%c",
             !integer                    ? ""
             : wide                      ? "ll"
             : strcmp(length, "hh") == 0 ? "hh"
             : *length == 'h'            ? "h"
                                         : "",
             conversion);
    if (integer && wide) {
        text_add(out, specification->items,
                 (unsigned long long)arguments->take_number(arguments, 8));
    } else if (integer || conversion == 'c') {
        text_add(out, specification->items, (unsigned)arguments->take_number(arguments, 4));
    } else if (conversion == 'p') {
        text_add(out, specification->items, host_pointer(arguments->take_number(arguments, 8)));
    } else if (conversion == 's') {
        Text string = {0};
        arguments->take_string(arguments, &string);
        text_add(out, specification->items, text_string(&string));
        text_free(&string);
    } else {
        uint64_t bits = arguments->take_number(arguments, 8);
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        text_add(out, specification->items, value);
    }
}

static const char *copy_number(PrintArguments *arguments, const char *format, Text *specification) {
    enum { LARGEST_WIDTH = 1 << 16 };
    if (*format == '*') {
        text_add(specification, "%d",
                 (int32_t)arguments->take_number(arguments, 4) % LARGEST_WIDTH);
        return format + 1;
    }
    int digits = (int)min_u64(strspn(format, "0123456789"), 5);
    text_add(specification, "%.*s", digits, format);
    return format + digits;
}

// Takes the conversion that starts after a '%', and returns what follows it.
static const char *print_one(PrintArguments *arguments, const char *format, Text *out) {
    const char *start = format;
    Text specification = {0};
    int flags = (int)strspn(format, "#0- +");
    text_add(&specification, "%%%.*s", flags, format);
    format = copy_number(arguments, format + flags, &specification);
    if (*format == '.') {
        text_add(&specification, ".");
        format = copy_number(arguments, format + 1, &specification);
    }
    char *length = copy_chars(format, strspn(format, "hlLzjt"));
    format += strlen(length);
    if (*format && strchr("diouxXcpsfFeEgGaA", *format))
        convert(arguments, &specification, *format++, length, out);
    else
        text_add(out, "%%%.*s", (int)(format - start), start);
    free(length);
    text_free(&specification);
    return format;
}

void device_printf(const char *format, PrintArguments *arguments, Text *out) {
    locale_t ours = uselocale(LC_GLOBAL_LOCALE);
    while (*format) {
        if (*format != '%' || format[1] == '%') {
            text_add(out, "%c", *format);
            format += *format == '%' ? 2 : 1;
        } else {
            format = print_one(arguments, format + 1, out);
        }
    }
    uselocale(ours);
}
