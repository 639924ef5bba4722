// A sweep's points: their configurations, and which is the baseline of each.
#include "sim/study/study.h"

#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/cli/plugins.h"
#include "sim/config/preset.h"

#include <math.h>
#include <string.h>

enum { MOST_POINTS = 100000 };

typedef struct {
    char *key;
    const char *value;
    Place place;
} Assignment;

typedef ARRAY(Assignment) Assignments;

static bool is_special(const char *key) {
    return strcmp(key, "gpu") == 0 || strcmp(key, "clock") == 0;
}

static void add_assignments(const Study *study, const Choice *choice, Assignments *assignments,
                            Error *error) {
    ARRAY_FOR_EACH(char *const, setting, &choice->settings) {
        const char *equals = strchr(*setting, '=');
        if (!equals) {
            error_set(error, choice->place, "expected KEY=VALUE, found '%s'", *setting);
            return;
        }
        Assignment assignment = {copy_chars(*setting, strcspn(*setting, " =")),
                                 equals + 1 + strspn(equals + 1, " "), choice->place};
        KeyId unused = 0;
        if (!is_special(assignment.key))
            config_find_key(&study->unloaded, assignment.key, &unused, choice->place, error);
        ARRAY_PUSH(assignments, assignment);
    }
}

static void free_assignments(Assignments *assignments) {
    ARRAY_FOR_EACH(const Assignment, assignment, assignments)
        free(assignment->key);
    free(assignments->items);
}

static bool list_keys(Study *study, Error *error) {
    ARRAY_FOR_EACH(const Dimension, dimension, &study->dimensions) {
        Assignments assignments = {0};
        ARRAY_FOR_EACH(const Choice, choice, &dimension->choices)
            add_assignments(study, choice, &assignments, error);
        ARRAY_FOR_EACH(const Assignment, assignment, &assignments) {
            if (strcmp(assignment->key, "gpu") != 0)
                notes_add(&study->keys, "%s", assignment->key);
        }
        free_assignments(&assignments);
    }
    return !failed(error);
}

static const Base *base_named(Study *study, const char *name, Place place, Error *error) {
    for (const Base *base = study->bases; base; base = base->next) {
        if (strcmp(base->name, name) == 0)
            return base;
    }
    Base *base = NEW(Base);
    char *beside = path_beside(study->path, name);
    char *file = is_built_in(name) ? NULL : realpath(beside, NULL);
    Error found = {0};
    *base = (Base){study->bases, copy_string(name), file ? file : copy_string(name), .config = {0}};
    study->bases = base;
    config_copy(&base->config, &study->unloaded);
    if (!file && !is_built_in(name) && path_exists(name))
        error_set(error, place, "there is no %s; paths are relative to the sweep's file", beside);
    else if (!config_load(&base->config, base->path, &found))
        error_set(error, place, "%s", text_string(&found.message));
    error_free(&found);
    free(beside);
    return base;
}

// "0.5x" is half of what the key has been so far.
static char *resolved(const Config *config, KeyId key, const char *value) {
    char *end = NULL;
    double factor = strtod(value, &end);
    double product = factor * (double)config_value(config, key);
    if (end == value || strcmp(end, "x") != 0 || config_key(config, key).type.kind >= VALUE_FLAG ||
        !(product >= 0 && product < 0x1p62))
        return copy_string(value);
    Text text = {0};
    config_format(config, key, (uint64_t)llround(product), &text);
    return text.items;
}

static void set_value(const Study *study, StudyPoint *point, const char *key, const char *value) {
    for (size_t i = 0; i < study->keys.count; i++) {
        if (strcmp(study->keys.items[i], key) != 0)
            continue;
        free(point->values.items[i]);
        point->values.items[i] = copy_string(value);
        make_printable(point->values.items[i], false);
    }
}

static void configure(const Study *study, StudyPoint *point, const Assignments *assignments) {
    Config config;
    Error error = {0};
    config_copy(&config, &point->base->config);
    config_add_defaults(&config, &error);
    config_use_plugins(&config);
    for (KeyId key = 0; key < config_key_count(&config); key++) {
        Text value = {0};
        config_format(&config, key, config_value(&config, key), &value);
        set_value(study, point, config_key(&config, key).name, text_string(&value));
        text_free(&value);
    }
    set_value(study, point, "clock", point->clock);
    ARRAY_FOR_EACH(const Assignment, assignment, assignments) {
        KeyId key = 0;
        if (is_special(assignment->key) ||
            !config_find_key(&config, assignment->key, &key, assignment->place, &error))
            continue;
        char *value = resolved(&config, key, assignment->value);
        ARRAY_PUSH(&point->settings, format_string("%s=%s", assignment->key, value));
        set_value(study, point, assignment->key, value);
        config_set(&config, assignment->key, value, "set by the sweep", assignment->place, &error);
        free(value);
    }
    if (failed(&error) || !config_finish(&config, point->clock, &error) ||
        !check_plugins_take_effect(&config, study->mode, &error))
        point->failure = copy_string(text_string(&error.message));
    point->config_hash = config_hash(&config);
    point->arch = (unsigned)config.gpu_arch;
    error_free(&error);
    config_free(&config);
}

bool point_config(const StudyPoint *point, Config *config, Error *error) {
    config_copy(config, &point->base->config);
    config_use_plugins(config);
    ARRAY_FOR_EACH(char *const, setting, &point->settings)
        config_override(config, *setting, error);
    return !failed(error) && config_finish(config, point->clock, error);
}

static void add_point(Study *study, size_t index, size_t count, Error *error) {
    StudyPoint point = {.choices = NEW_ARRAY(size_t, study->dimensions.count)};
    Assignments assignments = {0};
    Text name = {0};
    add_assignments(study, &study->common, &assignments, error);
    for (size_t i = 0; i < study->dimensions.count; i++) {
        const Dimension *dimension = &study->dimensions.items[i];
        count /= dimension->choices.count;
        point.choices[i] = index / count % dimension->choices.count;
        const Choice *choice = &dimension->choices.items[point.choices[i]];
        bool is_bare = !i || strcmp(dimension->name, "point") == 0;
        add_assignments(study, choice, &assignments, error);
        if (i || dimension->choices.count > 1 || study->dimensions.count == 1)
            text_add(&name, "%s%s%s%s", name.count ? " " : "", is_bare ? "" : dimension->name,
                     is_bare ? "" : "=", choice->name);
    }
    Assignment gpu = {.value = DEFAULT_GPU};
    const char *clock = "boost";
    ARRAY_FOR_EACH(const Assignment, assignment, &assignments) {
        gpu = strcmp(assignment->key, "gpu") == 0 ? *assignment : gpu;
        clock = strcmp(assignment->key, "clock") == 0 ? assignment->value : clock;
    }
    point.name = name.items;
    point.clock = copy_string(clock);
    point.base = base_named(study, gpu.value, gpu.place, error);
    for (size_t i = 0; i < study->keys.count; i++)
        ARRAY_PUSH(&point.values, NULL);
    if (!failed(error))
        configure(study, &point, &assignments);
    ARRAY_PUSH(&study->points, point);
    free_assignments(&assignments);
}

size_t point_with(const Study *study, size_t point, size_t dimension, size_t choice) {
    size_t index = 0;
    for (size_t i = 0; i < study->dimensions.count; i++)
        index = index * study->dimensions.items[i].choices.count +
                (i == dimension ? choice : study->points.items[point].choices[i]);
    return index;
}

// A word names a GPU or a listed point, or is KEY=VALUE.
static bool fix_baseline(Study *study, const char *word) {
    ARRAY_FOR_EACH(Dimension, dimension, &study->dimensions) {
        size_t length = strlen(dimension->name);
        const char *name =
            starts_with(word, dimension->name) && word[length] == '=' ? word + length + 1 : word;
        for (size_t i = 0; i < dimension->choices.count; i++) {
            if (strcmp(dimension->choices.items[i].name, name) == 0) {
                dimension->baseline = i;
                return true;
            }
        }
    }
    return false;
}

static bool read_baseline(Study *study, Error *error) {
    if (!study->baseline || fix_baseline(study, study->baseline))
        return true;
    char *copy = copy_string(study->baseline);
    char *rest = NULL;
    for (char *word = strtok_r(copy, " ,", &rest); word; word = strtok_r(NULL, " ,", &rest)) {
        if (!fix_baseline(study, word))
            error_set(error, study->baseline_place,
                      "the baseline '%s' is none of the sweep's GPUs, points or values; one point "
                      "is '%s'",
                      word, study->points.items->name);
    }
    free(copy);
    return !failed(error);
}

// The choice that leaves the point's own GPU as it is; or else the first.
static size_t usual_choice(const Study *study, size_t point, size_t index) {
    const Dimension *dimension = &study->dimensions.items[index];
    const Config *config = &study->points.items[point].base->config;
    Error ignored = {0};
    KeyId key = 0;
    size_t found = 0;
    bool is_key = !is_special(dimension->name) && strcmp(dimension->name, "point") != 0 &&
                  config_find_key(config, dimension->name, &key, NOWHERE, &ignored);
    for (size_t i = 0; i < dimension->choices.count; i++) {
        const char *name = dimension->choices.items[i].name;
        char *text = is_key ? resolved(config, key, name) : NULL;
        uint64_t value = 0;
        if (is_key ? config_parse(config, key, text, &value) && value == config_value(config, key)
                   : strcmp(name, "boost") == 0)
            found = i;
        free(text);
    }
    return found;
}

static size_t baseline_of(const Study *study, size_t point) {
    for (size_t i = 0; i < study->dimensions.count; i++) {
        size_t chosen = study->dimensions.items[i].baseline;
        if (i || chosen != NO_CHOICE)
            point = point_with(study, point, i,
                               chosen != NO_CHOICE ? chosen : usual_choice(study, point, i));
    }
    return point;
}

static bool choose_gpu(Study *study, Error *error) {
    const Workload *first = study->workloads.items;
    if (first->arch == ARCH_GFX9)
        return FAIL(
            error, first->place,
            "the capture does not say which GPU it is from; add a line such as: gpu = \"mi300x\";");
    Choice choice = {.name = copy_string(first->arch ? preset_for_arch(first->arch) : DEFAULT_GPU)};
    ARRAY_PUSH(&choice.settings, format_string("gpu=%s", choice.name));
    ARRAY_PUSH(&study->dimensions.items->choices, choice);
    return true;
}

bool study_make_points(Study *study, Error *error) {
    if ((!study->dimensions.items->choices.count && !choose_gpu(study, error)) ||
        !list_keys(study, error))
        return false;
    size_t count = 1;
    ARRAY_FOR_EACH(const Dimension, dimension, &study->dimensions)
        count = min_u64(count * dimension->choices.count, MOST_POINTS + 1);
    if (count * min_u64(study->seeds, MOST_POINTS + 1) > MOST_POINTS)
        return FAIL(error, in_file(study->path), "it has over %s points%s",
                    label_count(MOST_POINTS).text, study->seeds > 1 ? ", counting each seed" : "");
    for (size_t i = 0; i < count && !failed(error); i++)
        add_point(study, i, count, error);
    if (failed(error) || !read_baseline(study, error))
        return false;
    for (size_t i = 0; i < count; i++)
        study->points.items[i].baseline = baseline_of(study, i);
    return true;
}
