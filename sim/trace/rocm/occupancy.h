// What a capture shows of the CUs that were not traced: occupancy.json has the starts and ends of
// waves on every CU of each traced shader engine.
#pragma once

#include "sim/trace/rocm/dispatch.h"

// Sets `count` to the CUs of one engine that had waves while the traced ones ran, on average and
// rounded up; or to 0 if the capture does not tell. The dispatch must have waves.
bool count_busy_cus(const Dispatch *dispatch, uint32_t *count, Error *error);
