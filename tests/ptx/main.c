// ptx-forms ARCH [varying|uniform|immediate] [EVERY [TEXT]]
// Runs the forms that sm_ARCH has and that contain TEXT, or a sample of about one in EVERY. With
// PRINT=1 in the environment it prints their PTX instead.
#include "tests/ptx/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// Small enough for ptxas, whose time grows faster than a module does.
enum { FORMS_IN_MODULE = 400 };

typedef struct {
    Driver driver;
    unsigned arch;
    Supply supply;
    uint64_t device_inputs, device_outputs, device_launch;
    Inputs inputs[CASES];
    Outputs outputs[CASES];
    unsigned failures;
} Run;

static Inputs inputs_of(const Form *form, uint64_t seed, unsigned number) {
    Inputs inputs;
    uint64_t random = scramble(seed + number);
    for (size_t at = 0; at < sizeof inputs; at += sizeof random) {
        random = scramble(random + 1);
        memcpy((char *)&inputs + at, &random, sizeof random);
    }
    for (unsigned operand = 0; operand < INPUTS; operand++) {
        Type type = form->operands[operand];
        for (unsigned i = 0; type.scalar && i < elements_of(type); i++) {
            random = scramble(random + 1);
            set_element(&inputs.of[operand], type.scalar, i,
                        sample(type.scalar, operand, (number + 77 * i) % CASES, random));
        }
    }
    if (form->row->adjust)
        form->row->adjust(form, &inputs, random);
    return inputs;
}

static Supply supply_for(const Run *run, const Form *form) {
    return form->row->needs_warp ? VARYING : run->supply;
}

// Which input is an immediate, and from which case it is taken, differ from form to form.
static unsigned fixed_input(const Run *run, const Form *form, Value *value) {
    if (supply_for(run, form) != IMMEDIATE)
        return INPUTS;
    uint64_t seed = seed_of(form);
    unsigned operand = (unsigned)(seed >> 32) % M;
    while (operand && !form->operands[operand].scalar)
        operand--;
    *value = inputs_of(form, seed, seed % CASES).of[operand];
    return operand;
}

static Text module_text(const Run *run, const Form *forms, size_t count) {
    Text ptx = {0};
    text_add(&ptx, ".version 8.8\n.target sm_%u%s\n.address_size 64\n", run->arch,
             run->arch >= 90 ? "a" : "");
    text_add(&ptx, ".visible .const .align 64 .b8 constants[%zu];\n",
             UNIFORM_CASES * sizeof(Inputs));
    text_add(&ptx, ".global .align 128 .b8 spare[128];\n");
    text_add(&ptx, ".extern .shared .align 1024 .b8 dynamic[];\n");
    for (size_t i = 0; i < count; i++) {
        text_add(&ptx, "// %s\n", forms[i].text);
        if (forms[i].row->script) {
            write_trial_kernel(&ptx, &forms[i], i, run->arch, run->supply);
            continue;
        }
        Value value;
        unsigned fixed = fixed_input(run, &forms[i], &value);
        write_kernel(&ptx, &forms[i], i, supply_for(run, &forms[i]), fixed, &value);
    }
    return ptx;
}

static uint64_t matching_element(const Form *form, const Inputs *inputs, unsigned operand,
                                 unsigned count, unsigned index) {
    Type type = form->operands[operand];
    uint64_t bits = 0;
    if (!type.scalar)
        return 0;
    if (elements_of(type) == count)
        return element_at(&inputs->of[operand], type.scalar, index);
    memcpy(&bits, inputs->of[operand].bytes, sizeof bits);
    return bits & low_bits((unsigned)min_u64(elements_of(type) * type.scalar->bits, 64));
}

static bool agree(const Scalar *scalar, uint64_t actual, uint64_t expected) {
    if (actual == (expected & low_bits(scalar->bits)))
        return true;
    return scalar->kind == 'f' && isnan(decode(scalar, actual)) && isnan(decode(scalar, expected));
}

// Returns the name of the result that is wrong, or 0.
static char find_difference(const Case *x, uint64_t d, const Outputs *outputs, uint64_t *actual,
                            uint64_t *expected) {
    const struct {
        unsigned operand, index;
        const Value *value;
        uint64_t wanted;
    } results[] = {
        {D, x->index, &outputs->d, d}, {P, 0, &outputs->p, x->p}, {M, x->index, &outputs->m, x->m}};
    for (size_t i = 0; i < COUNT_OF(results) && !x->is_undefined; i++) {
        const Scalar *scalar = scalar_of(x, results[i].operand);
        if (!scalar || results[i].index >= elements_of(x->form->operands[results[i].operand]))
            continue;
        *actual = element_at(results[i].value, scalar, results[i].index);
        *expected = results[i].wanted & low_bits(scalar->bits);
        bool is_near = x->is_approximate && decode(scalar, *actual) >= x->least &&
                       decode(scalar, *actual) <= x->most;
        if (!is_near && !agree(scalar, *actual, *expected))
            return "dpm"[i];
    }
    return 0;
}

// Memory past the operand must be as it was.
static bool writes_too_much(const Form *form, const Inputs *inputs, const Outputs *outputs) {
    Type type = form->operands[M];
    size_t used = type.scalar ? elements_of(type) * type.scalar->bits / 8 : VALUE_BYTES / 2;
    return memcmp(inputs->of[M].bytes + used, outputs->m.bytes + used, VALUE_BYTES / 2 - used) != 0;
}

static bool check_results(const Run *run, const Form *form, unsigned cases) {
    unsigned count = elements_of(form->operands[form->operands[D].scalar ? D : M]);
    unsigned defined = 0;
    for (unsigned i = 0; i < cases * count; i++) {
        unsigned number = i / count;
        const Inputs *inputs = &run->inputs[number];
        uint64_t in[INPUTS];
        for (unsigned operand = 0; operand < INPUTS; operand++)
            in[operand] = matching_element(form, inputs, operand, count, i % count);
        Case x = {.form = form,
                  .warp = inputs - number % WARP,
                  .lane = number % WARP,
                  .index = i % count,
                  .a = in[A],
                  .b = in[B],
                  .c = in[C],
                  .e = in[E],
                  .m = in[M]};
        uint64_t d = form->row->oracle(&x);
        uint64_t actual = 0;
        uint64_t expected = 0;
        char wrong = find_difference(&x, d, &run->outputs[number], &actual, &expected);
        defined += !x.is_undefined;
        if (!wrong && !writes_too_much(form, inputs, &run->outputs[number]))
            continue;
        printf("%s: %c[%u] of case %u is %#" PRIx64 ", not %#" PRIx64 ", for a=%#" PRIx64
               " b=%#" PRIx64 " c=%#" PRIx64 " e=%#" PRIx64 " m=%#" PRIx64 "\n",
               form->text, wrong ? wrong : '+', x.index, number, actual, expected, in[A], in[B],
               in[C], in[E], in[M]);
        return false;
    }
    // An immediate may be one for which the manual promises nothing.
    if (!defined && run->supply != IMMEDIATE)
        printf("%s: no case has a defined result\n", form->text);
    return defined || run->supply == IMMEDIATE;
}

static bool run_cases(Run *run, void *module, void *function, const Form *form) {
    bool is_uniform = supply_for(run, form) == UNIFORM;
    unsigned cases = is_uniform ? UNIFORM_CASES : CASES;
    Value value;
    unsigned fixed = fixed_input(run, form, &value);
    uint64_t seed = seed_of(form);
    for (unsigned i = 0; i < cases; i++) {
        run->inputs[i] = inputs_of(form, seed, is_uniform ? 4 * i + (i / 4 + seed) % 4 : i);
        if (fixed < INPUTS)
            run->inputs[i].of[fixed] = value;
    }
    memset(run->outputs, 0xcd, sizeof run->outputs);
    for (unsigned i = 0; i < cases; i++)
        run->outputs[i].m = run->inputs[i].of[M];
    const Driver *driver = &run->driver;
    uint64_t inputs = run->device_inputs;
    uint64_t zero = 0;
    void *arguments[] = {&inputs, &run->device_outputs, &zero};
    require((is_uniform && driver->find_variable(&inputs, NULL, module, "constants")) ||
                driver->copy_in(inputs, run->inputs, cases * sizeof(Inputs)) ||
                driver->copy_in(run->device_outputs, run->outputs, cases * sizeof(Outputs)) ||
                driver->launch(function, is_uniform ? cases : cases / WARP, 1, 1,
                               is_uniform ? 1 : WARP, 1, 1, 0, NULL, arguments, NULL) ||
                driver->copy_out(run->outputs, run->device_outputs, cases * sizeof(Outputs)),
            form->text);
    return check_results(run, form, cases);
}

static void run_form(Run *run, void *module, const Form *form, size_t number) {
    char name[32];
    snprintf(name, sizeof name, "form%zu", number);
    void *function = NULL;
    require(run->driver.find_function(&function, module, name), form->text);
    run->failures += !(form->row->script ? run_trials(&run->driver, function, run->device_launch,
                                                      form, run->arch, run->supply)
                                         : run_cases(run, module, function, form));
}

// Forms with a script take several times as long, so a sample has only one from some of those rows.
static void choose_from_row(const Row *row, unsigned arch, uint64_t every, const char *text,
                            Forms *chosen) {
    Forms forms = {0};
    expand_row(row, arch, &forms);
    uint64_t draw = forms.count ? scramble(seed_of(forms.items) + arch * every) : 0;
    for (size_t i = 0; i < forms.count; i++) {
        Form *form = &forms.items[i];
        bool is_in_sample =
            row->script && every > 1
                ? draw % forms.count == i && scramble(draw) % divide_up(every, 4) == 0
                : !i || scramble(seed_of(form) + arch) % every == 0;
        if (is_in_sample && strstr(form->text, text)) {
            ARRAY_PUSH(chosen, *form);
            continue;
        }
        free(form->text);
        free(form->opcode);
    }
    free(forms.items);
}

static Forms choose_forms(unsigned arch, uint64_t every, const char *text) {
    const Row *const tables[] = {
        integer_rows,     float_rows, comparison_rows, conversion_rows,    video_rows,
        memory_rows,      warp_rows,  matrix_rows,     mbarrier_rows,      bulk_rows,
        tensor_copy_rows, wmma_rows,  wgmma_rows,      tensor_memory_rows, tcgen05_rows};
    Forms chosen = {0};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (const Row *row = tables[table]; row->pattern; row++)
            choose_from_row(row, arch, every, text, &chosen);
    }
    return chosen;
}

int main(int argc, char **argv) {
    static Run run;
    static Forms forms;
    uint64_t arch = 0;
    uint64_t every = 1;
    require(argc < 2 || !parse_unsigned(argv[1], 10, &arch) ||
                (argc > 3 && (!parse_unsigned(argv[3], 10, &every) || !every)),
            "usage: ptx-forms ARCH [varying|uniform|immediate] [EVERY [TEXT]]");
    run.arch = (unsigned)arch;
    run.supply = argc < 3          ? VARYING
                 : *argv[2] == 'u' ? UNIFORM
                 : *argv[2] == 'i' ? IMMEDIATE
                                   : VARYING;
    forms = choose_forms(run.arch, every, argc > 4 ? argv[4] : "");
    if (getenv("PRINT")) {
        Text ptx = module_text(&run, forms.items, forms.count);
        fputs(text_string(&ptx), stdout);
        text_free(&ptx);
        return 0;
    }
    open_driver(&run.driver);
    require(run.driver.allocate(&run.device_inputs, sizeof run.inputs) ||
                run.driver.allocate(&run.device_outputs, sizeof run.outputs) ||
                run.driver.allocate(&run.device_launch, sizeof(Launch)),
            "allocating");
    for (size_t first = 0; first < forms.count; first += FORMS_IN_MODULE) {
        size_t count = min_u64(forms.count - first, FORMS_IN_MODULE);
        Text ptx = module_text(&run, forms.items + first, count);
        void *module = NULL;
        require(run.driver.load(&module, text_string(&ptx)), "loading PTX");
        for (size_t i = 0; i < count; i++)
            run_form(&run, module, &forms.items[first + i], i);
        require(run.driver.unload(module), "unloading PTX");
        text_free(&ptx);
    }
    printf("%zu checks, %u failed\n", forms.count, run.failures);
    return run.failures || !forms.count;
}
