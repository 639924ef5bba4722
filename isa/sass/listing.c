#include "isa/sass/listing.h"

#include "isa/sass/decode.h"
#include "isa/sass/routines.h"
#include "isa/sass/toolkit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// nvdisasm takes half a second to start, so it is given all of a function's neighbours too, up to
// about as much as it can do in that time again. When all are wanted, only memory sets a limit.
enum { BATCH_BYTES = 512 << 10, LARGE_BATCH_BYTES = 8 << 20 };

static bool is_code(const CubinSection *section) {
    return starts_with(section->name, ".text.") && section->data;
}

static uint64_t code_bytes(const Cubin *cubin, uint32_t index) {
    const CubinSection *section = &cubin->sections.items[index];
    return is_code(section) ? sass_bytes_of(cubin->arch, cubin_instruction_count(cubin, index)) : 0;
}

static void add_function(Listing *listing, const Cubin *cubin, uint32_t index) {
    const CubinSection *section = &cubin->sections.items[index];
    if (!is_code(section))
        return;
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        if (function->section == index)
            return;
    }
    uint32_t count = (uint32_t)cubin_instruction_count(cubin, index);
    ARRAY_PUSH(&listing->functions, (ListedFunction){index, (uint32_t)listing->count, count, 0});
    listing->count += count;
}

static void add_symbol(Listing *listing, const Cubin *cubin, uint32_t index) {
    const CubinSymbol *symbol = &cubin->symbols.items[index];
    if (symbol->section || !index || is_before_volta(cubin->arch)) {
        add_function(listing, cubin, symbol->section);
        return;
    }
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        if (function->routine == index)
            return;
    }
    Text text = {0};
    uint32_t count = sass_write_routine(symbol->name, 0, &text);
    text_free(&text);
    if (count)
        ARRAY_PUSH(&listing->functions,
                   (ListedFunction){0, (uint32_t)listing->count, count, index});
    listing->count += count;
}

static void add_functions_named_in(Listing *listing, const Cubin *cubin,
                                   const CubinSection *section) {
    ARRAY_FOR_EACH(const Relocation, relocation, &section->relocations) {
        const CubinSymbol *symbol = &cubin->symbols.items[relocation->symbol];
        if (!symbol->is_kernel)
            add_symbol(listing, cubin, relocation->symbol);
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
            bool is_call = relocates_call(relocation);
            bool is_return_address = &cubin->sections.items[symbol->section] == section;
            if (!is_call && !is_return_address && !symbol->is_kernel)
                add_symbol(listing, cubin, relocation->symbol);
        }
    }
    for (size_t i = 0; i < listing->functions.count; i++)
        add_functions_named_in(listing, cubin,
                               &cubin->sections.items[listing->functions.items[i].section]);
}

// A line is "/*0010*/  @P0 EXIT ;". Returns what follows that address, or NULL.
static const char *find_line(const Bytes *text, size_t from, uint64_t address) {
    char marker[32];
    int length = snprintf(marker, sizeof marker, "/*%04" PRIx64 "*/", address);
    const char *found = memmem(text->items + from, text->count - from, marker, (size_t)length);
    return found ? found + length : NULL;
}

// Searches the text once, so that no function's search begins at the top.
static void find_starts(Disassembly *batch, const Cubin *cubin) {
    size_t from = 0;
    uint64_t address = 0;
    batch->starts.count = 0;
    for (uint32_t i = batch->first_section; i < batch->end_section; i++) {
        const char *line =
            code_bytes(cubin, i)
                ? find_line(&batch->text, from, address + sass_offset_of(cubin->arch, 0))
                : NULL;
        ARRAY_PUSH(&batch->starts, from);
        from = line ? (size_t)(line - (const char *)batch->text.items) : from;
        address += code_bytes(cubin, i);
    }
}

// Batches depend only on the cubin, so each is disassembled once whichever kernels are run.
static bool load_batch(Disassembly *batch, const Cubin *cubin, uint32_t section, Error *error) {
    if (section >= batch->first_section && section < batch->end_section)
        return true;
    uint64_t limit = batch->is_for_all_kernels ? LARGE_BATCH_BYTES : BATCH_BYTES;
    for (batch->end_section = 0; batch->end_section <= section;) {
        batch->first_section = batch->end_section;
        for (uint64_t bytes = 0; bytes < limit && batch->end_section < cubin->sections.count;)
            bytes += code_bytes(cubin, batch->end_section++);
    }
    Bytes code = {0};
    for (uint32_t i = batch->first_section; i < batch->end_section; i++)
        put_bytes(&code, cubin->sections.items[i].data, code_bytes(cubin, i));
    bool done = disassemble(&code, cubin->arch, cubin->arch_specific, &batch->text, error);
    bytes_free(&code);
    if (done)
        find_starts(batch, cubin);
    else
        batch->end_section = 0;
    return done;
}

void disassembly_free(Disassembly *disassembly) {
    bytes_free(&disassembly->text);
    free(disassembly->starts.items);
}

// The text with its relative target, if it has one, moved by `distance`; newly allocated.
static char *moved_text(const char *start, size_t length, uint64_t distance) {
    static const char *const relative[] = {
        "BRA", "BSSY", "CALL.REL", "RET.REL", "LEPC", "ULEPC", "WARPSYNC.COLLECTIVE",
        "SSY", "PBK",  "PCNT",     "PRET",    "CAL "};
    char *text = copy_chars(start, length);
    const char *opcode = sass_after_guard(text);
    const char *last = strrchr(opcode, ' ');
    uint64_t target = 0;
    for (size_t i = 0; i < COUNT_OF(relative); i++) {
        if (starts_with(opcode, relative[i]) && last && starts_with(last, " 0x") &&
            parse_unsigned(last + 1, 16, &target)) {
            char *moved =
                format_string("%.*s 0x%" PRIx64, (int)(last - text), text, target + distance);
            free(text);
            return moved;
        }
    }
    return text;
}

static void parse_instruction(Listing *listing, size_t index, char *text, const uint8_t *encoding) {
    Instruction *instruction = &listing->instructions[index];
    instruction->pc = sass_offset_of(listing->arch, index);
    instruction->text = text;
    bool parsed = parse_statement(text, encoding, &listing->statements[index]);
    const char *problem =
        describe_statement(&listing->statements[index], encoding, listing->arch, instruction);
    listing->problems[index] = problem || parsed ? problem : "an operand is not supported";
}

static void add_table_targets(Listing *listing, const Cubin *cubin,
                              const ListedFunction *function) {
    JumpTargets targets = cubin_jump_targets(cubin, function->section);
    ARRAY_FOR_EACH(const JumpTarget, target, &targets) {
        uint64_t position = sass_index_at(listing->arch, target->from);
        Instruction *jump =
            &listing->instructions[function->first + (position < function->count ? position : 0)];
        if (!starts_with(jump->opcode, "BRX"))
            continue;
        char *text = format_string(
            "%s%s 0x%" PRIx64, jump->text, strstr(jump->text, " ->") ? "" : " ->",
            sass_offset_of(listing->arch,
                           function->first + sass_index_at(listing->arch, target->to)));
        free(jump->text);
        jump->text = text;
    }
    free(targets.items);
}

static bool parse_function(Listing *listing, const Cubin *cubin, const ListedFunction *function,
                           const Disassembly *batch, Error *error) {
    uint64_t start = 0;
    for (uint32_t i = batch->first_section; i < function->section; i++)
        start += code_bytes(cubin, i);
    const CubinSection *section = &cubin->sections.items[function->section];
    const char *top = (const char *)batch->text.items;
    const char *text = top + batch->starts.items[function->section - batch->first_section];
    for (size_t position = 0; position < function->count; position++) {
        uint64_t offset = sass_offset_of(cubin->arch, position);
        text = find_line(&batch->text, (size_t)(text - top), start + offset);
        if (!text)
            return FAIL(error, NOWHERE, "nvdisasm left out the instruction at 0x%" PRIx64 " of %s",
                        offset, section->name);
        text += strspn(text, " \t");
        size_t length = strcspn(text, ";(\n");
        while (length && text[length - 1] == ' ')
            length--;
        char *moved = moved_text(text, length, sass_bytes_of(cubin->arch, function->first) - start);
        uint8_t encoding[SASS_INSTRUCTION_BYTES];
        sass_read_encoding(listing->arch, section->data, position, moved, encoding);
        parse_instruction(listing, function->first + position, moved, encoding);
    }
    add_table_targets(listing, cubin, function);
    SourceLine *lines = NEW_ARRAY(SourceLine, function->count);
    cubin_source_lines(cubin, function->section, &listing->files, lines);
    for (size_t i = 0; i < function->count; i++) {
        listing->instructions[function->first + i].file = lines[i].file;
        listing->instructions[function->first + i].line = lines[i].line;
    }
    free(lines);
    return true;
}

static void parse_routine(Listing *listing, const Cubin *cubin, const ListedFunction *function) {
    Text text = {0};
    sass_write_routine(cubin->symbols.items[function->routine].name,
                       sass_bytes_of(cubin->arch, function->first), &text);
    size_t index = function->first;
    for (const char *line = text_string(&text); *line; line = strchr(line, '\n') + 1) {
        uint8_t encoding[SASS_INSTRUCTION_BYTES];
        sass_routine_encoding(line, encoding);
        parse_instruction(listing, index++, copy_chars(line, strcspn(line, "\n")), encoding);
    }
    text_free(&text);
}

bool listing_build_with(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel,
                        Disassembly *disassembly, Error *error) {
    *listing = (Listing){.arch = cubin->arch};
    if (cubin->arch < OLDEST_EXECUTED_ARCH)
        return FAIL(error, NOWHERE, "code for sm_%u cannot be decoded; the oldest is sm_60",
                    cubin->arch);
    find_functions(listing, cubin, kernel);
    listing->instructions = NEW_ARRAY(Instruction, listing->count);
    listing->statements = NEW_ARRAY(Statement, listing->count);
    listing->problems = NEW_ARRAY(const char *, listing->count);
    if (!listing->count || listing->functions.items[0].section != kernel->section)
        return FAIL(error, NOWHERE, "the kernel %s has no code", kernel->name);
    bool built = true;
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        if (function->routine)
            parse_routine(listing, cubin, function);
        else
            built = built && load_batch(disassembly, cubin, function->section, error) &&
                    parse_function(listing, cubin, function, disassembly, error);
    }
    return built;
}

bool listing_parse(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel,
                   const Bytes *text, Error *error) {
    Disassembly disassembly = {0};
    if (text) {
        disassembly.end_section = (uint32_t)cubin->sections.count;
        put_bytes(&disassembly.text, text->items, text->count);
        find_starts(&disassembly, cubin);
    }
    bool built = listing_build_with(listing, cubin, kernel, &disassembly, error);
    disassembly_free(&disassembly);
    return built;
}

bool listing_build(Listing *listing, const Cubin *cubin, const CubinSymbol *kernel, Error *error) {
    return listing_parse(listing, cubin, kernel, NULL, error);
}

void listing_free(Listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        instruction_free(&listing->instructions[i]);
    free(listing->functions.items);
    free(listing->instructions);
    free(listing->statements);
    free(listing->problems);
    name_table_free(&listing->files);
}
