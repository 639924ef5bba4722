#include "sim/exec/refusals.h"

#include <string.h>

static Refusal *entry_for(Refusals *refusals, const char *form, const char *reason,
                          const char *example) {
    ARRAY_FOR_EACH(Refusal, refusal, &refusals->found) {
        if (strcmp(refusal->form, form) == 0 && strcmp(refusal->reason, reason) == 0)
            return refusal;
    }
    ARRAY_PUSH(&refusals->found, (Refusal){.form = copy_string(form),
                                           .reason = copy_string(reason),
                                           .example = example ? copy_string(example) : NULL});
    return &refusals->found.items[refusals->found.count - 1];
}

void refusals_add(Refusals *refusals, const char *form, const char *reason, const char *example,
                  const char *kernel) {
    name_table_add(&entry_for(refusals, form, reason, example)->kernels, kernel);
}

void refusals_merge(Refusals *into, Refusals *from) {
    ARRAY_FOR_EACH(const Refusal, refusal, &from->found) {
        ARRAY_FOR_EACH(char *const, kernel, &refusal->kernels.names)
            refusals_add(into, refusal->form, refusal->reason, refusal->example, *kernel);
    }
    into->kernels += from->kernels;
    into->instructions += from->instructions;
    refusals_free(from);
}

void refusals_free(Refusals *refusals) {
    ARRAY_FOR_EACH(Refusal, refusal, &refusals->found) {
        free(refusal->form);
        free(refusal->reason);
        free(refusal->example);
        name_table_free(&refusal->kernels);
    }
    free(refusals->found.items);
    *refusals = (Refusals){0};
}
