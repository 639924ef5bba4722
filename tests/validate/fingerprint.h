// Hashes of all that a result depends on.
#pragma once

#include <stdint.h>

uint64_t with_text(uint64_t hash, const char *text);

// Of the file's contents; one that cannot be read counts as empty.
uint64_t with_file(uint64_t hash, const char *path);
