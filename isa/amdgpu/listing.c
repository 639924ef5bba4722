#include "isa/amdgpu/listing.h"

#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"

#include <string.h>

// The function that is being read.
typedef struct {
    uint64_t end;
    bool is_kernel;
    const char *file;
    uint32_t line;
    ARRAY(const char *) files; // of its instructions so far
    const char *own_file;      // that of its return, which is never inlined
} Position;

static bool run_objdump(const char *target, const char *input, const char *output, Text *printed,
                        Error *error) {
    (void)output;
    char *tool = find_llvm_tool("llvm-objdump", error);
    char *processor = format_string("--mcpu=%s", target);
    bool done = tool && run_tool((const char *const[]){tool, "--disassemble", "--line-numbers",
                                                       processor, input, NULL},
                                 printed, error);
    // One that is too old prints every word as data, which must not be cached.
    if (done && strstr(text_string(printed), "\t.long") && !strstr(text_string(printed), "\ts_"))
        done = FAIL(error, in_file(tool), "it does not know %s; install LLVM 19 or later", target);
    free(processor);
    free(tool);
    return done;
}

static void end_function(Position *position, AmdListing *listing) {
    uint32_t line = 0;
    for (size_t i = 0; i < position->files.count; i++) {
        ListedInstruction *instruction =
            &listing->instructions.items[listing->instructions.count - position->files.count + i];
        const char *file = position->files.items[i];
        if (file && position->own_file && strcmp(file, position->own_file) == 0)
            line = instruction->line;
        instruction->line = line;
        instruction->file = position->own_file;
    }
    free(position->files.items);
    *position = (Position){0};
}

// "0000000000001600 <name>:". Labels that are no function's change nothing.
static void read_label(char *line, const CodeObject *object, Position *position,
                       AmdListing *listing) {
    char *name = strchr(line, '<');
    if (!name || !ends_with(name, ">:"))
        return;
    name[strlen(name) - 2] = '\0';
    const AmdSymbol *symbol = code_object_symbol(object, name + 1);
    if (!symbol || !symbol->is_function)
        return;
    end_function(position, listing);
    position->end = symbol->size ? symbol->address + symbol->size : UINT64_MAX;
    ARRAY_FOR_EACH(const AmdKernel, kernel, &object->kernels)
        position->is_kernel |= strcmp(kernel->name, symbol->name) == 0;
}

// "; file:line"
static void read_source_line(char *line, Position *position) {
    char *colon = strrchr(line, ':');
    uint64_t number = 0;
    if (!colon || !parse_unsigned(colon + 1, 10, &number) || !number)
        return;
    *colon = '\0';
    position->file = line;
    position->line = (uint32_t)number;
}

// "text // address: words". Padding between functions is left out.
static void read_instruction(char *line, Position *position, AmdListing *listing) {
    char *comment = strstr(line, "//");
    if (!comment)
        return;
    char *next = NULL;
    ListedInstruction instruction = {.text = line,
                                     .address = strtoull(comment + 2, &next, 16),
                                     .line = position->line,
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
    ARRAY_PUSH(&position->files, position->file);
    if (!position->own_file && starts_with(line, position->is_kernel ? "s_endpgm" : "s_setpc"))
        position->own_file = position->file;
}

void amd_listing_parse(AmdListing *listing, const CodeObject *object) {
    Position position = {0};
    char *rest = NULL;
    for (char *line = strtok_r((char *)listing->text.items, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (*line == '\t')
            read_instruction(line + 1, &position, listing);
        else if (*line == ';')
            read_source_line(line, &position);
        else
            read_label(line, object, &position, listing);
    }
    end_function(&position, listing);
}

bool amd_listing_build(AmdListing *listing, const CodeObject *object, Error *error) {
    if (!run_cached(run_objdump, copy_string(label_arch(object->arch).text), &object->image,
                    &listing->text, error))
        return false;
    amd_listing_parse(listing, object);
    return true;
}

void amd_listing_free(AmdListing *listing) {
    free(listing->instructions.items);
    bytes_free(&listing->text);
}
