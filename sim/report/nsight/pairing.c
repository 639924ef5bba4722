#include "sim/report/nsight/pairing.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"
#include "sim/base/name_table.h"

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

// The profiler writes (int)4 and (bool)1, or 4 and 1, where the demangler writes 4u and true.
static void add_arguments(Text *key, const char *text, const char *end) {
    while (text < end) {
        int length = 0;
        while (text + length < end && is_in_word(text[length]))
            length++;
        if (*text == '(')
            length = (int)strcspn(text, ")");
        else if (isdigit((unsigned char)*text))
            text_add(key, " %.*s", (int)strspn(text, "0123456789"), text);
        else if (length == 4 && starts_with(text, "true"))
            text_add(key, " 1");
        else if (length == 5 && starts_with(text, "false"))
            text_add(key, " 0");
        else if (length && text[length] != ':')
            text_add(key, " %.*s", length, text);
        text += length ? length : 1;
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

const ProfiledLaunch **pair_launches(const json_t *kernels, const Profile *profile) {
    bool with_shape = true;
    bool with_arguments = false; // --print-kernel-base function leaves them out
    ARRAY_FOR_EACH(const ProfiledLaunch, launch, profile) {
        with_shape &= strchr(launch->shape, ' ') != NULL;
        with_arguments |= strchr(launch->name, '<') || starts_with(launch->name, "_Z");
    }
    // For each key, a chain of the launches that are still free. Links count from 1.
    NameTable keys = {0};
    size_t *first = NEW_ARRAY(size_t, profile->count);
    size_t *next = NEW_ARRAY(size_t, profile->count);
    for (size_t i = profile->count; i--;) {
        const ProfiledLaunch *launch = &profile->items[i];
        char *key = key_of(launch->name, with_shape ? launch->shape : "", with_arguments);
        size_t *chain = &first[name_table_add(&keys, key)];
        next[i] = *chain;
        *chain = i + 1;
        free(key);
    }
    const ProfiledLaunch **pairs = NEW_ARRAY(const ProfiledLaunch *, json_array_size(kernels));
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        char *key = key_of_kernel(json_array_get(kernels, i), with_shape, with_arguments);
        uint32_t chain = 0;
        if (name_table_find(&keys, key, &chain) && first[chain]) {
            pairs[i] = &profile->items[first[chain] - 1];
            first[chain] = next[first[chain] - 1];
        }
        free(key);
    }
    name_table_free(&keys);
    free(first);
    free(next);
    return pairs;
}
