#include "sim/report/kernel_names.h"

#include "sim/base/demangle.h"
#include "sim/base/name_table.h"
#include "sim/base/text.h"

#include <ctype.h>
#include <string.h>

static bool is_in_identifier(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

char *unscoped_kernel_name(const char *mangled) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *name = demangle_short(mangled);
    char *end = name;
    for (const char *at = name; *at;) {
        size_t length = 0;
        while (is_in_identifier(at[length]))
            length++;
        if (starts_with(at, anonymous)) {
            at += strlen(anonymous);
        } else if (length && starts_with(at + length, "::")) {
            at += length + 2;
        } else {
            for (length += !length; length; length--)
                *end++ = *at++;
        }
    }
    *end = '\0';
    return name;
}

char *short_kernel_name(const char *mangled, size_t width) {
    char *name = demangle_short(mangled);
    if (strlen(name) > width) {
        free(name);
        name = unscoped_kernel_name(mangled);
    }
    if (strlen(name) > width) {
        memcpy(name + width - 3, "...", 4);
        make_printable(name, false);
    }
    return name;
}

// A name as its function and the words of its template arguments.
typedef struct {
    char *whole;
    uint32_t function;     // among `words` of the vocabulary
    ARRAY(uint32_t) words; // in order, with repeats
} SplitName;

typedef struct {
    NameTable words;
    ARRAY(size_t) users; // how many of the names have each word
    SplitName *names;
    size_t count;
} Vocabulary;

static size_t occurrences(const SplitName *name, uint32_t word) {
    size_t count = 0;
    ARRAY_FOR_EACH(const uint32_t, each, &name->words)
        count += *each == word;
    return count;
}

static uint32_t add_word(Vocabulary *vocabulary, const char *start, size_t length) {
    char *text = copy_chars(start, length);
    uint32_t word = name_table_add(&vocabulary->words, text);
    free(text);
    if (word == vocabulary->users.count)
        ARRAY_PUSH(&vocabulary->users, 0);
    return word;
}

static void split_name(Vocabulary *vocabulary, SplitName *name, const char *mangled) {
    name->whole = unscoped_kernel_name(mangled);
    const char *at = name->whole + strcspn(name->whole, "<");
    name->function = add_word(vocabulary, name->whole, (size_t)(at - name->whole));
    for (size_t length = 0; *at; at += length + !length) {
        for (length = 0; is_in_identifier(at[length]);)
            length++;
        if (!length)
            continue;
        uint32_t word = add_word(vocabulary, at, length);
        vocabulary->users.items[word] += !occurrences(name, word);
        ARRAY_PUSH(&name->words, word);
    }
}

// An identifier says more than a number or a keyword, a rare word more than a common one, and a
// long one more than a short one. A generic kernel is best known by the functor or kernel that it
// applies.
static double interest_of(const Vocabulary *vocabulary, uint32_t word) {
    const char *text = vocabulary->words.names.items[word];
    bool is_telling = !isdigit((unsigned char)*text) && strlen(text) > strlen("operator");
    double weight = strcasestr(text, "functor") || strstr(text, "_kernel") ? 1.5e3
                    : is_telling                                           ? 1e3
                                                                           : 1e-2;
    return weight / (double)vocabulary->users.items[word] + (double)strlen(text) / 1e9;
}

// The position of the most interesting word that some rival lacks, or else of the first that one
// has in another place.
static size_t most_telling(const Vocabulary *vocabulary, const SplitName *name,
                           const bool *is_rival) {
    size_t best = 0;
    double best_score = -1;
    for (size_t at = 0; at < name->words.count; at++) {
        uint32_t word = name->words.items[at];
        size_t lacking = 0;
        size_t differing = 0;
        for (size_t i = 0; i < vocabulary->count; i++) {
            const SplitName *rival = &vocabulary->names[i];
            lacking += is_rival[i] && !occurrences(rival, word);
            differing +=
                is_rival[i] && (at >= rival->words.count || rival->words.items[at] != word);
        }
        double score = lacking     ? 2e4 + interest_of(vocabulary, word)
                       : differing ? 1e4
                                   : interest_of(vocabulary, word);
        if (score > best_score) {
            best = at;
            best_score = score;
        }
    }
    return best;
}

// Takes the most interesting word, and adds others until no other kernel of the same function could
// be meant. Returns which.
static bool *choose_words(const Vocabulary *vocabulary, const SplitName *name) {
    bool *is_chosen = NEW_ARRAY(bool, name->words.count);
    bool *is_rival = NEW_ARRAY(bool, vocabulary->count);
    size_t first = most_telling(vocabulary, name, is_rival);
    is_chosen[first] = true;
    bool has_rivals = false;
    for (size_t i = 0; i < vocabulary->count; i++)
        has_rivals |= is_rival[i] = occurrences(&vocabulary->names[i], name->words.items[first]) &&
                                    vocabulary->names[i].function == name->function &&
                                    &vocabulary->names[i] != name;
    while (has_rivals) {
        size_t at = most_telling(vocabulary, name, is_rival);
        uint32_t word = name->words.items[at];
        bool is_lacked = false;
        for (size_t i = 0; i < vocabulary->count; i++)
            is_lacked |= is_rival[i] && !occurrences(&vocabulary->names[i], word);
        bool has_gained = false;
        has_rivals = false;
        for (size_t i = 0; i < vocabulary->count; i++) {
            const SplitName *rival = &vocabulary->names[i];
            bool stays = is_rival[i] &&
                         (is_lacked ? occurrences(rival, word) != 0
                                    : at < rival->words.count && rival->words.items[at] == word);
            has_gained |= is_rival[i] && !stays;
            has_rivals |= is_rival[i] = stays;
        }
        is_chosen[at] |= has_gained;
        has_rivals &= has_gained;
    }
    free(is_rival);
    return is_chosen;
}

static char *shortened(const Vocabulary *vocabulary, const SplitName *name) {
    char *const *words = vocabulary->words.names.items;
    bool *is_chosen = choose_words(vocabulary, name);
    Text text = {0};
    text_add(&text, "%s<", words[name->function]);
    for (size_t at = 0; at < name->words.count; at++) {
        if (is_chosen[at])
            text_add(&text, "%s, ", words[name->words.items[at]]);
    }
    text_add(&text, "...>");
    free(is_chosen);
    return text.items;
}

// The end of a name tells it apart, so what is too long loses its middle.
static void fit_name(char *name, size_t width) {
    size_t length = strlen(name);
    size_t head = width / 3;
    if (length <= width)
        return;
    memmove(name + head + 3, name + length - (width - head - 3), width - head - 2);
    memset(name + head, '.', 3);
    make_printable(name, false);
}

Notes distinct_kernel_names(const char *const *mangled, size_t count, size_t width) {
    Vocabulary vocabulary = {.names = NEW_ARRAY(SplitName, count + 1), .count = count};
    Notes result = {0};
    NameTable given = {0};
    unsigned *uses = NEW_ARRAY(unsigned, count + 1); // of each of those
    for (size_t i = 0; i < count; i++)
        split_name(&vocabulary, &vocabulary.names[i], mangled[i]);
    for (size_t i = 0; i < count; i++) {
        const SplitName *name = &vocabulary.names[i];
        char *text = strlen(name->whole) <= width ? short_kernel_name(mangled[i], width)
                     : name->words.count          ? shortened(&vocabulary, name)
                                                  : copy_string(name->whole);
        fit_name(text, width);
        uint32_t number = name_table_add(&given, text);
        ARRAY_PUSH(&result, uses[number]++ ? format_string("%s #%u", text, uses[number])
                                           : copy_string(text));
        free(text);
    }
    for (size_t i = 0; i < count; i++) {
        free(vocabulary.names[i].whole);
        free(vocabulary.names[i].words.items);
    }
    name_table_free(&given);
    free(uses);
    free(vocabulary.names);
    free(vocabulary.users.items);
    name_table_free(&vocabulary.words);
    return result;
}
