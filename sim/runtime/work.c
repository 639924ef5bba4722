#include "sim/runtime/work.h"

#include <string.h>

Work work_copy(const Work *work) {
    Work copy = *work;
    if (work->parameters) {
        size_t size = work->launch.kernel->parameter_bytes;
        copy.parameters = memcpy(NEW_ARRAY(uint8_t, size + 1), work->parameters, size);
    }
    return copy;
}

void work_free(Work *work) {
    free(work->parameters);
    *work = (Work){0};
}
