#include "sim/api/cuda/jit.h"

#include "isa/sass/fatbin.h"
#include "sim/api/cuda/modules.h"
#include "sim/base/files.h"
#include "sim/base/tools.h"
#include "sim/driver/contexts.h"

#include <string.h>

enum {
    OPTION_MAX_REGISTERS = 0,
    OPTION_WALL_TIME = 2,
    OPTION_INFO_LOG,
    OPTION_INFO_LOG_BYTES,
    OPTION_ERROR_LOG,
    OPTION_ERROR_LOG_BYTES,
    OPTION_OPTIMISATION,
    OPTION_DEBUG = 11,
    OPTION_VERBOSE,
    OPTION_LINE_INFO,
    OPTION_CACHE_MODE,
    OPTION_HOST_SYMBOL_COUNT = 19,
    OPTION_LTO,
    OPTION_MIN_BLOCKS = 31,
    OPTION_MAX_THREADS,
    OPTION_OVERRIDE,
    OPTION_END = 35,
};

enum { INPUT_CUBIN, INPUT_PTX, INPUT_FATBIN, INPUT_OBJECT, INPUT_LIBRARY, INPUT_NVVM };
enum { LONGEST_HEADER = 64 };

typedef ARRAY(char *) Words;

// A copy, since the program need not keep its arrays. A number is in the place of a pointer.
typedef struct {
    uint64_t given; // a bit for each
    void *values[OPTION_END];
} Options;

// One compilation or link. Its inputs and outputs are files in a scratch folder.
typedef struct {
    Object object;
    Options options;
    void **outputs[OPTION_END]; // the places that the program keeps valid for answers
    char *folder;
    Words inputs;
    bool is_arch_specific;
    Text info, errors;
    Bytes result;
} Jit;

static void free_words(Words *words) {
    ARRAY_FOR_EACH(char *const, word, words)
        free(*word);
    free(words->items);
}

static void end_jit(Driver *driver, Object *object) {
    Jit *jit = (Jit *)object;
    (void)driver;
    if (jit->folder)
        remove_folder(jit->folder);
    free(jit->folder);
    free_words(&jit->inputs);
    text_free(&jit->info);
    text_free(&jit->errors);
    bytes_free(&jit->result);
}

static const ObjectType jit_type = {sizeof(Jit), end_jit};

// 0 if it is absent.
static unsigned option_number(const Options *options, int key) {
    return (unsigned)address_of(options->values[key]);
}

static Status add_options(Caller *caller, Options *options, JitOptions more) {
    for (unsigned i = 0; i < more.count; i++) {
        TRY(ok_if(more.keys && more.values && (unsigned)more.keys[i] < OPTION_END,
                  STATUS_BAD_VALUE));
        options->given |= bit((unsigned)more.keys[i]);
        options->values[more.keys[i]] = more.values[i];
    }
    if (option_number(options, OPTION_LTO))
        return not_supported(caller, "link-time optimisation in the driver");
    return option_number(options, OPTION_HOST_SYMBOL_COUNT)
               ? not_supported(caller, "linking device symbols to the host's addresses")
               : STATUS_OK;
}

static Status begin_jit(Caller *caller, JitOptions given, Jit **jit) {
    Options options = {0};
    TRY(add_options(caller, &options, given));
    *jit = object_create(caller->driver, &jit_type, NULL);
    (*jit)->options = options;
    for (unsigned i = 0; i < given.count; i++)
        (*jit)->outputs[given.keys[i]] = &given.values[i];
    return STATUS_OK;
}

// The tools take no simulated time, so that is the wall time. Returns `status`.
static Status write_logs(const Jit *jit, Status status) {
    const Text *logs[] = {&jit->info, &jit->errors};
    for (int i = 0; i < 2; i++) {
        char *buffer = jit->options.values[i ? OPTION_ERROR_LOG : OPTION_INFO_LOG];
        int size = i ? OPTION_ERROR_LOG_BYTES : OPTION_INFO_LOG_BYTES;
        if (!buffer || !option_number(&jit->options, size))
            continue;
        snprintf(buffer, option_number(&jit->options, size), "%s", text_string(logs[i]));
        *jit->outputs[size] = host_pointer(strlen(buffer));
    }
    OFFER(jit->outputs[OPTION_WALL_TIME], NULL);
    return status;
}

// The flags of ptxas that the options ask for.
static void add_flags(const Options *options, Words *words) {
    static const struct {
        int key;
        const char *flag;
    } flags[] = {{OPTION_MAX_REGISTERS, "--maxrregcount="},
                 {OPTION_MIN_BLOCKS, "--minnctapersm="},
                 {OPTION_MAX_THREADS, "--maxntid="},
                 {OPTION_DEBUG, "--device-debug"},
                 {OPTION_VERBOSE, "--verbose"},
                 {OPTION_LINE_INFO, "--generate-line-info"},
                 {OPTION_OVERRIDE, "--override-directive-values"}};
    enum { MOST_OPTIMISATION = 3, CACHE_IN_L2 = 1 };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        unsigned number = option_number(options, flags[i].key);
        if (number)
            ARRAY_PUSH(words, ends_with(flags[i].flag, "=")
                                  ? format_string("%s%u", flags[i].flag, number)
                                  : copy_string(flags[i].flag));
    }
    unsigned level = option_number(options, OPTION_OPTIMISATION);
    unsigned cache = option_number(options, OPTION_CACHE_MODE);
    if ((options->given & bit(OPTION_OPTIMISATION)) && level < MOST_OPTIMISATION)
        ARRAY_PUSH(words, format_string("--opt-level=%u", level));
    if (cache)
        ARRAY_PUSH(words, format_string("--def-load-cache=%s", cache == CACHE_IN_L2 ? "cg" : "ca"));
}

// A missing tool or a full disk is no fault of the program's, so it ends the run.
static char *new_path(Caller *caller, Jit *jit, const char *ending) {
    Error error = {0};
    if (!jit->folder)
        jit->folder = make_scratch_folder(&error);
    if (!jit->folder)
        device_stop(&caller->driver->device, &error);
    return format_string("%s/%zu.%s", jit->folder, jit->inputs.count, ending);
}

static char *write_input(Caller *caller, Jit *jit, const char *ending, const Bytes *bytes) {
    char *path = new_path(caller, jit, ending);
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(bytes->items, 1, bytes->count, file) == bytes->count;
    if ((file && fclose(file)) || !is_written) {
        Error error = {0};
        error_set(&error, in_file(path), "cannot write a scratch file (set TMPDIR)");
        device_stop(&caller->driver->device, &error);
    }
    return path;
}

static char *find_tool(Caller *caller, const char *name) {
    Error error = {0};
    char *tool = find_cuda_tool_for((unsigned)gpu_of(caller)->gpu_arch, name, &error);
    if (!tool)
        device_stop(&caller->driver->device, &error);
    return tool;
}

// The tools write their logs to standard error, which the shell joins to what we collect.
static bool run_logged(Caller *caller, Jit *jit, const char *name, const Words *arguments,
                       const char *output) {
    char *tool = find_tool(caller, name);
    char *target = format_string("-arch=sm_%u%s", (unsigned)gpu_of(caller)->gpu_arch,
                                 jit->is_arch_specific ? "a" : "");
    const char *head[] = {"/bin/sh", "-c", "exec \"$0\" \"$@\" 2>&1", tool, target, "-o", output};
    const char **words = NEW_ARRAY(const char *, COUNT_OF(head) + arguments->count + 1);
    memcpy(words, head, sizeof head);
    for (size_t i = 0; i < arguments->count; i++)
        words[COUNT_OF(head) + i] = arguments->items[i];
    Text printed = {0};
    Error error = {0};
    bool succeeded = run_tool(words, &printed, &error);
    text_add(succeeded ? &jit->info : &jit->errors, "%s", text_string(&printed));
    error_free(&error);
    text_free(&printed);
    free(words);
    free(target);
    free(tool);
    return succeeded;
}

static Status why_not_assembled(const char *log) {
    return strstr(log, "Unsupported .version") ? STATUS_ASSEMBLY_TOO_NEW : STATUS_BAD_ASSEMBLY;
}

// Adds the cubin to the inputs.
static Status assemble(Caller *caller, Jit *jit, const CodeImage *image, const Options *options,
                       bool is_for_linking) {
    Bytes ptx = {0};
    Error error = {0};
    if (!image_unpack(image, &ptx, NOWHERE, &error)) {
        error_free(&error);
        return STATUS_BAD_IMAGE;
    }
    ptx.count = strnlen((const char *)ptx.items, ptx.count);
    jit->is_arch_specific |= image->arch_specific;
    Words words = {0};
    ARRAY_PUSH(&words, write_input(caller, jit, "ptx", &ptx));
    add_flags(options, &words);
    if (is_for_linking)
        ARRAY_PUSH(&words, copy_string("--compile-only"));
    char *output = new_path(caller, jit, "cubin");
    bool succeeded = run_logged(caller, jit, "ptxas", &words, output);
    free_words(&words);
    bytes_free(&ptx);
    if (succeeded)
        ARRAY_PUSH(&jit->inputs, output);
    else
        free(output);
    return succeeded ? STATUS_OK : why_not_assembled(text_string(&jit->errors));
}

// The part of a fatbin, a cubin or PTX text that this GPU would take.
static Status choose_code(const Caller *caller, const void *data, size_t size, CodeImage *chosen) {
    CodeImages images = {0};
    Error error = {0};
    Status status = ok_if(fatbin_list(data, size, &images, NOWHERE, &error), STATUS_BAD_IMAGE);
    const CodeImage *image =
        status ? NULL : choose_image(&images, (unsigned)gpu_of(caller)->gpu_arch);
    bool is_text =
        images.count == 1 && images.items->kind == IMAGE_PTX && images.items->data == data;
    // Text that is wrong for this GPU is left to ptxas, which says why.
    if (is_text && memmem(data, size, ".version", strlen(".version")))
        image = images.items;
    if (image)
        *chosen = *image;
    else if (!status)
        status = is_text ? STATUS_BAD_IMAGE : STATUS_NO_CODE_FOR_GPU;
    error_free(&error);
    free(images.items);
    return status;
}

// Leaves zeros behind the contents, which end PTX and fill out any header that is cut short.
static Status read_file(const char *path, Bytes *contents) {
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return path ? STATUS_NO_FILE : STATUS_BAD_VALUE;
    contents->count = 0;
    put_stream(contents, file);
    fclose(file);
    put_bytes(contents, (const char[LONGEST_HEADER]){0}, LONGEST_HEADER);
    contents->count -= LONGEST_HEADER;
    return STATUS_OK;
}

// PTX that needs no flags is left to the loader, which caches what ptxas makes of it.
static Status load_image(Caller *caller, Jit *jit, Handle *handle, const void *data,
                         Context *owner) {
    CodeImage image = {0};
    Words flags = {0};
    add_flags(&jit->options, &flags);
    bool has_flags = flags.count != 0;
    free_words(&flags);
    if (!is_amd(gpu_of(caller)))
        TRY(choose_code(caller, data, image_extent(data), &image));
    Error error = {0};
    Library *library = image.kind == IMAGE_PTX && has_flags
                           ? NULL
                           : library_load(caller->driver, owner, data, &error);
    if (!library && image.kind == IMAGE_PTX) {
        error_free(&error);
        TRY(assemble(caller, jit, &image, &jit->options, false));
        TRY(read_file(jit->inputs.items[0], &jit->result));
        library = library_load(caller->driver, owner, jit->result.items, &error);
    }
    if (library)
        return ANSWER(handle, library->object.handle);
    text_add(&jit->errors, "%s", text_string(&error.message));
    channel_send_notice(caller->driver->device.channel, "the program could not load a module: %s",
                        text_string(&error.message));
    error_free(&error);
    return STATUS_BAD_IMAGE;
}

Status load_data(Caller *caller, Handle *handle, const void *data, JitOptions options,
                 bool is_module) {
    enum { WRAPPER_MAGIC = 0x466243b1, HIP_WRAPPER_MAGIC = 0x48495046 };
    Context *owner = NULL;
    Jit *jit = NULL;
    TRY(ok_if(handle && data, STATUS_BAD_VALUE));
    if (is_module)
        TRY(context_for_resources(caller, &owner));
    uint64_t magic = strnlen(data, 4) == 4 ? load_little_endian(data, 4) : 0;
    if (magic == WRAPPER_MAGIC || magic == HIP_WRAPPER_MAGIC)
        data = ((const FatbinWrapper *)data)->image;
    TRY(begin_jit(caller, options, &jit));
    Status status = write_logs(jit, load_image(caller, jit, handle, data, owner));
    object_close(caller->driver, jit);
    return status;
}

Status load_file(Caller *caller, Handle *handle, const char *path, JitOptions options,
                 bool is_module) {
    Bytes contents = {0};
    TRY(read_file(path, &contents));
    Status status = contents.count && module_image_extent(contents.items) <= contents.count + 1
                        ? load_data(caller, handle, contents.items, options, is_module)
                        : STATUS_BAD_IMAGE;
    bytes_free(&contents);
    return status;
}

Status link_create(Caller *caller, JitOptions options, Handle *handle) {
    Jit *jit = NULL;
    TRY(GIVEN(handle, begin_jit(caller, options, &jit)));
    *handle = jit->object.handle;
    return write_logs(jit, STATUS_OK);
}

static Status add_input(Caller *caller, Jit *jit, int type, Bytes *bytes, const Options *options) {
    if (type == INPUT_OBJECT || type == INPUT_LIBRARY) {
        char *path = write_input(caller, jit, type == INPUT_OBJECT ? "o" : "a", bytes);
        ARRAY_PUSH(&jit->inputs, path);
        return STATUS_OK;
    }
    CodeImage image = {0};
    TRY(choose_code(caller, bytes->items, bytes->count, &image));
    if (image.kind == IMAGE_PTX)
        return assemble(caller, jit, &image, options, true);
    Bytes cubin = {0};
    Error error = {0};
    bool is_sound = image_unpack(&image, &cubin, NOWHERE, &error);
    char *path = is_sound ? write_input(caller, jit, "cubin", &cubin) : NULL;
    if (path)
        ARRAY_PUSH(&jit->inputs, path);
    jit->is_arch_specific |= image.arch_specific;
    bytes_free(&cubin);
    error_free(&error);
    return ok_if(is_sound, STATUS_BAD_IMAGE);
}

Status link_add_data(Caller *caller, Handle handle, int type, const void *data, size_t size,
                     JitOptions more) {
    Jit *jit = object_find(caller->driver, &jit_type, handle);
    if (!jit || !data || !size || type < INPUT_CUBIN || type > INPUT_NVVM)
        return jit ? STATUS_BAD_VALUE : STATUS_BAD_HANDLE;
    if (type == INPUT_NVVM)
        return not_supported(caller, "link-time optimisation in the driver");
    Options options = jit->options;
    TRY(add_options(caller, &options, more));
    Bytes bytes = {0};
    put_bytes(&bytes, data, size);
    Status status = write_logs(jit, add_input(caller, jit, type, &bytes, &options));
    bytes_free(&bytes);
    return status;
}

Status link_add_file(Caller *caller, Handle handle, int type, const char *path, JitOptions more) {
    Bytes contents = {0};
    TRY(read_file(path, &contents));
    Status status = link_add_data(caller, handle, type, contents.items, contents.count, more);
    bytes_free(&contents);
    return status;
}

Status link_complete(Caller *caller, Handle handle, void **cubin, size_t *size) {
    Jit *jit = object_find(caller->driver, &jit_type, handle);
    if (!jit || !cubin || !jit->inputs.count)
        return jit ? STATUS_BAD_VALUE : STATUS_BAD_HANDLE;
    char *output = new_path(caller, jit, "linked");
    Status status = run_logged(caller, jit, "nvlink", &jit->inputs, output)
                        ? read_file(output, &jit->result)
                    : strstr(text_string(&jit->errors), "Undefined reference") ? STATUS_NOT_FOUND
                                                                               : STATUS_BAD_IMAGE;
    free(output);
    *cubin = jit->result.items;
    OFFER(size, jit->result.count);
    return write_logs(jit, status);
}

Status link_destroy(Caller *caller, Handle handle) {
    return ok_if(object_close(caller->driver, object_find(caller->driver, &jit_type, handle)),
                 STATUS_BAD_HANDLE);
}
