#include "sim/plugin/plugins.h"

#include "sim/base/elf_sections.h"
#include "sim/plugin/built_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

Policy policy_numbered(const Plugins *plugins, LanesimKind kind, uint64_t number) {
    for (const LanesimPolicy *const *policy = built_in_policies; *policy; policy++) {
        if ((*policy)->kind == kind && !number--)
            return (Policy){.hooks = *policy};
    }
    for (size_t i = 0; plugins && i < plugins->policies.count; i++) {
        if (plugins->policies.items[i].hooks->kind == kind && !number--)
            return plugins->policies.items[i];
    }
    return (Policy){0};
}

// The loader would crash on a file that has been cut short. Its table of sections comes last.
static bool is_whole_object(Span file) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.bytes;
    return file.size >= sizeof *header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           span_within(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)).size;
}

// The compiler's own variables are named so that no C program could clash with them.
static bool has_globals(Span file) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.bytes;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file.bytes + header->e_shoff);
    Span symbols = elf_section(file, ".symtab");
    Span names = elf_section(file, ".strtab");
    Span data = elf_section(file, ".data");
    for (size_t i = 0; i < symbols.size / sizeof(Elf64_Sym); i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)symbols.bytes + i;
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_shndx >= header->e_shnum ||
            symbol->st_name >= names.size)
            continue;
        const Elf64_Shdr *section = &sections[symbol->st_shndx];
        const char *name = names.bytes + symbol->st_name;
        bool is_variable =
            section->sh_type == SHT_NOBITS || file.bytes + section->sh_offset == data.bytes;
        if (is_variable && !starts_with(name, "__") && !starts_with(name, "completed."))
            return true;
    }
    return !symbols.size;
}

// It is loaded from memory, so that every process of a run has the same code even if the file is
// rebuilt meanwhile. The descriptor stays open because the loader knows libraries by their paths.
static const LanesimPlugin *open_library(PluginFile *file, Error *error) {
    Place place = in_file(file->file);
    file->descriptor = memfd_create("plug-in", MFD_CLOEXEC);
    if (write(file->descriptor, file->image.items, file->image.count) !=
        (ssize_t)file->image.count) {
        error_set(error, place, "cannot load it: %s", strerror(errno));
        return NULL;
    }
    char *path = format_string("/proc/self/fd/%d", file->descriptor);
    file->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const LanesimPlugin *plugin = file->library ? dlsym(file->library, "lanesim_plugin") : NULL;
    if (!file->library) {
        const char *reason = dlerror();
        error_set(error, place, "cannot load it: %s",
                  starts_with(reason, path) ? reason + strlen(path) + strlen(": ") : reason);
    } else if (!plugin) {
        error_set(error, place,
                  "it lists no policies; end it with a line such as: LANESIM_PLUGIN(%d, &mine);",
                  LANESIM_PLUGIN_VERSION);
    } else if (plugin->version != LANESIM_PLUGIN_VERSION) {
        error_set(error, place,
                  "it is for version %" PRIu64
                  " of lanesim_plugin.h, and this lanesim has version %d",
                  plugin->version, LANESIM_PLUGIN_VERSION);
    }
    free(path);
    return failed(error) ? NULL : plugin;
}

static void add_policy(Plugins *plugins, const LanesimPolicy *policy, const char *file) {
    ARRAY_PUSH(&plugins->policies,
               (Policy){policy, file, plugins->parameters.count, plugins->metrics.count});
    for (size_t i = 0; i < LANESIM_MOST_PARAMETERS && policy->parameters[i].name; i++)
        ARRAY_PUSH(
            &plugins->parameters,
            (PluginParameter){format_string("%s.%s", policy->name, policy->parameters[i].name),
                              &policy->parameters[i]});
    for (size_t i = 0; i < LANESIM_MOST_COUNTERS && policy->counters[i]; i++)
        ARRAY_PUSH(&plugins->metrics,
                   format_string("%s__%s.sum", policy->name, policy->counters[i]));
}

bool plugins_add(Plugins **plugins, const char *file, const Bytes *image, Error *error) {
    Span bytes = {(const char *)image->items, image->count};
    if (!is_whole_object(bytes))
        return FAIL(error, in_file(file), "it is neither a .c file nor a whole shared object");
    if (!*plugins)
        *plugins = plugins_retain(NEW(Plugins));
    Plugins *all = require_memory(*plugins);
    ARRAY_PUSH(&all->files, (PluginFile){.file = copy_string(file)});
    PluginFile *added = &all->files.items[all->files.count - 1];
    put_bytes(&added->image, image->items, image->count);
    all->hash = XXH3_64bits_withSeed(image->items, image->count, all->hash);
    all->has_globals |= has_globals(bytes);
    const LanesimPlugin *plugin = open_library(added, error);
    for (size_t i = 0; plugin && plugin->policies[i]; i++) {
        if (!check_declaration(all, plugin->policies[i], in_file(file), error))
            return false;
        add_policy(all, plugin->policies[i], added->file);
    }
    if (all->parameters.count > MOST_PLUGIN_PARAMETERS || all->metrics.count > MOST_PLUGIN_COUNTERS)
        error_set(error, in_file(file),
                  "the plug-ins of one run may have %d parameters and %d counters in all",
                  MOST_PLUGIN_PARAMETERS, MOST_PLUGIN_COUNTERS);
    return !failed(error);
}

Plugins *plugins_retain(Plugins *plugins) {
    if (plugins)
        plugins->references++;
    return plugins;
}

void plugins_release(Plugins *plugins) {
    if (!plugins || --plugins->references)
        return;
    ARRAY_FOR_EACH(PluginFile, file, &plugins->files) {
        if (file->library)
            dlclose(file->library);
        close(file->descriptor);
        bytes_free(&file->image);
        free(file->file);
    }
    ARRAY_FOR_EACH(const PluginParameter, parameter, &plugins->parameters)
        free(parameter->key);
    notes_free(&plugins->metrics);
    free(plugins->parameters.items);
    free(plugins->policies.items);
    free(plugins->files.items);
    free(plugins);
}
