// No dead knobs: every configuration key changes a time or an energy, or what a GPU can run.

#include "tests/exec/cuda.h"
#include "tests/support/capture.h"
#include "tests/support/kernel.h"

enum { MOST_WORDS = 30 };

typedef struct {
    const char *keys; // how those that it is tried for begin, each after a blank
    const char *gpu, *settings;
    const char *command;
} Exercise;

// These say what a GPU can run at all, so a refusal counts.
static const char limits[] = " gpu.arch sm.max_block_threads tmem.columns cluster.max_blocks "
                             "lsu.async_copy dram.size host.unified_memory ";

static void add_words(const char **words, size_t *count, const char *prefix, const char *text) {
    char *rest = NULL;
    for (char *word = strtok_r(keep(copy_string(text)), " ", &rest); word;
         word = strtok_r(NULL, " ", &rest)) {
        REQUIRE(*count < MOST_WORDS - 4);
        words[(*count)++] = formatted("%s%s", prefix, word);
    }
}

// What the program printed and every time, or NULL if it failed. Other results may only echo a key.
static const char *outcome_of(const Exercise *exercise, const char *setting) {
    const char *words[MOST_WORDS] = {0};
    size_t count = 0;
    const char *operands = strchr(exercise->command, ' ');
    const char *verb = formatted("%.*s", (int)(operands - exercise->command), exercise->command);
    bool is_model = strcmp(verb, "model") == 0;
    add_words(words, &count, "", is_model ? exercise->command : verb);
    add_words(words, &count, "--gpu=", exercise->gpu);
    add_words(words, &count, "--set=", formatted("%s %s", exercise->settings, setting));
    add_words(words, &count, "--json=", scratch("result.json"));
    add_words(words, &count, "", is_model ? "" : operands);
    Finished finished = run_lanesim(words);
    if (finished.status)
        return NULL;
    bool sets_energy = starts_with(exercise->keys, " energy.");
    json_t *result = json_load_file(scratch("result.json"), 0, NULL);
    const char *times =
        formatted("%s %.3f %.3f %.12g", strcmp(verb, "exec") ? "" : finished.out,
                  json_number_value(json_object_get(result, "time_ns")),
                  json_number_value(json_object_get(result, "roofline_ns")),
                  sets_energy ? json_number_value(json_object_get(result, "energy_j")) : 0);
    for (size_t i = 0; i < kernel_count(result); i++)
        times = formatted("%s %.3f", times,
                          json_number_value(json_object_get(kernel_at(result, i), "time_ns")));
    json_decref(result);
    return times;
}

static bool is_tried_for(const Exercise *exercise, const char *key) {
    for (const char *at = exercise->keys; at; at = strchr(at + 1, ' ')) {
        if (strncmp(key, at + 1, strcspn(at + 1, " ")) == 0)
            return true;
    }
    return false;
}

static bool is_no_choice(KeyId key, uint64_t value) {
    ValueType type = config_keys[key].type;
    return type.kind == VALUE_POLICY ? !policy_numbered(NULL, (LanesimKind)type.least, value).hooks
                                     : type.kind == VALUE_FLAG && value > 1;
}

// `known` keeps its usual outcome.
static bool changes(const Exercise *exercise, const char **known, KeyId key) {
    const KeyInfo *info = &config_keys[key];
    Config config;
    load_test_gpu(&config, exercise->gpu, exercise->settings, NULL);
    uint64_t usual = config_value(&config, key);
    config_free(&config);
    if (!*known)
        *known = outcome_of(exercise, "");
    if (!*known)
        fail_now(exercise->command, __FILE__, __LINE__);

    bool is_limit = strstr(limits, formatted(" %s ", info->name)) != NULL;
    bool is_choice = info->type.kind >= VALUE_FLAG && info->type.kind != VALUE_ARCH;
    const uint64_t numbers[] = {usual / 2,        usual * 2, usual * 16,
                                info->type.least, 1,         info->type.most};
    const uint64_t choices[] = {0, 1, 2};
    for (size_t i = 0; i < (is_choice ? COUNT_OF(choices) : COUNT_OF(numbers)); i++) {
        Text text = {0};
        uint64_t value = is_choice ? choices[i] : numbers[i];
        if (is_no_choice(key, value))
            continue;
        config_format(&config, key, value, &text);
        keep(text.items);
        if (!config_parse(&config, key, text_string(&text), &value) || value == usual)
            continue;
        const char *outcome =
            outcome_of(exercise, formatted("%s=%s", info->name, text_string(&text)));
        if (outcome ? strcmp(outcome, *known) != 0 : is_limit)
            return true;
    }
    return false;
}

// With no stall counts, which would fix the waits for most results.
static const char *chains(void) {
    return write_scratch(
        "chains.traceg",
        kernel_text(KERNEL(
                .warps = {"8* 1 R8 HMMA.16816.F32 3 R0 R4 R8 0; 8* 1 R8 HMMA.16816.F32.BF16 3 R0 "
                          "R4 R8 0;"
                          "8* 1 R8 HMMA.1688.F32.TF32 3 R0 R4 R8 0; 8* 1 R8 DMMA.884 3 R0 R4 R8 0;"
                          "8* 1 R8 IMMA.16832.S8.S8 3 R0 R4 R8 0; 8* 1 R8 QMMA.16832.F32.E4M3.E4M3 "
                          "3 R0 R4 R8 0;"
                          "8* 1 R8 HMMA.16816.F16 3 R0 R4 R8 0;"
                          "8* 1 UR4 UIADD3 2 UR4 UR5 0; 8* 1 R1 IADD3 2 R1 R2 0; 8* 1 R1 FADD 2 R1 "
                          "R2 0; 8* 1 R1 IMAD 3 R1 R2 R3 0;"
                          "8* 1 R1 HADD2 2 R1 R2 0; 8* 1 R2 DADD 2 R2 R4 0; 99* 1 R255 FFMA 3 R2 "
                          "R4 R6 0; 0 ISETP.GE.AND 2 R1 R2 0; /00000000 0 BRA 0 0"},
                .threads = 32, .arch = 90)));
}

static const char *atomics(void) {
    return write_scratch(
        "atomics.traceg",
        kernel_text(KERNEL(.warps = {"8* 0 RED.E.ADD 2 R4 R6 4 1 0x1000 0;"
                                     "8* 0 RED.E.ADD.F64.RN 2 R4 R6 8 1 0x1000 8;"
                                     "1 R2 ATOMS.ADD 2 R4 R5 4 1 0x0 0; 0 MOV 1 R2 0;"
                                     "8* 0 MEMBAR.SC.CTA 0 0; 0 MEMBAR.SC.GPU 0 0"},
                           .arch = 90)));
}

static const char *waves(void) {
    const char *program =
        "8* global_load_dword v1, v[2:3], off; s_waitcnt vmcnt(0);"
        "8* global_load_dword v1, v[2:3], off; s_waitcnt vmcnt(0);"
        "8* ds_read_b32 v1, v0; 8* ds_write_b128 v0, v[4:7]; s_waitcnt lgkmcnt(0);"
        "4* v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[0:3]; 8* v_add_f32_e32 v0, v0, v0;"
        "8* v_exp_f32_e32 v1, v0; 8* s_add_u32 s0, s0, 1";
    return CAPTURE(.waves = {program, program, program, program, program, program, program,
                             program},
                   .workgroups = 4, .busy_cus = 9);
}

TEST(every_key_changes_some_result) {
    if (!have_cuda_tools())
        return;
    const char *program = formatted("exec -- %s", compiled_from("tests/config/knobs.cu", hopper));
    const char *small =
        "sm.count=2 l2.size=640KiB l1.size=240KiB dram.channels=8 dram.bandwidth=100GB/s";
    const Exercise exercises[] = {
        {" tensor. sm.uniform_ sm.alu_ sm.fma_ sm.imad_ sm.fp sm.guard_ sm.register_reuse", "h100",
         "", formatted("run %s", chains())},
        {" lsu.atomic_ crossbar.atomic_ l2.atomic_ l2.float_ l2.fp64_ fence.interval "
         "shared.atomic_",
         "h100", "", formatted("run %s", atomics())},
        {" capture. tensor.fp32 sm.shared_lanes sm.issue_ shared.own_pipe shared.store_ llc.",
         "mi300a", "", formatted("run %s", waves())},
        {" tensor.fp4 tensor.rated_clock", "b200", "",
         "model gemm --m=8k --n=8k --k=8k --dtype=fp4"},
        {" energy. power.", "h100", "", formatted("run %s --clock=1500", chains())},
        {" energy.", "h100", "llc.size=1MiB",
         "run traces/transpose.lst --cache-control=flush --stop-after=2"},
        {" energy.tensor_4 power.limit", "b200", "", "model gemm --m=8k --n=8k --k=8k --dtype=fp4"},
        {" energy.sfu", "b200", "", "run traces/attention.lst"},
        {" tlb. pages.", "h100", "sm.count=8 tlb.page_size=16KiB tlb.sm_entries=4 tlb.entries=16",
         formatted("exec -- %s managed", compiled_from("tests/mem/pages.cu", hopper))},
        {" clock.base launch.fixed_time l2.base_percent dram.clocked_", "h100", "",
         "run traces/saxpy --clock=base"},
        {" host. dram.size dram.bus_width", "h100", "host.pin_above=1MiB host.pin_time=1000ns",
         formatted("%s host", program)},
        {" host.unified_memory", "h100", "host.unified_memory=true",
         formatted("%s touch", program)},
        {" cluster.", "h100", "sm.count=8 cluster.gpcs=2", formatted("%s clusters", program)},
        {" launch. sm.count sm.max_ sm.register_unit shared.size shared.reserved shared.unit",
         "h100", "sm.count=2", formatted("%s blocks", program)},
        {" sm.barriers", "h100", "sm.count=2", formatted("%s barriers", program)},
        {" sm.registers", "h100", "sm.count=2 sm.registers=16384", formatted("%s blocks", program)},
        {" gpu.arch", "h100", "", "model gemm --m=1k --n=1k --k=1k --sparse"},
        {" l2.coalescer_entries", "h100", "l2.slice_bytes=1B", formatted("%s memory", program)},
        {" icache.cold_latency", "h100", "l2.serves_fetches=false icache.launch_prefetch=0",
         "run traces/saxpy"},
        {" constant.l2_line", "a100", "", "run traces/reduction.lst"},
        {" tensor.group_takes_banks", "h100", "",
         formatted("exec -- %s", compiled_from("tests/tensor/beside_wgmma.cu", hopper))},
        {" icache.l1_size", "h100", "icache.l0_size=128B", formatted("%s arithmetic", program)},
        {" constant.l2_size", "h100", "constant.l1_size=64B", formatted("%s arithmetic", program)},
        {" sm.active_warps", "h100", "sm.scheduler=two-level", formatted("%s arithmetic", program)},
        {" clock. sm. lsu. fence. constant. icache. shared.", "h100", "",
         formatted("exec --cache-control=flush %s arithmetic", program + strlen("exec "))},
        {" lsu. l1. crossbar. l2. dram. shared.carveouts", "h100", small,
         formatted("%s memory", program)},
        {" llc.", "h100", formatted("%s llc.size=1MiB", small), formatted("%s memory", program)},
        {" tensor. tma. mbarrier.", "h100", "", "run traces/gemm_wgmma.lst"},
        {" tensor. tmem. tma.", "b200", "", "run traces/gemm_tcgen05.lst"},
        {" tensor.pair_latency", "b200", "",
         formatted("exec -- %s", compiled_from("tests/tensor/timing_blackwell.cu", blackwell))},
        {" tmem.", "b200", "", "run traces/sparse_attention.lst"},
        {" sm.scalar_registers", "mi250x", "sm.count=1 sm.scalar_registers=512",
         "run traces/wave_sum.lst"},
        {" launch.by_partition l1. l2. llc.", "mi300a", "sm.count=12", "run traces/wave_sum.lst"},
    };
    const char *outcomes[COUNT_OF(exercises)] = {0};
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++) {
        // Only a plug-in gives some keys a second value; tests/plugin has those.
        bool matters = is_no_choice(key, 1);
        for (size_t i = 0; i < COUNT_OF(exercises) && !matters; i++)
            matters = is_tried_for(&exercises[i], config_keys[key].name) &&
                      changes(&exercises[i], &outcomes[i], key);
        CHECK_STRING(matters ? "" : config_keys[key].name, "");
    }
}
