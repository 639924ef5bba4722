// The loads and stores that native code calls.
#pragma once

#include "isa/micro/frame.h"

// By AccessorKind, for warps of 32 lanes and of 64. Only a host with AVX2 may call them.
extern const NativeAccessor native_accessors[2][ACCESSOR_COUNT][ACCESSOR_SIZES];
