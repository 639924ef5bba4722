#include "tests/validate/words.h"

#include <string.h>

void words_add(Words *words, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(words, copy_string(text_string(&text)));
    text_free(&text);
}

void words_split(Words *words, const char *text) {
    static const char blanks[] = " \t";
    while (*(text += strspn(text, blanks))) {
        char *word = allocate(strlen(text) + 1, 1);
        char *end = word;
        for (char quote = '\0'; *text && (quote || !strchr(blanks, *text)); text++) {
            if (*text == quote)
                quote = '\0';
            else if (!quote && strchr("'\"", *text))
                quote = *text;
            else
                *end++ = *text;
        }
        ARRAY_PUSH(words, word);
    }
}

size_t words_find(const Words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++) {
        if (strcmp(words->items[i], word) == 0)
            return i;
    }
    return SIZE_MAX;
}

void words_free(Words *words) {
    ARRAY_FOR_EACH(char *, word, words)
        free(*word);
    free(words->items);
    *words = (Words){0};
}
