// Device printf. The arguments lie in a buffer, each aligned to its size.
#include "sim/exec/running.h"

#include <string.h>

typedef struct {
    Machine *machine;
    const SassWarp *warp;
    unsigned lane;
    uint64_t next;
    unsigned taken;
} Arguments;

static uint64_t take_argument(Arguments *arguments, unsigned size) {
    uint64_t value = 0;
    arguments->next = round_up(arguments->next, size);
    read_generic(arguments->machine, arguments->warp, arguments->lane, arguments->next, &value,
                 size);
    arguments->next += size;
    arguments->taken++;
    return value;
}

// The conversions are rebuilt from checked characters, so the host's printf can be given them.
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void convert(Arguments *arguments, Text *specification, char conversion, const char *length,
                    Text *out) {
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
        text_add(out, specification->items, (unsigned long long)take_argument(arguments, 8));
    } else if (integer || conversion == 'c') {
        text_add(out, specification->items, (unsigned)take_argument(arguments, 4));
    } else if (conversion == 'p') {
        text_add(out, specification->items, host_pointer(take_argument(arguments, 8)));
    } else if (conversion == 's') {
        Text string = {0};
        uint64_t address = take_argument(arguments, 8);
        if (!address || read_generic_string(arguments->machine, arguments->warp, arguments->lane,
                                            address, &string))
            text_add(out, specification->items, address ? text_string(&string) : "(null)");
        text_free(&string);
    } else {
        uint64_t bits = take_argument(arguments, 8);
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        text_add(out, specification->items, value);
    }
}

static const char *copy_number(Arguments *arguments, const char *format, Text *specification) {
    enum { LARGEST_WIDTH = 1 << 16 };
    if (*format == '*') {
        text_add(specification, "%d", (int32_t)take_argument(arguments, 4) % LARGEST_WIDTH);
        return format + 1;
    }
    int digits = (int)min_u64(strspn(format, "0123456789"), 5);
    text_add(specification, "%.*s", digits, format);
    return format + digits;
}

// Takes the conversion that starts after a '%', and returns what follows it.
static const char *print_one(Arguments *arguments, const char *format, Text *out) {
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

unsigned device_printf(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t format,
                       uint64_t arguments, Text *text) {
    Arguments list = {machine, warp, lane, arguments, 0};
    Text copy = {0};
    read_generic_string(machine, warp, lane, format, &copy);
    for (const char *next = text_string(&copy); *next && !machine->fault;) {
        if (*next != '%' || next[1] == '%') {
            text_add(text, "%c", *next);
            next += *next == '%' ? 2 : 1;
        } else {
            next = print_one(&list, next + 1, text);
        }
    }
    text_free(&copy);
    return list.taken;
}
