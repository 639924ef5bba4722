// lanesim model gemm, attention, decode and roofline.
#include "sim/base/amount.h"
#include "sim/config/preset.h"
#include "tests/support/cli.h"

#include <math.h>

// A question whose words are separated by blanks.
static json_t *answer_to(const char *question) {
    const char *words[48] = {"model"};
    char *rest = keep(copy_string(question));
    for (size_t i = 1; rest; i++)
        words[i] = strsep(&rest, " ");
    return run_for_json(words);
}

static double number_of(const char *field, const char *question) {
    json_t *answer = answer_to(question);
    REQUIRE(json_is_number(json_object_get(answer, field)));
    double value = json_number_value(json_object_get(answer, field));
    json_decref(answer);
    return value;
}

static const char *limiter_of(const char *question) {
    json_t *answer = answer_to(question);
    const char *limiter = keep(copy_string(string_in(answer, "limiter")));
    json_decref(answer);
    return limiter;
}

#define ASK(field, ...) number_of(field, formatted(__VA_ARGS__))
#define CUBE "--m 8k --n 8k --k 8k"
#define LLAMA "decode --params 70B --bytes 2 --layers 80 --kv-heads 8 --head-dim 128"
#define HEADS "attention --batch 4 --heads 16 --head-dim 128 --context 16k"

// NVIDIA's measurements, from its work on the PET interatomic potential.
TEST(emulated_fp32_gains_what_was_published) {
    static const struct {
        const char *shape;
        double gains[2];
    } published[] = {{"--m 17280 --n 4096 --k 1024", {2.49, 1.81}},
                     {"--m 967680 --n 768 --k 256", {2.23, 1.65}},
                     {"--m 192 --n 4096 --k 1024", {1.21, 1.09}},
                     {"--m 4096 --n 4096 --k 4096", {2.41, 1.94}}};
    static const char *const gpus[] = {"b300", "a100"};
    static const char *const types[] = {"bf16x9", "tf32x3"};
    double sum = 0;
    for (size_t i = 0; i < 2 * COUNT_OF(published); i++) {
        const char *question = formatted("gemm --gpu %s %s", gpus[i % 2], published[i / 2].shape);
        double gain = ASK("time_ns", "%s --dtype fp32", question) /
                      ASK("time_ns", "%s --dtype %s", question, types[i % 2]);
        CHECK_EQUAL(gain < 1.7, i / 2 == 2);
        sum += fabs(gain / published[i / 2].gains[i % 2] - 1);
    }
    CHECK_NEAR(sum / 8, 0, 0.12);
}

TEST(no_gemm_beats_its_roofline) {
    static const char *const types[] = {"fp64", "fp32", "fp16"};
    uint64_t seed = 1;
    for (const BuiltInPreset *preset = built_in_presets; preset->name; preset++) {
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            unsigned sides[3];
            for (size_t side = 0; side < COUNT_OF(sides); side++)
                sides[side] = 1 + random_below(&seed, 2U << random_below(&seed, 15));
            json_t *answer =
                answer_to(formatted("gemm --gpu %s --dtype %s --m %u --n %u --k %u", preset->name,
                                    types[i], sides[0], sides[1], sides[2]));
            double time = json_number_value(json_object_get(answer, "time_ns"));
            CHECK(time > json_number_value(json_object_get(answer, "roofline_ns")));
            CHECK_NEAR(json_number_value(json_object_get(answer, "tflops")) * time * 1000 /
                           (2.0 * sides[0] * sides[1] * sides[2]),
                       1, 1e-6);
            json_decref(answer);
        }
    }
}

TEST(tiles_and_waves_are_whole) {
    // 11 x 12 tiles fill the 132 SMs, and one more row starts another wave.
    const char *rest = "--n 3072 --k 8k --tile 128x256";
    CHECK_NEAR(ASK("wave_efficiency", "gemm --m 1408 %s", rest), 1, 1e-9);
    CHECK_NEAR(ASK("wave_efficiency", "gemm --m 1409 %s", rest), 144.0 / 264, 1e-9);
    CHECK_NEAR(ASK("tile_efficiency", "gemm --m 1409 %s", rest), 1409.0 / 1536, 1e-9);
    CHECK(ASK("time_ns", "gemm --m 1409 %s", rest) >
          1.5 * ASK("time_ns", "gemm --m 1408 %s", rest));
    CHECK(ASK("time_ns", "gemm --m 1409 --n 3072 --k 8k") <
          ASK("time_ns", "gemm --m 1409 %s", rest));
}

TEST(the_shape_decides_what_limits_a_gemm) {
    CHECK_STRING(limiter_of("gemm " CUBE), "tensor");
    CHECK_STRING(limiter_of("gemm --gpu a100 --dtype fp32 " CUBE), "fma");
    CHECK_STRING(limiter_of("gemm --m 1 --n 16k --k 16k"), "dram");
    CHECK_STRING(limiter_of("gemm --m 16 --n 16 --k 16"), "launch");
    CHECK_NEAR(ASK("time_ns", "gemm " CUBE) / ASK("time_ns", "gemm --sparse " CUBE), 1.6, 0.4);
    CHECK_NEAR(ASK("time_ns", "gemm " CUBE) / ASK("time_ns", "gemm --dtype fp8 " CUBE), 1.9, 0.1);
}

TEST(what_a_gpu_lacks_is_refused) {
#define GEMM "model", "gemm", "--m=64", "--n=64", "--k=64"
    CHECK_REFUSED(LANESIM(GEMM, "--gpu=h100", "--dtype=fp4"), "h100 cannot multiply fp4");
    CHECK_REFUSED(LANESIM(GEMM, "--gpu=a100", "--dtype=fp8"), "a100 cannot multiply fp8");
    CHECK_REFUSED(LANESIM(GEMM, "--gpu=v100", "--dtype=bf16x9"), "v100 cannot multiply bf16x9");
    CHECK_REFUSED(LANESIM(GEMM, "--gpu=mi250x", "--dtype=tf32"), "mi250x cannot multiply tf32");
    CHECK_REFUSED(LANESIM(GEMM, "--gpu=v100", "--sparse"), "no sparse MMAs");
    CHECK_REFUSED(LANESIM(GEMM, "--tile=1024x1024"), "do not fit");
}

TEST(nonsense_is_refused_with_the_range) {
    CHECK_REFUSED(LANESIM("model", "gemm", "--m=0", "--n=1", "--k=1"), "from 1 to");
    CHECK_REFUSED(LANESIM("model", "gemm", "--m=1", "--n=1"), "--k: it is missing");
    CHECK_REFUSED(LANESIM(GEMM, "--tile=64"), "is not MxN");
    CHECK_REFUSED(LANESIM("model", "decode", "--params=7B", "--draft=4", "--accept=1.5"),
                  "from 0 to 1");
    CHECK_REFUSED(
        LANESIM("model", "attention", "--heads=6", "--kv-heads=4", "--head-dim=64", "--context=1k"),
        "does not divide");
}

static double amount(AmountKind kind, const char *text) {
    double value = 0;
    return parse_amount(kind, text, &value) ? value : -1;
}

TEST(sizes_are_read_as_people_type_them) {
    CHECK_NEAR(amount(AMOUNT_QUANTITY, "70B"), 70e9, 0);
    CHECK_NEAR(amount(AMOUNT_QUANTITY, "70e9"), 70e9, 0);
    CHECK_NEAR(amount(AMOUNT_QUANTITY, "1.5T"), 1.5e12, 0);
    CHECK_NEAR(amount(AMOUNT_EXTENT, "4k"), 4096, 0);
    CHECK_NEAR(amount(AMOUNT_EXTENT, "17,280"), 17280, 0);
    CHECK_NEAR(amount(AMOUNT_BYTES, "80GiB"), 80.0 * (1 << 30), 0);
    CHECK_NEAR(amount(AMOUNT_BYTES, "80GB"), 80e9, 0);
    CHECK_NEAR(amount(AMOUNT_BYTES, "70B"), 70, 0);
    static const char *const wrong[] = {"",    "-1",  "nan",   "inf", "0x10",
                                        "1,5", "1.5", "1e999", "4q"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        CHECK_NEAR(amount(AMOUNT_EXTENT, wrong[i]), -1, 0);
}

TEST(decoding_gives_the_textbook_figures) {
    CHECK_NEAR(ASK("ridge_point", LLAMA " --context 1"), 295.34, 0.005);
    CHECK_NEAR(ASK("weight_stream_ms", LLAMA " --context 1"), 41.79, 0.005);
    CHECK_NEAR(ASK("intensity", LLAMA " --context 1"), 1, 0);
    CHECK_NEAR(ASK("kv_cache_bytes", LLAMA " --batch 16 --context 4k"), 21474836480, 0);
    CHECK_NEAR(ASK("tokens_per_round", LLAMA " --context 1 --draft 5 --accept 0.9"), 4.69, 0.005);
    CHECK_NEAR(ASK("tokens_per_round", LLAMA " --context 1 --draft 5 --accept 0.2"), 1.25, 0.005);
    CHECK_NEAR(ASK("tokens_per_round", LLAMA " --context 1 --draft 5 --accept 1"), 6, 0);
}

TEST(speculation_breaks_even_where_it_says) {
    const char *question = LLAMA " --context 4k --draft 5 --accept";
    double even = ASK("break_even_acceptance", "%s 0.9", question);
    CHECK_NEAR(ASK("speedup", "%s %.9f", question, even), 1, 1e-6);
    CHECK(ASK("speedup", "%s 0.2", question) < 1);
    CHECK(ASK("speedup", "%s 0.9", question) > 2);
}

TEST(pages_and_slices_make_room) {
    const char *question = LLAMA " --tensor-parallel 4 --context 1000 --max-context 8k";
    double token = 2 * 80 * 8 * 128 * 2;
    CHECK_NEAR(ASK("kv_reserved_bytes", "%s", question), 8192 * token, 0);
    CHECK_NEAR(ASK("weight_stream_ms", "%s", question), 41.79 / 4, 0.005);
    CHECK_NEAR(ASK("largest_batch", "%s", question),
               floor((80.0 * (1 << 30) - 35e9) / (8192 * token / 4)), 0);
    CHECK_NEAR(ASK("kv_reserved_bytes", LLAMA " --context 1000 --page-tokens 16"), 1008 * token, 0);
    CHECK_NEAR(ASK("largest_batch", LLAMA " --context 1000"), 0, 0);
}

TEST(a_graph_matters_most_to_a_small_model) {
    const char *small = "decode --params 125M --layers 12 --kv-heads 12 --head-dim 64 --context 64";
    CHECK_STRING(limiter_of(small), "launch");
    CHECK(ASK("token_ms", "%s", small) > 1.4 * ASK("token_ms", "%s --graph", small));
    CHECK_NEAR(ASK("token_ms", LLAMA " --context 64") /
                   ASK("token_ms", LLAMA " --context 64 --graph"),
               1.02, 0.015);
}

TEST(masks_save_the_scores_that_they_hide) {
    double dense = ASK("time_ns", HEADS);
    CHECK_NEAR(ASK("operations", HEADS), 4.0 * 4 * 16 * 128 * 16384 * 16384, 0);
    CHECK_NEAR(ASK("time_ns", HEADS " --causal") / dense, 0.51, 0.02);
    // Each tile takes as long to start as a dense one does, which adds to the eighth of the scores.
    CHECK_NEAR(ASK("time_ns", HEADS " --top-k 16") / dense, 0.16, 0.015);
}

TEST(grouped_heads_read_fewer_keys) {
    CHECK_STRING(limiter_of(HEADS " --queries 1"), "dram");
    CHECK_NEAR(ASK("dram_bytes", HEADS " --queries 1") /
                   ASK("dram_bytes", HEADS " --queries 1 --kv-heads 2"),
               8, 0.01);
}

TEST(polynomials_help_where_the_sfu_lags_the_tensor_cores) {
    const char *narrow = "attention --batch 4 --heads 32 --head-dim 64 --context 16k";
    CHECK_STRING(limiter_of(formatted("%s --gpu b200 --polynomial 0", narrow)), "sfu");
    CHECK(ASK("time_ns", "%s --gpu b200", narrow) <
          0.9 * ASK("time_ns", "%s --gpu b200 --polynomial 0", narrow));
    CHECK_NEAR(ASK("polynomial_share", HEADS " --gpu a100"), 0, 0);
    // FlashAttention-4 reaches 1,605.
    CHECK_NEAR(ASK("tflops", HEADS " --gpu b200 --dtype bf16"), 1605, 160);
}

TEST(the_roofline_is_the_longer_of_two_times) {
    CHECK_NEAR(ASK("time_ns", "roofline --flops 1e9 --bytes 3350MB"), 1e6, 1e-3);
    CHECK_NEAR(ASK("time_ns", "roofline --flops 989.4T --bytes 1 --dtype fp16"), 1e9, 1e5);
}
