#include "tests/plugin/plugins.h"

const char *write_plugin(const char *name, const char *code, const char *fields) {
    return write_scratch(formatted("%s.c", name),
                         formatted("#include <lanesim_plugin.h>\n"
                                   "#define NODE const LanesimNode *node\n"
                                   "#define REQUEST const LanesimRequest *request\n%s\n"
                                   "static const LanesimPolicy policy = {.name = \"%s\", %s};\n"
                                   "LANESIM_PLUGIN(1, &policy);\n",
                                   code, name, fields));
}

Finished run_plugged(TestKernel kernel, const char *plugin, const char *words) {
    const char *arguments[32] = {"run", write_scratch("kernel.traceg", kernel_text(kernel)),
                                 "--gpu=tests/data/plain.cfg"};
    size_t count = 3;
    if (plugin)
        arguments[count++] = formatted("--plugin=%s", plugin);
    char *rest = keep(strdup(words));
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        arguments[count++] = *word == '-' ? word : formatted("--set=%s", word);
    return run_lanesim(arguments);
}

const json_t *plugged(TestKernel kernel, const char *plugin, const char *words) {
    static json_t *result;
    const char *path = scratch("result.json");
    Finished finished = run_plugged(kernel, plugin, formatted("%s --json=%s", words, path));
    CHECK_STRING(finished.status ? finished.err : "", "");
    json_decref(result);
    result = json_load_file(path, 0, NULL);
    REQUIRE(result && finished.status == 0);
    return kernel_at(result, 0);
}
