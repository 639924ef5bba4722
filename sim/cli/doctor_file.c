// lanesim doctor FILE
#include "isa/amdgpu/bundle.h"
#include "sim/api/table.h"
#include "sim/base/demangle.h"
#include "sim/base/thread_pool.h"
#include "sim/base/vendor_libraries.h"
#include "sim/cli/commands.h"
#include "sim/cli/program.h"
#include "sim/cli/progress_bar.h"
#include "sim/config/preset.h"
#include "sim/core/program.h"
#include "sim/exec/refusals.h"
#include "sim/trace/host_binary.h"

#include <ctype.h>
#include <stdatomic.h>
#include <string.h>

enum { KERNELS_LISTED = 3, LONGEST_NAME = 90 };

// The code that one module would be loaded from. Threads take these in turn.
typedef struct {
    CodeImage image; // of AMDGPU code, only `data` and `size` are set
    Refusals refusals;
    Error error;
} ImageTask;

typedef struct {
    const char *name;
    HostBinary binary;
    Config config;
    ARRAY(ImageTask) jobs;
    atomic_size_t next_job;
    atomic_bool has_failed;
    Progress progress;
    Refusals refusals;
} Examination;

static unsigned newest_arch(const Examination *file, Error *error) {
    const Bytes *bundles = &file->binary.hip_bundles;
    if (bundles->count)
        return is_bundle(bundles->items)
                   ? bundles_arch(bundles->items, bundles->count, in_file(file->name), error)
                   : ARCH_GFX942;
    unsigned arch = 0;
    ARRAY_FOR_EACH(const CodeImage, image, &file->binary.images)
        arch = image->arch > arch ? image->arch : arch;
    return arch;
}

static bool read_source(Examination *file, const Arguments *arguments, Error *error) {
    HostProgram program = {0};
    bool read = compile_for_gpu(&program, arguments, &file->config, error) &&
                host_binary_read(program.path, &file->binary, error);
    host_program_free(&program);
    return read;
}

static bool read_binary(Examination *file, const Arguments *arguments, Error *error) {
    if (!check_compile_flags(arguments, file->name, error) ||
        !host_binary_read(file->name, &file->binary, error))
        return false;
    unsigned arch = newest_arch(file, error);
    if (!arch && !file->binary.imports.names.count)
        return FAIL(error, in_file(file->name),
                    "it has no device code, and calls neither CUDA nor HIP; give a program, "
                    "library, object file, fatbin, cubin or code object, or a .cu or .hip file");
    const char *gpu = arguments->values[OPTION_GPU];
    gpu = gpu ? gpu : arch ? preset_for_arch(arch) : DEFAULT_GPU;
    return !failed(error) && load_gpu(gpu, arguments, &file->config, error) &&
           (!arch || check_isa(&file->config, arch, in_file(file->name), error));
}

static bool list_fatbins(Examination *file, Error *error) {
    const CodeImages *all = &file->binary.images;
    for (size_t first = 0; first < all->count;) {
        CodeImages own = {all->items + first, 1, 0};
        while (first + own.count < all->count && own.items[own.count].fatbin == own.items->fatbin)
            own.count++;
        const CodeImage *image = choose_image(&own, (unsigned)file->config.gpu_arch);
        if (!image)
            return FAIL(error, in_file(file->name),
                        "its fatbin %u has no code that %s can run or compile",
                        own.items->fatbin + 1, label_arch(file->config.gpu_arch).text);
        ARRAY_PUSH(&file->jobs, (ImageTask){.image = *image});
        first += own.count;
    }
    return true;
}

// Zeros pad one bundle to the next. A bare code object is all of its file.
static void list_bundles(Examination *file) {
    const Bytes *bundles = &file->binary.hip_bundles;
    for (size_t at = 0; at < bundles->count;) {
        size_t length = bundle_length(bundles->items + at, bundles->count - at);
        length = length ? length : bundles->count - at;
        ARRAY_PUSH(&file->jobs,
                   (ImageTask){.image = {.data = bundles->items + at, .size = length}});
        for (at += length; at < bundles->count && !bundles->items[at];)
            at++;
    }
}

static void work_through_jobs(void *context, unsigned share) {
    Examination *file = context;
    unsigned arch = (unsigned)file->config.gpu_arch;
    for (size_t i = 0; !file->has_failed && (i = file->next_job++) < file->jobs.count;) {
        ImageTask *job = &file->jobs.items[i];
        if (!share)
            progress_report(file->progress, (double)i / (double)file->jobs.count);
        if (isa_of(arch) == ISA_AMDGPU)
            find_amdgpu_refusals(job->image.data, job->image.size, arch, &job->refusals,
                                 &job->error);
        else
            find_sass_refusals(&job->image, arch, &job->refusals, in_file(file->name), &job->error);
        if (failed(&job->error))
            file->has_failed = true;
    }
}

static bool examine_code(Examination *file, Error *error) {
    list_bundles(file);
    if (!list_fatbins(file, error))
        return false;
    ProgressBar bar;
    file->progress = progress_bar_start(&bar, "Disassembling");
    ThreadPool *pool = thread_pool_create(available_cores());
    thread_pool_run(pool, work_through_jobs, file);
    thread_pool_free(pool);
    progress_bar_erase(&bar);
    ARRAY_FOR_EACH(ImageTask, job, &file->jobs) {
        if (failed(&job->error))
            error_set(error, NOWHERE, "%s", text_string(&job->error.message));
        error_free(&job->error);
        refusals_merge(&file->refusals, &job->refusals);
    }
    return !failed(error);
}

// Other libraries' names, such as cufftPlan1d, go on in lower case.
static bool is_api_call(const char *name) {
    static const char *const prefixes[] = {"cublas", "cuda", "cu", "hip"};
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (starts_with(name, prefixes[i]))
            return isupper((unsigned char)name[strlen(prefixes[i])]);
    }
    return false;
}

// A call that only some versions of a library refuse counts as supported.
static void find_refused_calls(const HostBinary *binary, Notes *calls) {
    static const char *const supported[] = {
#define ON_CALL(parameters, expression, symbol, name, ...) #name,
#define ON_PLAIN(type, parameters, expression, symbol, name, ...) #name,
#define ON_REFUSED(...)
#include "sim/api/calls.def"
    };
    NameTable names = {0};
    for (size_t i = 0; i < COUNT_OF(supported); i++)
        name_table_add(&names, supported[i]);
    ARRAY_FOR_EACH(char *const, name, &binary->imports.names) {
        if (is_api_call(*name) && !name_table_has(&names, *name))
            notes_add(calls, "%s", *name);
    }
    name_table_free(&names);
}

static void find_refused_libraries(const HostBinary *binary, Notes *libraries) {
    if (binary->has_static_runtime)
        notes_add(libraries, "the static CUDA runtime; build it under lanesim build");
    ARRAY_FOR_EACH(char *const, library, &binary->libraries) {
        if (vendor_library_of(*library))
            notes_add(libraries, "%s (%s)", *library, vendor_library_of(*library)->name);
    }
}

static void describe_refusal(const Refusal *refusal, bool in_full, Text *text) {
    size_t count = refusal->kernels.names.count;
    text_add(text, "  %s: %s\n", refusal->form, refusal->reason);
    if (refusal->example)
        text_add(text, "    as in %s\n", refusal->example);
    text_add(text, "    in %s kernel%s:\n", label_count(count).text, plural(count));
    for (size_t i = 0; i < count && (in_full || i < KERNELS_LISTED); i++) {
        char *name = demangle_short(refusal->kernels.names.items[i]);
        bool is_cut = !in_full && strlen(name) > LONGEST_NAME;
        text_add(text, "      %.*s%s\n", is_cut ? LONGEST_NAME : -1, name, is_cut ? "..." : "");
        free(name);
    }
    if (!in_full && count > KERNELS_LISTED)
        text_add(text, "      and %s more, which --details lists\n",
                 label_count(count - KERNELS_LISTED).text);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void describe_list(const char *heading, Notes *names, Text *text) {
    if (!names->count)
        return;
    qsort(names->items, names->count, sizeof *names->items, compare_names);
    text_add(text, "\n%s\n", heading);
    ARRAY_FOR_EACH(char *const, name, names)
        text_add(text, "  %s\n", *name);
}

static void report(const Examination *file, Notes *calls, Notes *libraries, bool in_full,
                   Error *error) {
    const Refusals *code = &file->refusals;
    size_t total = code->found.count + calls->count + libraries->count;
    Text text = {0};
    text_add(&text, "%s on %s (%s): %s kernel%s, %s instructions\n", file->name, file->config.name,
             label_arch(file->config.gpu_arch).text, label_count(code->kernels).text,
             plural(code->kernels), label_count(code->instructions).text);
    text_add(&text, "%s", code->found.count ? "\nRefused in device code\n" : "");
    ARRAY_FOR_EACH(const Refusal, refusal, &code->found)
        describe_refusal(refusal, in_full, &text);
    describe_list("Refused if the host calls them", calls, &text);
    describe_list("Libraries whose calls are refused", libraries, &text);
    text_add(&text, "%s", total ? "" : "Nothing would be refused.\n");
    make_printable(text.items, true);
    fputs(text_string(&text), stdout);
    text_free(&text);
    if (!total)
        return;
    error_set(error, in_file(file->name),
              "%zu form%s in device code, %zu call%s and %zu librar%s would be refused",
              code->found.count, plural(code->found.count), calls->count, plural(calls->count),
              libraries->count, libraries->count == 1 ? "y" : "ies");
    error->kind = ERROR_SIMULATION;
}

bool examine_file(const Arguments *arguments, Error *error) {
    Examination file = {.name = arguments->operands.items[0]};
    Notes calls = {0};
    Notes libraries = {0};
    if ((is_source(file.name) ? read_source : read_binary)(&file, arguments, error) &&
        examine_code(&file, error)) {
        find_refused_calls(&file.binary, &calls);
        find_refused_libraries(&file.binary, &libraries);
        report(&file, &calls, &libraries, arguments->values[OPTION_DETAILS] != NULL, error);
    }
    notes_free(&calls);
    notes_free(&libraries);
    refusals_free(&file.refusals);
    free(file.jobs.items);
    config_free(&file.config);
    host_binary_free(&file.binary);
    return !failed(error);
}
