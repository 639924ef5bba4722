#include "tests/check/checked.h"

#include "isa/arch.h"

enum { MOST_WORDS = 24 };

const Target ampere = {80, false, "a100"};

Checked run_checked(const char *command, const char *const *words) {
    const char *path = scratch("checked.json");
    const char *all[MOST_WORDS] = {command, "--check", "--json", path};
    for (size_t count = 4; *words; words++) {
        REQUIRE(count < MOST_WORDS - 1);
        all[count++] = *words;
    }
    remove(path);
    Checked checked = {.finished = run_lanesim(all)};
    checked.result = json_load_file(path, 0, NULL);
    checked.findings = json_object_get(checked.result, "findings");
    checked.deliberate = json_object_get(checked.result, "deliberate_races");
    return checked;
}

bool is_clean(const Checked *checked) {
    return checked->finished.status == 0 && json_is_array(checked->findings) &&
           json_array_size(checked->findings) == 0;
}

void check_outcome(bool holds, const char *what, const Checked *checked) {
    const char *message = what;
    if (!holds) {
        const char *found = json_array_size(checked->findings)
                                ? keep(json_dumps(checked->findings, JSON_COMPACT))
                                : formatted("%s%s", checked->finished.out, checked->finished.err);
        message = formatted("%s; status %d:\n%.1200s", what, checked->finished.status, found);
    }
    CU_assertImplementation(holds, __LINE__, message, __FILE__, "", CU_FALSE);
}

bool have_tools_for(Target target) {
    if (isa_of(target.arch) == ISA_AMDGPU)
        return have_hip_tools();
    return target.arch == pascal.arch ? have_cuda_12() : have_cuda_tools();
}

bool runs_everything(void) {
    return number_from_environment("ALL_VARIANTS", 0);
}
