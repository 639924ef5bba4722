// Numbers as people type them: 70e9, 70B, 4k, 1,024, 80GiB, 90%.
#pragma once

#include <stdbool.h>

typedef enum {
    AMOUNT_EXTENT,   // a whole number, such as a side or a context: k and M are powers of 1,024
    AMOUNT_QUANTITY, // such as parameters: k, M, B or G, T and P are powers of 1,000
    AMOUNT_BYTES,    // KiB and a bare k are binary, kB decimal
    AMOUNT_REAL,     // with no unit, or as a percentage
} AmountKind;

bool parse_amount(AmountKind kind, const char *text, double *value);
