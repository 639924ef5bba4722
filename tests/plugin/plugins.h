// Small plug-ins, written as text, and runs of small kernels under them on tests/data/plain.cfg.
#pragma once

#include "tests/support/cli.h"
#include "tests/support/kernel.h"

// Writes NAME.c, with one policy of that name. `code` comes before it, and `fields` are in it.
const char *write_plugin(const char *name, const char *code, const char *fields);

// `words` are more arguments, with blanks between. `plugin` may be NULL.
Finished run_plugged(TestKernel kernel, const char *plugin, const char *words);
// The same, which must succeed. Returns the kernel's result, which lasts until the next call.
const json_t *plugged(TestKernel kernel, const char *plugin, const char *words);
