// Source lines from a cubin's DWARF line table (versions 2 to 4). Its addresses are relocations
// against sections that have none of their own, which general DWARF readers do not expect.
#include "isa/sass/cubin.h"
#include "isa/sass/decode.h"

#include <string.h>

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONSTANT_ADD_PC = 8, FIXED_ADVANCE_PC };
// NVIDIA's own operation names the row that the following ones are inlined at, counted from 1.
enum { END_SEQUENCE = 1, SET_ADDRESS, INLINED_AT = 0x90 };

typedef struct {
    const Cubin *cubin;
    const CubinSection *table;
    uint32_t wanted_section;
    NameTable *files;
    SourceLine *lines;

    uint64_t step, line_range, first_special;
    int8_t line_base;
    ByteReader operand_counts, names;

    bool in_wanted;
    uint64_t address, line, file, own_file;
    const char *own_name; // NULL until it is needed
    uint64_t caller;
    ARRAY(uint32_t) rows; // of this sequence: the line of its own file that each is in, or 0
} LineProgram;

static uint64_t get_signed(ByteReader *reader) {
    size_t before = reader->left;
    uint64_t value = get_number(reader);
    unsigned bits = 7 * (unsigned)(before - reader->left);
    return bits && bits < 64 && (value & bit(bits - 1)) ? value | ~low_bits(bits) : value;
}

// Empty at the end of a list.
static ByteReader get_name(ByteReader *reader) {
    size_t length = reader->left ? strnlen((const char *)reader->next, reader->left) : 0;
    ByteReader name = get_slice(reader, length);
    get_byte(reader);
    return name;
}

// A header lists folders, and then files with their folders' numbers. Both count from 1.
static const char *name_of_file(const LineProgram *program, uint64_t number) {
    ByteReader reader = program->names;
    while (get_name(&reader).left)
        continue;
    ByteReader name = {0};
    uint64_t folder_number = 0;
    for (; number && (name = get_name(&reader)).left; number--) {
        folder_number = get_number(&reader);
        get_number(&reader); // its time
        get_number(&reader); // and its size
    }
    if (!name.left)
        return NULL;
    ByteReader folder = {0};
    for (reader = program->names;
         folder_number && *name.next != '/' && (folder = get_name(&reader)).left;)
        folder_number--;
    char *path =
        format_string("%.*s%s%.*s", (int)folder.left, folder.left ? (const char *)folder.next : "",
                      folder.left ? "/" : "", (int)name.left, (const char *)name.next);
    uint32_t known = name_table_add(program->files, path);
    free(path);
    return program->files->names.items[known];
}

static void add_row(LineProgram *program) {
    if (!program->own_file)
        program->own_file = program->file;
    uint64_t index = sass_index_at(program->cubin->arch, program->address);
    uint64_t count = cubin_instruction_count(program->cubin, program->wanted_section);
    uint32_t line = program->file == program->own_file ? (uint32_t)program->line
                    : program->caller - 1 < program->rows.count
                        ? program->rows.items[program->caller - 1]
                        : 0;
    ARRAY_PUSH(&program->rows, line);
    if (!program->in_wanted || !line || index >= count)
        return;
    if (!program->own_name)
        program->own_name = name_of_file(program, program->own_file);
    program->lines[index] = (SourceLine){program->own_name, line};
}

static void run_extended(LineProgram *program, ByteReader operation) {
    unsigned code = get_byte(&operation);
    if (code == END_SEQUENCE) {
        program->line = program->file = 1;
        program->own_file = program->caller = program->rows.count = 0;
        program->own_name = NULL;
    } else if (code == INLINED_AT) {
        program->caller = get_number(&operation);
    } else if (code == SET_ADDRESS) {
        uint64_t offset = (uint64_t)(operation.next - program->table->data);
        program->address = get_fixed(&operation, 8);
        program->in_wanted = false;
        ARRAY_FOR_EACH(const Relocation, relocation, &program->table->relocations) {
            const CubinSymbol *symbol = &program->cubin->symbols.items[relocation->symbol];
            if (relocation->offset == offset && symbol->section == program->wanted_section) {
                program->in_wanted = true;
                program->address += symbol->value + relocation->addend;
            }
        }
    }
}

static void run_operation(LineProgram *program, ByteReader *reader) {
    unsigned code = get_byte(reader);
    if (code >= program->first_special) {
        uint64_t special = code - program->first_special;
        program->address += program->step * (special / program->line_range);
        program->line += (uint64_t)program->line_base + special % program->line_range;
        add_row(program);
    } else if (code == EXTENDED) {
        run_extended(program, get_slice(reader, get_number(reader)));
    } else if (code == COPY) {
        add_row(program);
    } else if (code == ADVANCE_PC) {
        program->address += program->step * get_number(reader);
    } else if (code == ADVANCE_LINE) {
        program->line += get_signed(reader);
    } else if (code == SET_FILE) {
        program->file = get_number(reader);
    } else if (code == CONSTANT_ADD_PC) {
        program->address += program->step * ((255 - program->first_special) / program->line_range);
    } else if (code == FIXED_ADVANCE_PC) {
        program->address += get_fixed(reader, 2);
    } else {
        for (unsigned left = program->operand_counts.next[code - 1]; left; left--)
            get_number(reader);
    }
}

static void run_unit(LineProgram *program, ByteReader unit) {
    uint64_t version = get_fixed(&unit, 2);
    ByteReader header = get_slice(&unit, get_fixed(&unit, 4));
    program->step = get_byte(&header);
    get_slice(&header, version >= 4 ? 2 : 1);
    program->line_base = (int8_t)get_byte(&header);
    program->line_range = get_byte(&header);
    program->first_special = get_byte(&header);
    program->operand_counts = get_slice(&header, program->first_special - 1);
    program->names = header;
    program->line = program->file = 1;
    while (version <= 4 && !header.bad && program->line_range && unit.left && !unit.bad)
        run_operation(program, &unit);
}

void cubin_source_lines(const Cubin *cubin, uint32_t section, NameTable *files, SourceLine *lines) {
    LineProgram program = {.cubin = cubin,
                           .table = cubin_section(cubin, ".debug_line", ""),
                           .wanted_section = section,
                           .files = files,
                           .lines = lines};
    if (!program.table || !program.table->data)
        return;
    for (ByteReader reader = {program.table->data, program.table->size, false};
         reader.left && !reader.bad;)
        run_unit(&program, get_slice(&reader, get_fixed(&reader, 4)));
    free(program.rows.items);
    // A row holds until the next.
    for (uint64_t i = 1; i < cubin_instruction_count(cubin, section); i++)
        lines[i] = lines[i].line ? lines[i] : lines[i - 1];
}
