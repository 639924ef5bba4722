// A whole language model in PyTorch, under `--sample --rest skip`.
#include "sim/base/tools.h"
#include "tests/bench/bench.h"

static const char python[] = ".tools/frameworks/bin/python";

#define LLAMA(bench, layers, tokens, ...)                                                          \
    WORDS("env", "PYTHONPATH=traces", (bench)->lanesim, "exec", "--gpu=h100", "--json",            \
          (bench)->json, __VA_ARGS__, "--", python, "-B", "tests/bench/llama.py", layers, tokens)
#define ONLY_TOKENS "--nvtx-include=prefill", "--nvtx-include=decode"

bool language_model(const Bench *bench) {
    if (!is_runnable(python)) {
        puts("\nSkipped the language model: make test-frameworks installs PyTorch");
        return true;
    }
    puts("\nLlama-3-8B on h100: its weights are made, it reads 2,048 tokens, and it decodes");
    // This first run also fills the cache of disassembly and of cuBLAS's kernels.
    measure(&(Cost){0}, LLAMA(bench, "2", "2", "--sample", "--rest=skip", ONLY_TOKENS), NULL, NULL);
    double sampled = total_in_results(bench->json, "cycles");
    Cost cost = unmeasured;
    measure(&cost, LLAMA(bench, "32", "16", "--sample", "--rest=skip", "--threads=2"), NULL, NULL);
    bool met = verdict("  seconds on the clock for 32 layers and 16 tokens", cost.wall_seconds,
                       "under 120", cost.wall_seconds < 120);
    double gigabytes = cost.mebibytes * (1 << 20) / 1e9;
    met = verdict("  GB of memory", gigabytes, "under 6", gigabytes < 6) && met;
    measure(&(Cost){0}, LLAMA(bench, "2", "2", ONLY_TOKENS), NULL, NULL);
    double error = 100 * fabs(sampled / total_in_results(bench->json, "cycles") - 1);
    return verdict("  error for 2 layers and 2 tokens, %", error, "at most 3", error <= 3) && met;
}
