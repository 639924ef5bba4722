#include "sim/report/nsight/pairing.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

// Moves `end` back over the brackets that close there, if any do.
static const char *before_brackets(const char *start, const char *end, char open, char close) {
    if (end == start || end[-1] != close)
        return end;
    for (int depth = 0; end > start;) {
        end--;
        depth += (*end == close) - (*end == open);
        if (!depth)
            break;
    }
    return end;
}

static const char *after_brackets(const char *text, const char *end, char open, char close) {
    if (text == end || *text != open)
        return text;
    int depth = 0;
    do {
        depth += (*text == open) - (*text == close);
        text++;
    } while (depth && text < end);
    return text;
}

// If a word that ends here names a namespace, a class or a function that holds what follows, where
// that begins. Otherwise NULL.
static const char *after_scope(const char *text, const char *end) {
    for (const char *last = NULL; last != text && text < end;) {
        last = text;
        text += starts_with(text, " const") ? strlen(" const") : *text == ' ';
        text = after_brackets(after_brackets(text, end, '<', '>'), end, '(', ')');
    }
    return text < end && starts_with(text, "::") ? text + 2 : NULL;
}

// The profiler and the demangler differ: (int)4 or 4 against 4u, (bool)1 against true, const float
// against float const, <unnamed> against (anonymous namespace), and [lambda() (instance 1)] against
// {lambda()#1}.
static void add_word(Text *key, const char *word) {
    static const char *const spellings[][2] = {{"true", " 1"},   {"false", " 0"}, {"const", ""},
                                               {"volatile", ""}, {"unnamed", ""}, {"instance", ""},
                                               {"void", ""}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcmp(word, spellings[i][0]) == 0) {
            text_add(key, "%s", spellings[i][1]);
            return;
        }
    }
    size_t digits = strspn(word, "0123456789");
    text_add(key, " %.*s", (int)(digits ? digits : strlen(word)), word);
}

static void add_arguments(Text *key, const char *text, const char *end) {
    while (text < end) {
        size_t length = 0;
        while (text + length < end && is_in_word(text[length]))
            length++;
        const char *inner = length ? after_scope(text + length, end) : NULL;
        if (inner) {
            text = inner;
        } else if (length) {
            char *word = copy_chars(text, length);
            add_word(key, word);
            free(word);
            text += length;
        } else {
            text = *text == '(' && !starts_with(text, "(instance ")
                       ? after_brackets(text, end, '(', ')')
                       : text + 1;
        }
    }
}

// Namespaces and parameters are left out, since the profiler shortens them.
static char *key_of(const char *symbol, const char *shape, bool with_arguments) {
    char *name = demangle(symbol);
    const char *end = before_brackets(name, name + strlen(name), '(', ')');
    const char *arguments = before_brackets(name, end, '<', '>');
    const char *start = arguments;
    while (start > name && is_in_word(start[-1]))
        start--;
    Text key = {0};
    text_add(&key, "%s %.*s", shape, (int)(arguments - start), start);
    if (with_arguments)
        add_arguments(&key, arguments, end);
    free(name);
    return key.items;
}

static char *key_of_kernel(const json_t *kernel, bool with_shape, bool with_arguments) {
    static const char *const separators[] = {"", ",", ",", " ", ",", ","};
    Text shape = {0};
    for (size_t i = 0; with_shape && i < COUNT_OF(separators); i++) {
        const json_t *size =
            json_array_get(json_object_get(kernel, i < 3 ? "grid" : "block"), i % 3);
        text_add(&shape, "%s%" JSON_INTEGER_FORMAT, separators[i], json_integer_value(size));
    }
    const char *mangled = json_string_value(json_object_get(kernel, "mangled"));
    char *key = key_of(mangled ? mangled : "", text_string(&shape), with_arguments);
    text_free(&shape);
    return key;
}

Pairing pairing_begin(const Profile *profile) {
    Pairing pairing = {profile, .with_shape = true, .first = NEW_ARRAY(size_t, profile->count),
                       .next = NEW_ARRAY(size_t, profile->count)};
    ARRAY_FOR_EACH(const ProfiledLaunch, launch, profile) {
        pairing.with_shape &= strchr(launch->shape, ' ') != NULL;
        // --print-kernel-base function leaves them out.
        pairing.with_arguments |= strchr(launch->name, '<') || starts_with(launch->name, "_Z");
    }
    for (size_t i = profile->count; i--;) {
        const ProfiledLaunch *launch = &profile->items[i];
        char *key =
            key_of(launch->name, pairing.with_shape ? launch->shape : "", pairing.with_arguments);
        size_t *chain = &pairing.first[name_table_add(&pairing.keys, key)];
        pairing.next[i] = *chain;
        *chain = i + 1;
        free(key);
    }
    return pairing;
}

const ProfiledLaunch *pair_launch(Pairing *pairing, const json_t *kernel) {
    char *key = key_of_kernel(kernel, pairing->with_shape, pairing->with_arguments);
    uint32_t chain = 0;
    size_t link = name_table_find(&pairing->keys, key, &chain) ? pairing->first[chain] : 0;
    free(key);
    if (!link)
        return NULL;
    pairing->first[chain] = pairing->next[link - 1];
    return &pairing->profile->items[link - 1];
}

void pairing_free(Pairing *pairing) {
    name_table_free(&pairing->keys);
    free(pairing->first);
    free(pairing->next);
}
