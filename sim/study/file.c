// Reading a sweep file.
#include "sim/study/study.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/config/settings_file.h"

#include <string.h>

typedef struct {
    Study *study;
    SettingsFile file;
    Error *error;
} Reading;

static Place place_in(const Reading *reading, const config_setting_t *setting) {
    return settings_place(&reading->file, setting);
}

static void check_names(const Reading *reading, const config_setting_t *group,
                        const char *const *known) {
    if (!config_setting_is_group(group))
        error_set(reading->error, place_in(reading, group),
                  "expected a group, such as { %s = ...; }", *known);
    for (int i = 0; !failed(reading->error) && i < config_setting_length(group); i++) {
        const config_setting_t *member = config_setting_get_elem(group, (unsigned)i);
        Suggestion suggestion = suggest_for(config_setting_name(member));
        for (const char *const *name = known; *name; name++)
            suggestion_offer(&suggestion, *name);
        if (strcmp(suggestion.nearest, suggestion.wanted) != 0)
            error_set(reading->error, place_in(reading, member),
                      "unknown setting '%s'; did you mean '%s'?", suggestion.wanted,
                      suggestion.nearest);
    }
}

#define CHECK_NAMES(reading, group, ...)                                                           \
    check_names(reading, group, (const char *const[]){__VA_ARGS__, NULL})

static bool is_many(const config_setting_t *setting) {
    return config_setting_is_array(setting) || config_setting_is_list(setting);
}

// One value counts as a list of one, and an absent one as an empty list.
static unsigned length_of(const config_setting_t *setting) {
    return !setting ? 0 : is_many(setting) ? (unsigned)config_setting_length(setting) : 1;
}

static const config_setting_t *item_of(const config_setting_t *setting, unsigned index) {
    return is_many(setting) ? config_setting_get_elem(setting, index) : setting;
}

// Newly allocated; or NULL if it is absent.
static char *text_of(const Reading *reading, const config_setting_t *setting) {
    if (!setting)
        return NULL;
    Text text = {0};
    const char *name = config_setting_name(setting);
    text_add(&text, "%s", "");
    if (!settings_scalar(&reading->file, setting, name ? name : "this", &text, reading->error))
        error_set(reading->error, place_in(reading, setting), "%s must be one value",
                  name ? name : "each item");
    return text.items;
}

static void read_texts(const Reading *reading, const config_setting_t *group, const char *name,
                       Notes *texts) {
    const config_setting_t *setting = config_setting_get_member(group, name);
    for (unsigned i = 0; i < length_of(setting); i++)
        ARRAY_PUSH(texts, text_of(reading, item_of(setting, i)));
}

// A list of words, or one string that has them all.
static void read_words(const Reading *reading, const config_setting_t *group, const char *name,
                       Notes *words) {
    const config_setting_t *setting = config_setting_get_member(group, name);
    if (setting && config_setting_get_string(setting))
        split_words(words, config_setting_get_string(setting));
    else
        read_texts(reading, group, name, words);
}

static void read_settings(const Reading *reading, const config_setting_t *group, bool has_gpu,
                          Choice *choice) {
    static const char *const specials[] = {"clock", "gpu"};
    const config_setting_t *set = config_setting_get_member(group, "set");
    choice->place = place_in(reading, set ? set : group);
    read_texts(reading, group, "set", &choice->settings);
    for (size_t i = 0; i < 1U + has_gpu; i++) {
        char *value = text_of(reading, config_setting_get_member(group, specials[i]));
        if (value)
            ARRAY_PUSH(&choice->settings, format_string("%s=%s", specials[i], value));
        free(value);
    }
}

static void add_choice(const Reading *reading, Dimension *dimension, Choice choice) {
    make_printable(choice.name, false);
    ARRAY_FOR_EACH(const Choice, other, &dimension->choices) {
        if (strcmp(other->name, choice.name) == 0)
            error_set(reading->error, choice.place, "%s has '%s' twice", dimension->name,
                      choice.name);
    }
    ARRAY_PUSH(&dimension->choices, choice);
}

static void read_values(const Reading *reading, const config_setting_t *values,
                        Dimension *dimension) {
    for (unsigned i = 0; i < length_of(values) && !failed(reading->error); i++) {
        Choice choice = {text_of(reading, item_of(values, i)),
                         .place = place_in(reading, item_of(values, i))};
        ARRAY_PUSH(&choice.settings, format_string("%s=%s", dimension->name, choice.name));
        add_choice(reading, dimension, choice);
    }
}

// The GPU's is there from the start.
static Dimension *new_dimension(const Reading *reading, const char *name, Place place) {
    Study *study = reading->study;
    ARRAY_FOR_EACH(Dimension, dimension, &study->dimensions) {
        if (strcmp(dimension->name, name) != 0)
            continue;
        if (dimension->choices.count)
            error_set(reading->error, place, "%s is given twice", name);
        return dimension;
    }
    ARRAY_PUSH(&study->dimensions, (Dimension){copy_string(name), .baseline = NO_CHOICE});
    return &study->dimensions.items[study->dimensions.count - 1];
}

static void read_varied(const Reading *reading, const config_setting_t *group) {
    CHECK_NAMES(reading, group, "key", "values");
    if (failed(reading->error))
        return;
    const config_setting_t *values = config_setting_get_member(group, "values");
    char *key = text_of(reading, config_setting_get_member(group, "key"));
    if (key && length_of(values))
        read_values(reading, values, new_dimension(reading, key, place_in(reading, group)));
    else
        error_set(reading->error, place_in(reading, group),
                  "expected { key = \"l2.size\"; values = [ \"25MiB\", \"50MiB\" ]; }");
    free(key);
}

static void read_points(const Reading *reading, const config_setting_t *points) {
    Dimension *dimension =
        length_of(points) ? new_dimension(reading, "point", place_in(reading, points)) : NULL;
    for (unsigned i = 0; i < length_of(points); i++) {
        const config_setting_t *group = item_of(points, i);
        CHECK_NAMES(reading, group, "name", "set", "gpu", "clock");
        if (failed(reading->error))
            return;
        Choice choice = {.name = text_of(reading, config_setting_get_member(group, "name"))};
        choice.name = choice.name ? choice.name : format_string("point%u", i + 1);
        read_settings(reading, group, true, &choice);
        add_choice(reading, dimension, choice);
    }
}

static void read_workload(const Reading *reading, const config_setting_t *setting,
                          bool is_program) {
    Study *study = reading->study;
    Workload workload = {.is_program = is_program, .place = place_in(reading, setting)};
    bool is_group = config_setting_is_group(setting);
    workload.path =
        text_of(reading, is_group ? config_setting_get_member(setting, "path") : setting);
    ARRAY_FOR_EACH(char *const, word, &study->options)
        ARRAY_PUSH(&workload.words, copy_string(*word));
    if (is_group) {
        CHECK_NAMES(reading, setting, "path", "name", "options", is_program ? "args" : NULL,
                    "inputs");
        workload.name = text_of(reading, config_setting_get_member(setting, "name"));
        read_words(reading, setting, "options", &workload.words);
        read_words(reading, setting, "args", &workload.arguments);
        read_texts(reading, setting, "inputs", &workload.inputs);
    }
    if (!workload.path || !*workload.path)
        error_set(reading->error, workload.place, "it needs a path");
    if (!workload.name) {
        Text name = {0};
        text_add(&name, "%s", workload.path ? workload.path : "");
        ARRAY_FOR_EACH(char *const, argument, &workload.arguments)
            text_add(&name, " %s", *argument);
        workload.name = name.items;
    }
    make_printable(workload.name, false);
    ARRAY_FOR_EACH(const Workload, other, &study->workloads) {
        if (strcmp(other->name, workload.name) == 0)
            error_set(reading->error, workload.place,
                      "'%s' is there twice; give one a name of its own", workload.name);
    }
    ARRAY_PUSH(&study->workloads, workload);
}

static void read_method(const Reading *reading, const config_setting_t *root) {
    Study *study = reading->study;
    const config_setting_t *settings[] = {config_setting_get_member(root, "mode"),
                                          config_setting_get_member(root, "screen"),
                                          config_setting_get_member(root, "baseline")};
    char *mode = text_of(reading, settings[0]);
    char *screened = text_of(reading, settings[1]);
    while (mode && study->mode < MODE_FUNCTIONAL && strcmp(mode, mode_name(study->mode)) != 0)
        study->mode++;
    if (study->mode == MODE_FUNCTIONAL)
        error_set(reading->error, place_in(reading, settings[0]),
                  "mode is '%s', but must be cycle, analytic or both", mode);
    if (screened && !parse_unsigned(screened, 10, &study->screened))
        error_set(reading->error, place_in(reading, settings[1]),
                  "screen is '%s', but must be a number of points", screened);
    study->baseline = text_of(reading, settings[2]);
    study->baseline_place = place_in(reading, settings[2] ? settings[2] : root);
    free(mode);
    free(screened);
}

static void read_seeds(const Reading *reading, const config_setting_t *setting) {
    char *text = text_of(reading, setting);
    reading->study->seeds = 1;
    if (text && !(parse_unsigned(text, 10, &reading->study->seeds) && reading->study->seeds))
        error_set(reading->error, place_in(reading, setting),
                  "seeds is '%s', but must be how many to run", text);
    free(text);
}

// Plug-ins bring keys, so they belong to the points and not to the workloads.
static void take_plugin_options(Study *study) {
    const char *option = option_name(OPTION_PLUGIN);
    Notes *words = &study->options;
    Notes others = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *rest =
            starts_with(words->items[i], option) ? words->items[i] + strlen(option) : " ";
        if (*rest == '=')
            ARRAY_PUSH(&study->plugin_names, copy_string(rest + 1));
        else if (!*rest && i + 1 < words->count)
            ARRAY_PUSH(&study->plugin_names, copy_string(words->items[++i]));
        else
            ARRAY_PUSH(&others, copy_string(words->items[i]));
    }
    notes_free(words);
    *words = others;
}

static void read_root(const Reading *reading, const config_setting_t *root) {
    static const char *const gpu_lists[] = {"gpu", "gpus"};
    static const char *const workload_lists[] = {"traces", "programs"};
    Study *study = reading->study;
    CHECK_NAMES(reading, root, "gpu", "gpus", "traces", "programs", "vary", "points", "set",
                "clock", "mode", "options", "baseline", "screen", "sbatch", "plugins", "seeds");
    read_method(reading, root);
    read_settings(reading, root, false, &study->common);
    read_words(reading, root, "options", &study->options);
    read_texts(reading, root, "plugins", &study->plugin_names);
    take_plugin_options(study);
    read_seeds(reading, config_setting_get_member(root, "seeds"));
    read_words(reading, root, "sbatch", &study->sbatch);
    new_dimension(reading, "gpu", NOWHERE);
    for (size_t list = 0; list < COUNT_OF(gpu_lists); list++)
        read_values(reading, config_setting_get_member(root, gpu_lists[list]),
                    study->dimensions.items);
    read_points(reading, config_setting_get_member(root, "points"));
    const config_setting_t *vary = config_setting_get_member(root, "vary");
    for (unsigned i = 0; i < length_of(vary) && !failed(reading->error); i++)
        read_varied(reading, item_of(vary, i));
    for (size_t list = 0; list < COUNT_OF(workload_lists); list++) {
        const config_setting_t *workloads = config_setting_get_member(root, workload_lists[list]);
        for (unsigned i = 0; i < length_of(workloads) && !failed(reading->error); i++)
            read_workload(reading, item_of(workloads, i), list == 1);
    }
    if (!study->workloads.count)
        error_set(
            reading->error, in_file(study->path),
            "it names no traces and no programs; add a line such as: traces = [ \"app.lst\" ];");
}

bool study_read(Study *study, const char *path, Error *error) {
    Reading reading = {study, .error = error};
    study->path = path;
    if (settings_read_file(&reading.file, path, "traces = [ \"app.lst\" ];", error))
        read_root(&reading, config_root_setting(&reading.file.parsed));
    settings_close(&reading.file);
    return !failed(error);
}

static void free_point(StudyPoint *point) {
    free(point->name);
    free(point->choices);
    free(point->clock);
    free(point->failure);
    notes_free(&point->settings);
    notes_free(&point->values);
}

static void free_workload(Workload *workload) {
    free(workload->name);
    free(workload->path);
    free(workload->replayed);
    notes_free(&workload->words);
    notes_free(&workload->arguments);
    notes_free(&workload->inputs);
    arguments_free(&workload->options);
}

void study_free(Study *study) {
    ARRAY_FOR_EACH(Dimension, dimension, &study->dimensions) {
        ARRAY_FOR_EACH(Choice, choice, &dimension->choices) {
            free(choice->name);
            notes_free(&choice->settings);
        }
        free(dimension->choices.items);
        free(dimension->name);
    }
    ARRAY_FOR_EACH(Workload, workload, &study->workloads)
        free_workload(workload);
    ARRAY_FOR_EACH(StudyPoint, point, &study->points)
        free_point(point);
    for (Base *base = study->bases, *next = NULL; base; base = next) {
        next = base->next;
        free(base->name);
        free(base->path);
        config_free(&base->config);
        free(base);
    }
    free(study->dimensions.items);
    free(study->workloads.items);
    free(study->points.items);
    free(study->folder);
    free(study->baseline);
    notes_free(&study->common.settings);
    notes_free(&study->options);
    notes_free(&study->sbatch);
    notes_free(&study->keys);
    notes_free(&study->plugin_names);
    notes_free(&study->plugin_paths);
    config_free(&study->unloaded);
    plugins_release(study->plugins);
}
