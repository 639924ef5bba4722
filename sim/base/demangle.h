#pragma once

// The C++ name with its parameter types, or a copy of `symbol` if it is not mangled; newly
// allocated.
char *demangle(const char *symbol);

// The same without return type and parameters.
char *demangle_short(const char *symbol);
