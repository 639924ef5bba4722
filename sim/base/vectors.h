// Code that is compiled for more than one kind of host.
#pragma once

// Compiles a function for AVX2 as well, and picks the version when the program starts. That is
// before ThreadSanitizer is ready, and would crash under it.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

// So that each version of its caller gets its own.
#define INLINED static inline __attribute__((always_inline))
