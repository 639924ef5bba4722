#include "isa/sass/semantics/texture.h"

static bool take_geometry(ImageForm *form, const char *name) {
    static const struct {
        const char *name;
        uint8_t axes;
        bool layered, cube;
    } geometries[] = {{"1D", 1, false, false},      {"2D", 2, false, false},
                      {"3D", 3, false, false},      {"CUBE", 3, false, true},
                      {"ARRAY_1D", 1, true, false}, {"ARRAY_2D", 2, true, false},
                      {"ARRAY_CUBE", 3, true, true}};
    for (size_t i = 0; i < COUNT_OF(geometries); i++) {
        if (strcmp(name, geometries[i].name) == 0) {
            *form =
                (ImageForm){geometries[i].axes, geometries[i].layered, geometries[i].cube, 0xf, 0};
            return true;
        }
    }
    return false;
}

// The handle is in a register, or in the word of a constant bank that two immediates name.
static const Term *take_handle(Operation *operation, const Term *term, const Term *end) {
    Term *handle = &operation->sources[HANDLE];
    if (end - term >= 2 && term->kind == TERM_IMMEDIATE && term->value < CONSTANT_BANKS) {
        *handle = (Term){.kind = TERM_CONSTANT,
                         .uniform = ZERO_REGISTER,
                         .bank = (uint8_t)term->value,
                         .value = 4 * term[1].value};
        return term + 2;
    }
    if (term < end && (term->kind == TERM_UNIFORM || term->kind == TERM_REGISTER))
        *handle = *term++;
    return term + (term < end && term->kind == TERM_IMMEDIATE && !term->value);
}

static bool bind_surface(Operation *operation, const Term *term, const Term *end) {
    if (operation->run == run_surface_load && term < end)
        operation->result = *term++;
    if (term == end || term->kind != TERM_ADDRESS)
        return false;
    operation->sources[FIRST_ARGUMENTS] = *term++;
    if (operation->run != run_surface_load && term < end)
        operation->sources[STORED] = *term++;
    bool layered = has_modifier(operation, MOD_1D_ARRAY) || has_modifier(operation, MOD_2D_ARRAY);
    bool flat = has_modifier(operation, MOD_2D) || has_modifier(operation, MOD_2D_ARRAY);
    operation->image = (ImageForm){.axes = has_modifier(operation, MOD_3D) ? 3
                                           : flat                          ? 2
                                                                           : 1,
                                   .layered = layered};
    return take_handle(operation, term, end) == end;
}

// "TEX [predicate,] third_and_fourth, first_and_second, arguments[, more][, handle], geometry[,
// channels]" A query has no geometry, and names what it asks for before the handle.
static bool bind_texture(Operation *operation, const Term *term, const Term *end) {
    if (term < end && term->kind == TERM_PREDICATE)
        operation->predicate_results[0] = term++->reg;
    Term *registers[] = {&operation->sources[LATER_RESULTS], &operation->result,
                         &operation->sources[FIRST_ARGUMENTS], &operation->sources[MORE_ARGUMENTS]};
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        bool present = term < end && term->kind == TERM_REGISTER;
        *registers[i] = present ? *term++ : (Term){.kind = TERM_REGISTER, .reg = ZERO_REGISTER};
    }
    if (operation->run == run_texture_query) {
        if (term == end || term->kind != TERM_NAME ||
            strcmp(term->name, "TEX_HEADER_DIMENSION") != 0)
            return false;
        term = take_handle(operation, term + 1, end);
        operation->image.channels = 0xf;
    } else {
        term = take_handle(operation, term, end);
        if (term == end || term->kind != TERM_NAME ||
            !take_geometry(&operation->image, term++->name))
            return false;
    }
    if (term < end && term->kind == TERM_IMMEDIATE)
        operation->image.channels = term++->value & 0xf;
    return term == end;
}

void bind_image_operands(Operation *operation, const Statement *statement) {
    bool is_surface = operation->run == run_surface_load || operation->run == run_surface_store ||
                      operation->run == run_surface_reduction;
    bool bound = (is_surface ? bind_surface : bind_texture)(operation, statement->terms,
                                                            statement->terms + statement->count);
    if (!bound)
        operation->problem = copy_string("its operands are not supported");
    // One .B says that the handle is among the arguments, and any other means blue.
    const char *b = strstr(statement->opcode, ".B");
    if (b && operation->sources[HANDLE].kind == TERM_NONE)
        b = strstr(b + 1, ".B");
    operation->image.gathered = has_modifier(operation, MOD_G)   ? 1
                                : has_modifier(operation, MOD_A) ? 3
                                : b                              ? 2
                                                                 : 0;
}
