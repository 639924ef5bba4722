// PyTorch, Triton, Numba and llama.cpp. `make test-frameworks` installs them, and names their
// Python. They run from an installed tree.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"
#include "tests/support/browser.h"
#include "tests/support/table.h"

#include <glob.h>
#include <unistd.h>

static const char *const gpus[] = {"h100", "b200", "a100"};

static size_t gpu_count(size_t most) {
    return min_u64(number_from_environment("MOST_TARGETS", most), most);
}

// `words` are a script and its arguments.
static Finished python(const char *options, const char *words) {
    REQUIRE(getenv("FRAMEWORKS") && have_cuda_tools());
    // The environment's own tools must be enough.
    const char *command = formatted(
        "unset LANESIM_TOOLS LANESIM_CUDA12 CUDA_HOME; PATH=/usr/bin:/bin PYTHONPATH=traces "
        "PYTHONDONTWRITEBYTECODE=1 TRITON_CACHE_DIR=\"$XDG_CACHE_HOME/triton\" "
        "\"$0\" exec --json \"$1\" %s -- "
        "\"$FRAMEWORKS/bin/python\" %s",
        options, words);
    Finished finished = run_process(
        (const char *[]){"sh", "-c", command, lanesim_path(), scratch("result.json"), NULL}, NULL);
    keep(finished.out);
    keep(finished.err);
    if (finished.status)
        fail_now(formatted("%s %s: %s%.4000s", options, words, finished.out, finished.err),
                 __FILE__, __LINE__);
    return finished;
}

static json_t *last_result(void) {
    return json_load_file(scratch("result.json"), 0, NULL);
}

static void train_on_each_gpu(const char *cases, const char *last_line) {
    for (size_t i = 0; i < gpu_count(COUNT_OF(gpus)); i++) {
        Finished run = python(formatted("--mode functional --gpu %s", gpus[i]),
                              formatted("tests/frameworks/training.py %s", cases));
        CHECK_CONTAINS(run.out, last_line);
        if (strstr(cases, "convolutions"))
            CHECK_EQUAL(occurrences(run.err, "kept from cuDNN"), 1);
        CHECK(!strstr(replaced(run.err, "kept from cuDNN", ""), "cuDNN"));
    }
}

TEST(a_compiled_gpt_trains_with_the_cpus_losses) {
    train_on_each_gpu("compiled", "compiled passed");
}

TEST(a_gpt_a_convolutional_network_and_a_graph_match_the_cpu) {
    train_on_each_gpu("eager convolutions graph", "graph passed");
}

TEST(a_training_step_has_no_mistakes) {
    for (size_t i = 0; i < gpu_count(COUNT_OF(gpus)); i++)
        CHECK_CONTAINS(
            python(formatted("--mode functional --check --gpu %s", gpus[i]), "traces/train_step.py")
                .err,
            "--check found no mistakes.");
}

// OPERATOR_STEP=1 tries them all.
TEST(operators_match_the_cpu_forward_and_backward) {
    const char *words = formatted("tests/frameworks/operators.py 0 %" PRIu64,
                                  number_from_environment("OPERATOR_STEP", 48));
    CHECK_CONTAINS(python("--mode functional", words).out, "'wrong': 0");
}

static uint64_t launches_of(const json_t *result, const char *name) {
    uint64_t count = 0;
    for (size_t i = 0; i < kernel_count(result); i++)
        count += strcmp(string_in(kernel_at(result, i), "name"), name) == 0;
    return count;
}

TEST(triton_tunes_with_one_launch_each_whichever_launches_are_reported) {
    for (size_t i = 0; i < 2; i++) {
        const char *options = i ? "--gpu b200 --kernel multiply" : "--gpu h100";
        CHECK_CONTAINS(python(options, "tests/frameworks/triton_kernels.py").out, "passed");
        json_t *result = last_result();
        CHECK_EQUAL(launches_of(result, "double"), i ? 0 : 3 + 3);
        json_decref(result);
    }
}

TEST(tritons_code_for_gfx942_runs_through_hip) {
    if (have_hip_tools())
        CHECK_CONTAINS(python("--gpu mi300a", "tests/frameworks/triton_on_hip.py").out, "passed");
}

// Triton's package has the headers of HIP 7. The linker is given the stand-in for its library.
TEST(programs_that_are_compiled_with_hip_7s_headers_run) {
    static const char *const sources[] = {"tests/runtime/api.hip", "tests/runtime/streams.cu"};
    if (!have_hip_tools())
        return;
    glob_t headers;
    REQUIRE(glob(formatted("%s/lib/python3.*/site-packages/triton/backends/amd/include",
                           getenv("FRAMEWORKS")),
                 0, NULL, &headers) == 0);
    const char *libraries =
        keep(realpath(keep(path_beside(lanesim_path(), "../lib/lanesim")), NULL));
    REQUIRE(symlink(formatted("%s/libamdhip64.so.7", libraries), scratch("libamdhip64.so")) == 0);
    const char *flags =
        formatted("-std=c++17 -Itests/programs -I'%s' -L'%s' -L'%s' -llanesim-runtime",
                  headers.gl_pathv[0], scratch(""), libraries);
    globfree(&headers);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Finished run = LANESIM("exec", "--gpu", "mi300a", "--compile-flags", flags, sources[i]);
        CHECK_CONTAINS(formatted("%s%s", run.out, run.err), " checks, 0 failed");
    }
}

TEST(numba_runs) {
    CHECK_CONTAINS(python("", "tests/frameworks/numba_kernels.py").out, "passed");
}

// Its package has machine code for sm_86, and compiling its PTX for another GPU takes minutes.
TEST(llama_cpp_generates_with_the_cpus_logits) {
    Finished run = python("--mode functional --gpu rtx3080",
                          formatted("tests/frameworks/llama.py %s F16 Q8_0", scratch("")));
    CHECK_CONTAINS(run.out, "Q8_0: from exact");
}

TEST(a_training_step_is_shown_by_layer_and_its_trace_replays_and_sweeps) {
    const char *trace = scratch("step.lst");
    Finished run = python(formatted("--save-trace %s", trace),
                          "traces/train_step.py --width 64 --vocabulary 128 --context 32");
    CHECK_CONTAINS(run.err, "    layer1  ");
    json_t *results[] = {last_result(), RESULT_OF(trace)};
    CHECK(json_equal(json_object_get(results[0], "by_range"),
                     json_object_get(results[1], "by_range")));
    json_decref(results[0]);
    json_decref(results[1]);
    const char *sweep = write_scratch(
        "sweep.cfg",
        formatted("gpus = [ \"h100\" ]; traces = [ \"%s\" ];\n"
                  "options = \"--nvtx-include layer0 --nvtx-include head\";\n"
                  "vary = ( { key = \"l2.latency\"; values = [ \"1x\", \"2x\" ]; } );\n",
                  trace));
    CHECK_EQUAL(LANESIM("sweep", sweep, "--out", scratch("out")).status, 0);
    json_t *points = read_table(scratch("out/points.csv"), "point");
    CHECK(number_in_row(json_array_get(points, 1), "speedup") < 0.99);
    json_decref(points);
}

TEST(a_decoded_token_takes_longer_than_the_ideal_of_the_model_of_decoding) {
    Finished run = python("--nvtx-include decode", "traces/llama_decode.py");
    const char *command = formatted("\"$0\" %s", strstr(run.out, "model decode"));
    Finished model = run_process(
        (const char *[]){"sh", "-c", replaced(command, "\n", " --json -"), lanesim_path(), NULL},
        NULL);
    keep(model.err);
    double ratio =
        number_after(run.out, "decode: ") / 1000 / number_after(keep(model.out), "\"token_ms\": ");
    CHECK(ratio > 1 && ratio < 2);
}

TEST(sparser_attention_is_faster_and_stays_right) {
    const char *out = python("", "traces/block_sparse_attention.py").out;
    CHECK(number_after(out, " 2 of 16 blocks:") < number_after(out, "16 of 16 blocks:") / 2);
    for (const char *line = out; *line; line = strchr(line, '\n') + 1)
        CHECK(number_after(line, "largest error") < 0.02);
}

TEST(bf16x9_is_as_exact_as_fp32_and_faster) {
    const char *out = python("--gpu b200", "traces/mlp_precision.py").out;
    const char *lines[] = {strstr(out, "fp32"), strstr(out, "tf32"), strstr(out, "bf16x9")};
    REQUIRE(lines[0] && lines[1] && lines[2]);
    CHECK(number_after(lines[2], "error") < 2 * number_after(lines[0], "error"));
    CHECK(number_after(lines[1], "error") > 100 * number_after(lines[0], "error"));
    CHECK(number_after(out, "tf32") < number_after(out, "bf16x9"));
    CHECK(number_after(out, "bf16x9") < number_after(out, "fp32"));
}
