// Texture and surface instructions have operands like no others.
#pragma once

#include "isa/sass/semantics/operation.h"

// Sets the operation's result, sources and `image`, or its problem.
void bind_image_operands(Operation *operation, const Statement *statement);
