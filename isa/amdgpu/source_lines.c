// Source lines from llvm-symbolizer, which also knows where each inlined function was called.
#include "isa/amdgpu/listing.h"
#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"

#include <inttypes.h>
#include <string.h>

enum { WORD = 4, ADDRESSES_AT_ONCE = 1 << 14, MOST_FRAMES = 64 };

// The target is "lines-FIRST-LAST", and each word between those addresses is looked up.
static bool run_symbolizer(const char *target, const char *input, const char *output, Text *printed,
                           Error *error) {
    (void)output;
    char *rest = NULL;
    uint64_t address = strtoull(strchr(target, '-') + 1, &rest, 16);
    uint64_t last = strtoull(rest + 1, NULL, 16);
    char *tool = find_llvm_tool("llvm-symbolizer", error);
    while (!failed(error) && address <= last) {
        Notes words = {0};
        const char *const first[] = {
            tool,         "--obj", input, "--inlines", "--functions=none", "--output-style=GNU",
            "--addresses"};
        for (size_t i = 0; i < COUNT_OF(first); i++)
            ARRAY_PUSH(&words, copy_string(first[i]));
        for (; address <= last && words.count < ADDRESSES_AT_ONCE; address += WORD)
            ARRAY_PUSH(&words, format_string("0x%" PRIx64, address));
        ARRAY_PUSH(&words, NULL);
        run_tool((const char *const *)words.items, printed, error);
        notes_free(&words);
    }
    free(tool);
    return !failed(error);
}

typedef struct {
    const char *file;
    uint32_t line;
} Frame;

// "file:line", perhaps with " (discriminator 1)".
static Frame read_frame(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon)
        return (Frame){text, 0};
    *colon = '\0';
    return (Frame){text, (uint32_t)strtoul(colon + 1, NULL, 10)};
}

// The innermost frame that is in the same file as the outermost, which is the last.
static Frame own_frame(const Frame *frames, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (frames[i].line && strcmp(frames[i].file, frames[count - 1].file) == 0)
            return frames[i];
    }
    return (Frame){0};
}

// Each address is followed by its frames. Code that the compiler made up keeps the line before it.
static void read_places(AmdListing *listing) {
    char *rest = NULL;
    char *line = strtok_r((char *)listing->places.items, "\n", &rest);
    Frame last = {0};
    ARRAY_FOR_EACH(ListedInstruction, instruction, &listing->instructions) {
        while (line &&
               !(starts_with(line, "0x") && strtoull(line, NULL, 16) >= instruction->address))
            line = strtok_r(NULL, "\n", &rest);
        Frame frames[MOST_FRAMES];
        size_t count = 0;
        while (line && (line = strtok_r(NULL, "\n", &rest)) && !starts_with(line, "0x")) {
            count += count < MOST_FRAMES;
            frames[count - 1] = read_frame(line);
        }
        Frame own = own_frame(frames, count);
        if (own.line || !count || !last.file || strcmp(frames[count - 1].file, last.file) != 0)
            last = own;
        instruction->file = last.file;
        instruction->line = last.line;
    }
}

bool amd_listing_add_lines(AmdListing *listing, const CodeObject *object, Error *error) {
    static const char section[] = ".debug_line";
    size_t count = listing->instructions.count;
    if (!count || !memmem(object->image.items, object->image.count, section, sizeof section))
        return true;
    char *target =
        format_string("lines-%" PRIx64 "-%" PRIx64, listing->instructions.items[0].address,
                      listing->instructions.items[count - 1].address);
    if (!run_cached(run_symbolizer, target, &object->image, &listing->places, error))
        return false;
    read_places(listing);
    return true;
}
