#include "sim/trace/launch.h"

#include <stdio.h>

Label label_dim3(Dim3 size) {
    Label label;
    snprintf(label.text, sizeof label.text, "(%u,%u,%u)", size.x, size.y, size.z);
    return label;
}

Label label_block(const Launch *launch, uint64_t index) {
    return label_dim3(position_in(launch->grid, index));
}

void launch_free(Launch *launch) {
    ARRAY_FOR_EACH(Instruction, instruction, &launch->code)
        instruction_free(instruction);
    free(launch->code.items);
    free(launch->mangled);
    notes_free(&launch->notes);
    notes_free(&launch->defects);
    *launch = (Launch){0};
}
