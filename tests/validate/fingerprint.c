#include "tests/validate/fingerprint.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

uint64_t with_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text) + 1, hash);
}

uint64_t with_file(uint64_t hash, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return hash;
    char piece[1 << 16];
    for (size_t size = sizeof piece; size == sizeof piece;) {
        size = fread(piece, 1, sizeof piece, file);
        hash = XXH3_64bits_withSeed(piece, size, hash);
    }
    fclose(file);
    return hash;
}
