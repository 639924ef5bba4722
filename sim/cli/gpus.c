// lanesim gpus
#include "sim/cli/commands.h"
#include "sim/config/preset.h"
#include "sim/report/config_text.h"

static int by_generation(const void *a, const void *b) {
    const Config *first = a;
    const Config *second = b;
    if (first->gpu_arch != second->gpu_arch)
        return first->gpu_arch < second->gpu_arch ? -1 : 1;
    return (first->dram_bandwidth > second->dram_bandwidth) -
           (first->dram_bandwidth < second->dram_bandwidth);
}

static bool list_presets(const Arguments *arguments, Error *error) {
    ARRAY(Config) configs = {0};
    for (const BuiltInPreset *preset = built_in_presets; preset->name && !failed(error); preset++) {
        Config config = {0};
        load_gpu(preset->name, arguments, &config, error);
        ARRAY_PUSH(&configs, config);
    }
    if (configs.count && !failed(error)) {
        qsort(configs.items, configs.count, sizeof *configs.items, by_generation);
        print_gpu_table_heading(stdout);
        ARRAY_FOR_EACH(const Config, config, &configs)
            print_gpu_row(stdout, config);
        fputs("\nNo application's time has been compared with hardware on:", stdout);
        ARRAY_FOR_EACH(const Config, config, &configs) {
            if (!config->applications)
                printf(" %s", config->name);
        }
        puts("\nlanesim gpus NAME shows every value of one, and where it comes from.");
    }
    ARRAY_FOR_EACH(Config, config, &configs)
        config_free(config);
    free(configs.items);
    return !failed(error);
}

bool command_gpus(const Arguments *arguments, Error *error) {
    if (!arguments->operands.count)
        return list_presets(arguments, error);
    Config config = {0};
    if (load_gpu(arguments->operands.items[0], arguments, &config, error))
        print_gpu(stdout, &config);
    config_free(&config);
    return !failed(error);
}
