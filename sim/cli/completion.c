// lanesim help completion
#include "sim/cli/help.h"
#include "sim/config/preset.h"
#include "sim/lab/lab.h"

#include <ctype.h>
#include <string.h>

static void put_presets(FILE *out) {
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++)
        fprintf(out, " %s", preset->name);
}

// Of "boost|base|MHZ", the words in lower case.
static void put_choices(FILE *out, const char *value) {
    for (const char *at = value; *at; at += *at == '|') {
        int length = (int)strcspn(at, "|");
        if (islower((unsigned char)*at) && strchr(value, '|'))
            fprintf(out, " %.*s", length, at);
        at += length;
    }
}

static void put_command(FILE *out, const Subcommand *command) {
    fprintf(out, "    '%s '*) options='--help", command->name);
    FOR_EACH_OPTION(option, command)
        fprintf(out, " %s", option->name);
    fputs("'\n        case $last in\n", out);
    FOR_EACH_OPTION(option, command) {
        if (!option->value)
            continue;
        fprintf(out, "        %s) words='", option->name);
        put_choices(out, option->value);
        if (option == &option_table[OPTION_GPU])
            put_presets(out);
        fputs(option == &option_table[OPTION_SET] ? "'$keys; compopt -o nospace 2>/dev/null ;;\n"
                                                  : "' ;;\n",
              out);
    }
    fputs("        lab) words=$labs ;;\n        gpus) words=$presets ;;\n        esac ;;\n", out);
}

void print_bash_completion(FILE *out) {
    fputs("# bash completion for lanesim\n_lanesim() {\n"
          "    local now=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD-1]} options= "
          "words=\n    local presets='",
          out);
    put_presets(out);
    fputs("'\n    local labs='", out);
    for (const Lab *const *lab = all_labs; *lab; lab++)
        fprintf(out, " %s", (*lab)->name);
    fputs("'\n    local keys='", out);
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++)
        fprintf(out, " %s=", config_keys[key].name);
    fputs("'\n    local commands='help", out);
    for (const Subcommand *command = subcommands; command->name; command++) {
        size_t length = strcspn(command->name, " ");
        if (command == subcommands || strncmp(command->name, command[-1].name, length + 1) != 0)
            fprintf(out, " %.*s", (int)length, command->name);
    }
    fputs("'\n    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n"
          "    ' ') words=$commands ;;\n    'help ') words=\"$commands keys metrics\" ;;\n    *' "
          "-- '*) ;;\n",
          out);
    for (const Subcommand *command = subcommands; command->name; command++) {
        const char *second = strchr(command->name, ' ');
        if (second)
            fprintf(out, "    '%.*s ') words+='%s' ;;&\n", (int)(second - command->name),
                    command->name, second);
        put_command(out, command);
    }
    fputs("    esac\n    [[ $now == -* ]] && words=$options\n    mapfile -t COMPREPLY < <(compgen "
          "-W \"$words\" -- \"$now\")\n}\n"
          "complete -o default -F _lanesim lanesim\n",
          out);
}
