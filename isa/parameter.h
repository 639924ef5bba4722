// Where one of a kernel's parameters lies among the others.
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t offset, size;
} Parameter;
