// Lists of strings that own them, such as command lines.
#pragma once

#include "sim/base/text.h"

typedef ARRAY(char *) Words;

void words_add(Words *words, const char *format, ...) PRINTF_LIKE(2);

// Splits at blanks, except between quotation marks of either kind. Nothing is expanded.
void words_split(Words *words, const char *text);

// SIZE_MAX if it is not there.
size_t words_find(const Words *words, const char *word);

void words_free(Words *words);
