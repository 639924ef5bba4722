#include "isa/amdgpu/listing.h"

#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"

#include <string.h>

// The function that is being read.
typedef struct {
    uint64_t end;
    bool is_kernel;
} Position;

static bool run_objdump(const char *target, const char *input, const char *output, Text *printed,
                        Error *error) {
    (void)output;
    char *tool = find_llvm_tool("llvm-objdump", error);
    char *processor = format_string("--mcpu=%s", target);
    bool done =
        tool && run_tool((const char *const[]){tool, "--disassemble", processor, input, NULL},
                         printed, error);
    // One that is too old prints every word as data, which must not be cached.
    if (done && strstr(text_string(printed), "\t.long") && !strstr(text_string(printed), "\ts_"))
        done = FAIL(error, in_file(tool), "it does not know %s; install LLVM 19 or later", target);
    free(processor);
    free(tool);
    return done;
}

// "0000000000001600 <name>:". Labels that are no function's change nothing.
static void read_label(char *line, const CodeObject *object, Position *position) {
    char *name = strchr(line, '<');
    if (!name || !ends_with(name, ">:"))
        return;
    name[strlen(name) - 2] = '\0';
    const AmdSymbol *symbol = code_object_symbol(object, name + 1);
    if (!symbol || !symbol->is_function)
        return;
    *position = (Position){.end = symbol->size ? symbol->address + symbol->size : UINT64_MAX};
    ARRAY_FOR_EACH(const AmdKernel, kernel, &object->kernels)
        position->is_kernel |= strcmp(kernel->name, symbol->name) == 0;
}

// "text // address: words". Padding between functions is left out.
static void read_instruction(char *line, const Position *position, AmdListing *listing) {
    char *comment = strstr(line, "//");
    if (!comment)
        return;
    char *next = NULL;
    ListedInstruction instruction = {.text = line,
                                     .address = strtoull(comment + 2, &next, 16),
                                     .in_kernel = position->is_kernel};
    next += *next == ':';
    for (size_t i = 0; i < COUNT_OF(instruction.words) && *next == ' ' &&
                       strspn(next + 1, "0123456789ABCDEF") == 8;
         i++) {
        instruction.words[i] = (uint32_t)strtoul(next, &next, 16);
        instruction.size += 4;
    }
    while (comment > line && comment[-1] == ' ')
        comment--;
    *comment = '\0';
    if (!instruction.size || instruction.address >= position->end)
        return;
    ARRAY_PUSH(&listing->instructions, instruction);
}

void amd_listing_parse(AmdListing *listing, const CodeObject *object) {
    Position position = {0};
    char *rest = NULL;
    for (char *line = strtok_r((char *)listing->text.items, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (*line == '\t')
            read_instruction(line + 1, &position, listing);
        else
            read_label(line, object, &position);
    }
}

bool amd_listing_build(AmdListing *listing, const CodeObject *object, Error *error) {
    if (!run_cached(run_objdump, copy_string(label_arch(object->arch).text), &object->image,
                    &listing->text, error))
        return false;
    amd_listing_parse(listing, object);
    return amd_listing_add_lines(listing, object, error);
}

void amd_listing_free(AmdListing *listing) {
    free(listing->instructions.items);
    bytes_free(&listing->text);
    bytes_free(&listing->places);
}
