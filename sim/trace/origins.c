#include "sim/trace/origins.h"

const char *origins_add_file(Origins *origins, const char *path) {
    uint32_t number = name_table_add(&origins->files, path);
    return origins->files.names.items[number];
}

uint32_t origins_add_opcode(Origins *origins, const char *opcode, Place place,
                            const char *problem) {
    uint32_t number = name_table_add(&origins->opcode_names, opcode);
    if (number == origins->opcodes.count)
        ARRAY_PUSH(&origins->opcodes, (OpcodeOrigin){.first_use = place, .problem = problem});
    return number;
}

bool origins_check_opcodes(const Origins *origins, Error *error) {
    size_t problems = 0;
    Text list = {0};
    for (size_t i = 0; i < origins->opcodes.count; i++) {
        const OpcodeOrigin *opcode = &origins->opcodes.items[i];
        if (!opcode->problem)
            continue;
        problems++;
        text_add(&list, "\n  ");
        text_add_place(&list, opcode->first_use);
        text_add(&list, ": %s: %s; executed %s time%s", origins->opcode_names.names.items[i],
                 opcode->problem, label_count(opcode->executions).text, plural(opcode->executions));
    }
    if (problems)
        error_set(
            error, NOWHERE,
            "%zu opcode%s cannot be simulated:%s\n"
            "--unknown-opcodes alu times such opcodes as ALU work, and says so in the results",
            problems, plural(problems), text_string(&list));
    text_free(&list);
    return problems == 0;
}

void origins_free(Origins *origins) {
    name_table_free(&origins->files);
    name_table_free(&origins->opcode_names);
    free(origins->launches.items);
    free(origins->opcodes.items);
}
