// Reports are written in NVIDIA's words, and put into AMD's for its GPUs. Only lanesim's own text
// passes through here: never a name, a path or a line of source.
#pragma once

#include "sim/base/text.h"

// Newly allocated.
char *reworded(bool is_amd, const char *text);

// Rewords, in place, what follows the first `start` bytes.
void reword_from(Text *text, size_t start, bool is_amd);

// For one that is shown by its short name, such as "shared".
const char *limiter_word(bool is_amd, const char *name);
