#include "isa/sass/listing.h"

#include "isa/sass/decode.h"
#include "isa/sass/toolkit.h"

#include <string.h>

static void add_function(Listing *listing, const Cubin *cubin, uint32_t index) {
    const CubinSection *section = &cubin->sections.items[index];
    if (!starts_with(section->name, ".text.") || !section->data)
        return;
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        if (function->section == index)
            return;
    }
    uint32_t count = (uint32_t)(section->size / SASS_INSTRUCTION_BYTES);
    ARRAY_PUSH(&listing->functions, (ListedFunction){index, (uint32_t)listing->count, count});
    listing->count += count;
}

static void add_functions_named_in(Listing *listing, const Cubin *cubin,
                                   const CubinSection *section) {
    ARRAY_FOR_EACH(const Relocation, relocation, &section->relocations) {
        const CubinSymbol *symbol = &cubin->symbols.items[relocation->symbol];
        if (!symbol->is_kernel)
            add_function(listing, cubin, symbol->section);
    }
}

// A pointer to a function can come from data or from another kernel, so any function whose address
// is taken anywhere may be called. One that is only called by name is needed only by its callers.
static void find_functions(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel) {
    add_function(listing, cubin, kernel->section);
    ARRAY_FOR_EACH(const CubinSection, section, &cubin->sections) {
        if (strstr(section->name, "debug"))
            continue;
        ARRAY_FOR_EACH(const Relocation, relocation, &section->relocations) {
            const CubinSymbol *symbol = &cubin->symbols.items[relocation->symbol];
            bool is_call =
                relocation->type == RELOCATE_CALL || relocation->type == RELOCATE_CALL_SM90;
            bool is_return_address = &cubin->sections.items[symbol->section] == section;
            if (!is_call && !is_return_address && !symbol->is_kernel)
                add_function(listing, cubin, symbol->section);
        }
    }
    for (size_t i = 0; i < listing->functions.count; i++)
        add_functions_named_in(listing, cubin,
                               &cubin->sections.items[listing->functions.items[i].section]);
}

// A line is "/*0010*/  @P0 EXIT ;".
static void parse_line(Listing *listing, const Cubin *cubin, const Bytes *code, char *line) {
    char *text = NULL;
    line += strspn(line, " \t");
    uint64_t pc = starts_with(line, "/*") ? strtoull(line + 2, &text, 16) : UINT64_MAX;
    size_t index = pc / SASS_INSTRUCTION_BYTES;
    if (index >= listing->count || !starts_with(text, "*/") || listing->instructions[index].text)
        return;
    text += 2 + strspn(text + 2, " \t");
    size_t length = strcspn(text, ";(");
    while (length && text[length - 1] == ' ')
        length--;
    Instruction *instruction = &listing->instructions[index];
    const uint8_t *encoding = code->items + index * SASS_INSTRUCTION_BYTES;
    instruction->pc = pc;
    instruction->text = copy_chars(text, length);
    bool parsed = parse_statement(instruction->text, encoding, &listing->statements[index]);
    const char *problem =
        describe_statement(&listing->statements[index], encoding, cubin->arch, instruction);
    listing->problems[index] = problem || parsed ? problem : "an operand is not supported";
}

static bool parse_listing(Listing *listing, const Cubin *cubin, const Bytes *code, char *text,
                          Error *error) {
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        parse_line(listing, cubin, code, line);
    for (size_t i = 0; i < listing->count; i++) {
        if (!listing->instructions[i].text)
            return FAIL(error, NOWHERE, "nvdisasm left out the instruction at 0x%zx",
                        i * SASS_INSTRUCTION_BYTES);
    }
    uint32_t *lines = NEW_ARRAY(uint32_t, listing->count);
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions)
        cubin_source_lines(cubin, function->section, lines + function->first);
    for (size_t i = 0; i < listing->count; i++)
        listing->instructions[i].line = lines[i];
    free(lines);
    return true;
}

bool listing_build(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel, Error *error) {
    *listing = (Listing){0};
    if (cubin->arch < 70)
        return FAIL(error, NOWHERE, "code for sm_%u cannot be decoded; the oldest is sm_70",
                    cubin->arch);
    find_functions(listing, cubin, kernel);
    listing->instructions = NEW_ARRAY(Instruction, listing->count);
    listing->statements = NEW_ARRAY(Statement, listing->count);
    listing->problems = NEW_ARRAY(const char *, listing->count);
    if (!listing->count || listing->functions.items[0].section != kernel->section)
        return FAIL(error, NOWHERE, "the kernel %s has no code", kernel->name);
    Bytes code = {0};
    Bytes text = {0};
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions)
        put_bytes(&code, cubin->sections.items[function->section].data,
                  (size_t)function->count * SASS_INSTRUCTION_BYTES);
    bool built = disassemble(&code, cubin->arch, cubin->arch_specific, &text, error) &&
                 parse_listing(listing, cubin, &code, (char *)text.items, error);
    bytes_free(&code);
    bytes_free(&text);
    return built;
}

void listing_free(Listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        instruction_free(&listing->instructions[i]);
    free(listing->functions.items);
    free(listing->instructions);
    free(listing->statements);
    free(listing->problems);
}
