#include "sim/cli/flow/inputs.h"

#include "isa/sass/encoding.h"
#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/report/flow.h"

#include <string.h>

static bool has_note(const Notes *notes, const char *text) {
    ARRAY_FOR_EACH(char *const, note, notes) {
        if (strcmp(*note, text) == 0)
            return true;
    }
    return false;
}

static bool read_archs(Notes *archs, const char *list, Error *error) {
    for (const char *word = list; word; word = strchr(word, ',') ? strchr(word, ',') + 1 : NULL) {
        int length = (int)strcspn(word, ",");
        int digits = starts_with(word, "sm_") ? (int)strspn(word + 3, "0123456789") : 0;
        if (!digits || length != 3 + digits + (word[3 + digits] == 'a'))
            return FAIL(error, in_file("--arch"), "'%.*s' is not an architecture such as sm_80",
                        length, word);
        notes_add(archs, "%.*s", length, word);
    }
    return true;
}

// Takes `note`.
static void give_notice(char *note) {
    make_printable(note, false);
    print_note(note);
    free(note);
}

// One of many files may have no code, since a pattern such as lib/*.so also names the host's.
static bool check_has_code(const HostBinary *binary, const char *path, bool is_alone,
                           Error *error) {
    if (binary->images.count)
        return true;
    const char *problem =
        binary->hip_bundles.count
            ? "it has only AMDGPU code, whose waves never split: divergence is compiled into "
              "EXEC masks. lanesim exec reports what they cost"
            : "it has no CUDA device code; give a program, library, object file, fatbin or cubin";
    if (is_alone)
        return FAIL(error, in_file(path), "%s", problem);
    give_notice(format_string("%s is left out: %.*s", path, (int)strcspn(problem, ",;"), problem));
    return true;
}

// PTX is compiled only where it is all that there is. A fatbin's images are neighbours.
static bool is_redundant(const CodeImages *images, size_t index) {
    const CodeImage *image = &images->items[index];
    while (index && images->items[index - 1].fatbin == image->fatbin)
        index--;
    for (; index < images->count && images->items[index].fatbin == image->fatbin; index++) {
        if (image->kind == IMAGE_PTX && images->items[index].kind == IMAGE_CUBIN)
            return true;
    }
    return false;
}

static void choose_images(FlowInputs *inputs, size_t file, const char *path,
                          const TraceWeights *weights) {
    const CodeImages *images = &inputs->binaries.items[file].images;
    bool has_old_code = false;
    for (size_t i = 0; i < images->count; i++) {
        const CodeImage *image = &images->items[i];
        if (is_redundant(images, i))
            continue;
        Label arch = label_flow_arch(
            &(FlowCounts){.arch = image->arch, .arch_specific = image->arch_specific});
        notes_add(&inputs->archs, "%s", arch.text);
        bool is_named = has_note(&inputs->wanted_archs, arch.text);
        if ((inputs->wanted_archs.count && !is_named) ||
            (weights && !weights_have_arch(weights, image->arch)))
            continue;
        if (image->arch < OLDEST_EXECUTED_ARCH && !is_named)
            has_old_code = true;
        else
            ARRAY_PUSH(&inputs->images, (FlowImage){file, *image});
    }
    if (has_old_code)
        give_notice(format_string("%s: code older than sm_%u cannot be decoded, and is left out",
                                  path, (unsigned)OLDEST_EXECUTED_ARCH));
}

static bool check_file(const Arguments *arguments, size_t file, Error *error) {
    const char *path = arguments->operands.items[file];
    if (is_folder(path))
        return FAIL(error, in_file(path), "it is a folder; name the files in it");
    for (size_t earlier = 0; earlier < file; earlier++) {
        if (same_file(path, arguments->operands.items[earlier])) {
            give_notice(format_string("%s is left out: it is the same file as %s", path,
                                      arguments->operands.items[earlier]));
            return false;
        }
    }
    return true;
}

bool flow_inputs_read(FlowInputs *inputs, const Arguments *arguments, const TraceWeights *weights,
                      Error *error) {
    size_t count = arguments->operands.count;
    read_archs(&inputs->wanted_archs, arguments->values[OPTION_ARCH], error);
    for (size_t file = 0; file < count && !failed(error); file++) {
        const char *path = arguments->operands.items[file];
        ARRAY_PUSH(&inputs->binaries, (HostBinary){0});
        HostBinary *binary = &inputs->binaries.items[file];
        if (check_file(arguments, file, error) && host_binary_read(path, binary, error) &&
            check_has_code(binary, path, count == 1, error))
            choose_images(inputs, file, path, weights);
    }
    if (!failed(error) && !inputs->archs.count)
        return FAIL(error, NOWHERE, "none of the %zu files has CUDA device code", count);
    ARRAY_FOR_EACH(char *const, arch, &inputs->wanted_archs) {
        if (!failed(error) && inputs->images.count && !has_note(&inputs->archs, *arch))
            give_notice(format_string("there is no code for %s", *arch));
    }
    return !failed(error);
}

void flow_inputs_free(FlowInputs *inputs) {
    ARRAY_FOR_EACH(HostBinary, binary, &inputs->binaries)
        host_binary_free(binary);
    free(inputs->binaries.items);
    free(inputs->images.items);
    notes_free(&inputs->wanted_archs);
    notes_free(&inputs->archs);
}

bool flow_inputs_refuse(const FlowInputs *inputs, const Arguments *arguments, Error *error) {
    if (arguments->operands.count == 1)
        error_set(error, in_file(arguments->operands.items[0]),
                  "it has no kernel that --kernel and --arch allow; its code is for");
    else
        error_set(error, NOWHERE,
                  "no file has a kernel that --kernel and --arch allow; their code is for");
    ARRAY_FOR_EACH(char *const, arch, &inputs->archs)
        text_add(&error->message, " %s", *arch);
    return false;
}
