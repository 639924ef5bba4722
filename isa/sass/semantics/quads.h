// A quad is four neighbouring lanes, among which a texture fetch finds its gradients. Before sm_90,
// the compiler gives a 3D or cube fetch its gradients by having the whole quad work for each lane
// in turn, whether the others are active or not.
#pragma once

#include "isa/sass/semantics/operation.h"

// Whether the name is FSWZADD's last operand, such as ZPPPZPPP; and if so its two bits for each
// letter.
bool find_quad_signs(const char *name, uint64_t *value);

// Makes the operations between BMOV.PQUAD and the BMOV that undoes it run in whole quads, and makes
// MOV heed its mask of a quad's lanes.
void find_quad_operations(Operation *operations, size_t count);
