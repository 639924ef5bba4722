#include "sim/cli/reads/reads.h"

#include "sim/base/bits.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { HASH_DIGITS = 16 };

const char *use_name(Use use) {
    static const char *const names[USE_COUNT] = {"look", "read", "list"};
    return names[use];
}

static uint64_t hash_of_contents(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char buffer[1 << 16];
    uint64_t hash = 0;
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, file)) > 0;)
        hash = XXH3_64bits_withSeed(buffer, size, hash);
    fclose(file);
    return hash;
}

// A sum, since the order means nothing.
static uint64_t hash_of_names(const char *path) {
    DIR *folder = opendir(path);
    uint64_t hash = 0;
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        hash += XXH3_64bits(entry->d_name, strlen(entry->d_name));
    if (folder)
        closedir(folder);
    return hash;
}

uint64_t state_of(const char *path, Use use) {
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    uint64_t kind = status.st_mode & (S_IFMT | S_IXUSR);
    if (!S_ISREG(status.st_mode))
        return kind + (use == USE_LISTED ? hash_of_names(path) : 0);
    return kind + (use == USE_READ ? hash_of_contents(path) : (uint64_t)status.st_size << 16);
}

static bool is_incidental(const char *name) {
    static const char *const patterns[] = {"_",
                                           "PWD",
                                           "OLDPWD",
                                           "SHLVL",
                                           "TERM*",
                                           "COLORTERM",
                                           "COLUMNS",
                                           "LINES",
                                           "LS_COLORS",
                                           "PS[1-4]",
                                           "*DISPLAY",
                                           "WINDOW*",
                                           "STY",
                                           "TMUX*",
                                           "SSH_*",
                                           "XDG_SESSION_*",
                                           "XAUTHORITY",
                                           "DBUS_*",
                                           "GPG_TTY",
                                           "VSCODE_*",
                                           "GNOME_TERMINAL_*",
                                           "MAKEFLAGS",
                                           "MFLAGS",
                                           "MAKELEVEL"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

// Only hashes are kept, since a value may be a secret.
char *list_environment(void) {
    Text list = {0};
    text_add(&list, "%s", "");
    for (char **entry = environ; *entry; entry++) {
        char *name = copy_chars(*entry, strcspn(*entry, "=\n"));
        if (!is_incidental(name))
            text_add(&list, "name %016" PRIx64 " %s\n",
                     (uint64_t)XXH3_64bits(*entry, strlen(*entry)), name);
        free(name);
    }
    return list.items;
}

static bool read_list(FILE *file, NameTable *lines) {
    if (!file)
        return false;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        name_table_add(lines, line);
    }
    free(line);
    fclose(file);
    return true;
}

static const char *subject_of(const char *line) {
    return line + min_u64(strlen(line), strcspn(line, " ") + HASH_DIGITS + 2);
}

static char *changed_variable(const NameTable *before) {
    char *list = list_environment();
    NameTable now = {0};
    read_list(fmemopen(list, strlen(list), "r"), &now);
    const NameTable *sides[] = {before, &now};
    char *change = NULL;
    for (size_t side = 0; side < 2; side++) {
        ARRAY_FOR_EACH(char *const, line, &sides[side]->names) {
            if (!change && !name_table_has(sides[!side], *line))
                change = format_string("the variable %s has changed", subject_of(*line));
        }
    }
    name_table_free(&now);
    free(list);
    return change;
}

static bool is_unchanged(StateCache *cache, const char *line, const char *folder) {
    Use use = 0;
    while (use < USE_COUNT && !starts_with(line, use_name(use)))
        use++;
    if (use == USE_COUNT)
        return false;
    const char *subject = subject_of(line);
    char *key = format_string("%d%s%s%s", (int)use, *subject == '/' ? "" : folder,
                              *subject == '/' ? "" : "/", subject);
    uint32_t number = name_table_add(&cache->known, key);
    if (number == cache->states.count)
        ARRAY_PUSH(&cache->states, state_of(key + 1, use));
    free(key);
    return cache->states.items[number] == strtoull(line + strlen(use_name(use)), NULL, 16);
}

char *what_changed(StateCache *cache, const char *stem, const char *folder) {
    char *paths[] = {format_string("%s.environment", stem), format_string("%s.reads", stem)};
    NameTable variables = {0};
    NameTable files = {0};
    char *change =
        read_list(fopen(paths[0], "re"), &variables) && read_list(fopen(paths[1], "re"), &files)
            ? changed_variable(&variables)
            : copy_string("what it read could not be followed");
    ARRAY_FOR_EACH(char *const, line, &files.names) {
        if (!change && !is_unchanged(cache, *line, folder))
            change = format_string("%s has changed", subject_of(*line));
    }
    name_table_free(&variables);
    name_table_free(&files);
    free(paths[0]);
    free(paths[1]);
    return change;
}

void state_cache_free(StateCache *cache) {
    name_table_free(&cache->known);
    free(cache->states.items);
    *cache = (StateCache){0};
}
