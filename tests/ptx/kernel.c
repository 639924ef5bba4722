// The kernel around a form: it loads the inputs, runs the form, and stores the results.
#include "tests/ptx/forms.h"

#include "sim/base/bytes.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char letters[] = "abcemdp";

static unsigned register_bits(Type type) {
    return type.scalar->bits * type.packed;
}

static void declare(Text *ptx, Type type, char letter) {
    if (type.scalar->kind == 'p')
        text_add(ptx, ".reg .pred %c0;\n", letter);
    else
        text_add(ptx, ".reg .b%u %c<%u>;\n", register_bits(type), letter, type.registers);
}

static void load_input(Text *ptx, Type type, unsigned operand, const char *space,
                       const Value *fixed) {
    unsigned bits = register_bits(type);
    bool is_predicate = type.scalar->kind == 'p';
    for (unsigned i = 0; i < type.registers; i++) {
        char name[16];
        snprintf(name, sizeof name, "%c%u", is_predicate ? 't' : letters[operand], i);
        size_t offset = i * bits / 8;
        if (fixed && bits >= 16 && bits <= 64)
            text_add(ptx, "mov.b%u %s, %#" PRIx64 ";\n", bits, name,
                     load_little_endian(fixed->bytes + offset, bits / 8));
        else
            text_add(ptx, "ld.%s.b%u %s, [in+%zu];\n", space, bits, name,
                     operand * sizeof(Value) + offset);
    }
    if (is_predicate)
        text_add(ptx, "setp.ne.u32 %c0, t0, 0;\n", letters[operand]);
}

static void store_result(Text *ptx, Type type, char letter, size_t offset) {
    if (type.scalar->kind == 'p') {
        text_add(ptx, "selp.u32 t0, 1, 0, %c0;\nst.global.u32 [out+%zu], t0;\n", letter, offset);
        return;
    }
    for (unsigned i = 0, bits = register_bits(type); i < type.registers; i++)
        text_add(ptx, "st.global.b%u [out+%zu], %c%u;\n", bits, offset + i * bits / 8, letter, i);
}

static const char *space_of(const Form *form) {
    return form->space == 's' ? "shared" : form->space == 'l' ? "local" : "global";
}

// The memory's address is not one that the compiler can know, so that it keeps every access.
static void set_up_memory(Text *ptx, const Form *form, const char *input_space) {
    text_add(ptx, ".reg .b64 slot, generic;\n");
    if (form->space == 'g')
        text_add(ptx, "add.u64 slot, out, %zu;\n", offsetof(Outputs, m));
    else
        text_add(ptx,
                 ".%s .align %d .b8 slots[%d];\nmov.u64 slot, slots;\nmov.u32 t0, %s;\n"
                 "mad.wide.u32 slot, t0, %d, slot;\n",
                 space_of(form), VALUE_BYTES, VALUE_BYTES * (form->space == 's' ? WARP : 2),
                 form->space == 's' ? "%tid.x" : "%ctaid.y", VALUE_BYTES);
    text_add(ptx, "cvta.%s.u64 generic, slot;\n", space_of(form));
    text_add(ptx, "ld.param.u64 x0, [zero];\nadd.u64 generic, generic, x0;\n");
    for (size_t at = 0; form->space != 'g' && at < VALUE_BYTES / 2; at += 16)
        text_add(ptx, "ld.%s.v2.b64 {x1, x2}, [in+%zu];\nst.%s.v2.b64 [slot+%zu], {x1, x2};\n",
                 input_space, M * sizeof(Value) + at, space_of(form), at);
    text_add(ptx, "add.u64 slot, slot, x0;\nbar.sync 0;\n");
}

static void read_memory_back(Text *ptx, const Form *form) {
    text_add(ptx, "bar.sync 0;\nadd.u64 slot, slot, x0;\n");
    for (size_t at = 0; form->space != 'g' && at < VALUE_BYTES / 2; at += 16)
        text_add(ptx, "ld.%s.v2.b64 {x1, x2}, [slot+%zu];\nst.global.v2.b64 [out+%zu], {x1, x2};\n",
                 space_of(form), at, offsetof(Outputs, m) + at);
}

static void write_operand(Text *ptx, const Form *form, char letter) {
    if (strchr("mgsl", letter)) {
        text_add(ptx, "%s", letter == 'm' ? "slot" : "generic");
        return;
    }
    Type type = form->operands[strchr(letters, letter) - letters];
    for (unsigned i = 0; i < type.registers; i++)
        text_add(ptx, "%s%c%u", i ? ", " : type.is_vector ? "{" : "", letter, i);
    text_add(ptx, "%s", type.is_vector ? "}" : "");
}

void write_statements(Text *ptx, const Form *form) {
    for (const char *at = form->text; *at;) {
        if (starts_with(at, "; !")) {
            text_add(ptx, "; ");
            at += strlen("; !");
        } else if (*at != '$') {
            text_add(ptx, "%c", *at++);
        } else {
            write_operand(ptx, form, at[1]);
            at += 2;
            for (bool typed = *at == ':';
                 typed && (isalnum((unsigned char)*at) || strchr(":*", *at)) && *at;)
                at++;
        }
    }
    text_add(ptx, ";\n");
}

void write_kernel(Text *ptx, const Form *form, size_t number, Supply supply, unsigned fixed,
                  const Value *value) {
    const char *space = supply == UNIFORM ? "const" : "global";
    text_add(
        ptx,
        ".visible .entry form%zu(.param .u64 inputs, .param .u64 outputs, .param .u64 zero) {\n"
        ".reg .b64 in, out, x<3>;\n.reg .b32 t<4>;\n.reg .pred q<2>;\n"
        "mov.u32 t0, %%ctaid.x;\nld.param.u64 out, [outputs];\n%s",
        number,
        supply == UNIFORM ? "mov.u64 in, constants;\n"
                          : "ld.param.u64 in, [inputs];\nmov.u32 t1, %tid.x;\n"
                            "mad.lo.u32 t0, t0, 32, t1;\n");
    text_add(ptx, "mad.wide.u32 in, t0, %zu, in;\nmad.wide.u32 out, t0, %zu, out;\n",
             sizeof(Inputs), sizeof(Outputs));
    for (unsigned operand = 0; operand < OPERANDS; operand++) {
        Type type = form->operands[operand];
        if (type.scalar && operand != M)
            declare(ptx, type, letters[operand]);
        if (type.scalar && operand < M)
            load_input(ptx, type, operand, space, operand == fixed ? value : NULL);
    }
    if (form->operands[M].scalar)
        set_up_memory(ptx, form, space);
    write_statements(ptx, form);
    if (form->operands[M].scalar)
        read_memory_back(ptx, form);
    if (form->operands[D].scalar)
        store_result(ptx, form->operands[D], 'd', offsetof(Outputs, d));
    if (form->operands[P].scalar)
        store_result(ptx, form->operands[P], 'p', offsetof(Outputs, p));
    text_add(ptx, "ret;\n}\n");
}
