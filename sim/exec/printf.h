// Device printf, whatever way its arguments are passed.
#pragma once

#include "sim/base/text.h"

#include <stdint.h>

typedef struct PrintArguments PrintArguments;

struct PrintArguments {
    uint64_t (*take_number)(PrintArguments *arguments, unsigned bytes);
    void (*take_string)(PrintArguments *arguments, Text *string);
};

void device_printf(const char *format, PrintArguments *arguments, Text *out);
