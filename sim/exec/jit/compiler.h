// Turning a translation into native code with the host's C compiler, and when that is worth it.
#pragma once

#include "isa/micro/frame.h"
#include "sim/base/error.h"

// In the order of --jit's choices.
typedef enum { JIT_AUTO, JIT_NEVER, JIT_ALWAYS } JitMode;

// One for a process. It is used only while no kernel is running.
typedef struct {
    JitMode mode;
    uint64_t began, spent; // on the host's clock, in nanoseconds
    bool has_failed;       // so that only what is in the cache can be had
} JitCompiler;

typedef struct {
    NativeCode run; // NULL if there is none
    void *mapping;
    size_t bytes;
} NativeImage;

// The mode is JIT_NEVER on a host without AVX2.
JitCompiler jit_compiler(JitMode mode);

// Whether to compile `length` instructions, of which the interpreter has run `heat` in all.
bool is_worth_compiling(const JitCompiler *compiler, uint64_t heat, uint64_t length);

// These leave `image` as it is if they fail.
bool find_compiled(const Text *source, NativeImage *image);
bool compile_native(JitCompiler *compiler, const Text *source, NativeImage *image, Error *error);

void native_image_free(NativeImage *image);
