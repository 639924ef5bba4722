#include "sim/report/vocabulary.h"

#include "sim/base/bits.h"

#include <ctype.h>
#include <string.h>

// The first that matches is taken. A wave is a warp there, so one of blocks becomes a round.
static const char *const glossary[][2] = {
    {"shared or tensor memory", "LDS"},
    {"shared memory", "LDS"},
    {"shared-memory", "LDS"},
    {"Shared memory", "LDS"},
    {"local memory", "scratch memory"},
    {"Local memory", "Scratch memory"},
    {"scalar registers", "SGPRs"},
    {"registers", "VGPRs"},
    {"register", "VGPR"},
    {"Tensor", "Matrix"},
    {"tensor", "matrix"},
    {"uniform datapath", "scalar ALU"},
    {"block's or a cluster's", "workgroup's"},
    {"partial wave", "partial round"},
    {"last wave", "last round"},
    {"wave after wave", "round after round"},
    {"an SM", "a CU"},
    {"An SM", "A CU"},
    {"SMs", "CUs"},
    {"SM", "CU"},
    {"Warps", "Waves"},
    {"warps", "waves"},
    {"warp", "wave"},
    {"blocks", "workgroups"},
    {"block", "workgroup"},
};

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

static const char *const *entry_at(const char *text) {
    for (size_t i = 0; i < COUNT_OF(glossary); i++) {
        if (starts_with(text, glossary[i][0]) && !is_in_word(text[strlen(glossary[i][0])]))
            return glossary[i];
    }
    return NULL;
}

char *reworded(bool is_amd, const char *text) {
    if (!is_amd || !*text)
        return copy_string(text);
    Text out = {0};
    while (*text) {
        const char *const *entry = entry_at(text);
        int length = 1;
        while (is_in_word(*text) && is_in_word(text[length]))
            length++;
        if (entry)
            text_add(&out, "%s", entry[1]);
        else
            text_add(&out, "%.*s", length, text);
        text += entry ? strlen(entry[0]) : (size_t)length;
    }
    return out.items;
}

void reword_from(Text *text, size_t start, bool is_amd) {
    char *rest = reworded(is_amd, text_string(text) + start);
    text->count = start;
    text_add(text, "%s", rest);
    free(rest);
}

const char *limiter_word(bool is_amd, const char *name) {
    static const char *const words[][2] = {
        {"shared", "lds"}, {"tensor", "matrix"}, {"uniform", "scalar"}};
    for (size_t i = 0; i < COUNT_OF(words) && is_amd; i++) {
        if (strcmp(name, words[i][0]) == 0)
            return words[i][1];
    }
    return name;
}
