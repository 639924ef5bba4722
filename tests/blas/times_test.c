// The stand-in's BF16 products against cuBLAS's on real GPUs. GEMM_SHAPES=30 takes that many
// shapes, spread over the whole table, and prints each; GEMM_GPU=NAME takes one GPU.
#include "tests/exec/cuda.h"
#include "tests/support/table.h"

#include <math.h>

enum { TOKEN_COUNTS = 10, SIDES = 4 };

// The table's tokens, outputs and inputs. Each count of tokens comes once in every ten shapes, and
// each pair of the other two once in every sixteen.
static void shape_at(unsigned index, const char *shape[3]) {
    static const char *const tokens[] = {"1",   "16",   "64",   "128",  "256",
                                         "512", "1024", "2048", "4096", "8192"};
    static const char *const sides[] = {"1024", "4096", "8192", "16384"};
    unsigned pair = (index * 7 + 1) % (SIDES * SIDES);
    shape[0] = tokens[index % TOKEN_COUNTS];
    shape[1] = sides[pair / SIDES];
    shape[2] = sides[pair % SIDES];
}

// The mean of its collections, or 0 if the table lacks the shape.
static double measured_time(const json_t *table, const char *gpu, const char *const shape[3]) {
    static const char *const columns[] = {"gpu", "dtype", "m", "n", "k"};
    const char *wanted[] = {gpu, "bfloat16", shape[0], shape[1], shape[2]};
    double sum = 0;
    unsigned count = 0;
    for (size_t i = 0; i < json_array_size(table); i++) {
        const json_t *row = json_array_get(table, i);
        bool matches = true;
        for (size_t column = 0; column < COUNT_OF(columns); column++)
            matches &= strcmp(string_in(row, columns[column]), wanted[column]) == 0;
        sum += matches ? number_in_row(row, "us") : 0;
        count += matches;
    }
    return count ? sum / count : 0;
}

static double mean_error(const json_t *table, const char *program, const char *gpu,
                         unsigned count) {
    double sum = 0;
    for (unsigned index = 0, done = 0; done < count; index++) {
        const char *shape[3];
        shape_at(index, shape);
        double real = measured_time(table, gpu, shape);
        REQUIRE(index < 10 * count);
        if (real == 0)
            continue;
        Finished run = LANESIM("exec", "--gpu", gpu, "--sample", "--rest", "skip", "--", program,
                               shape[0], shape[1], shape[2]);
        REQUIRE(run.status == 0);
        double ours = strtod(run.out, NULL);
        const char *name = strstr(run.err, "lanesim_gem");
        if (getenv("GEMM_SHAPES") && name)
            printf("%s %5s %5s %5s: %8.1f us, measured %8.1f, %+4.0f%%  %.*s, %.0f s\n", gpu,
                   shape[0], shape[1], shape[2], ours, real, 100 * (ours / real - 1),
                   (int)strcspn(name, ", \n"), name, run.cpu_seconds);
        fflush(stdout);
        sum += fabs(ours / real - 1);
        done++;
    }
    return sum / count;
}

TEST(bf16_products_take_about_as_long_as_the_real_librarys) {
    static const char *const gpus[] = {"a100", "h100", "b200"};
    const char *path = shared_path("hardware/library-gemm.csv");
    if (!path || !have_cublas())
        return;
    json_t *table = read_table(path, "us");
    const char *program = cublas_program("linear");
    const char *only = getenv("GEMM_GPU");
    for (size_t i = 0; i < COUNT_OF(gpus); i++) {
        if (only && strcmp(only, gpus[i]) != 0)
            continue;
        double error = mean_error(table, program, gpus[i],
                                  (unsigned)number_from_environment("GEMM_SHAPES", 2));
        if (getenv("GEMM_SHAPES"))
            printf("%s: mean error %.1f%%\n", gpus[i], 100 * error);
        CHECK_NEAR(error, 0, 0.25);
    }
    json_decref(table);
}

// Six sets of weights nearly fill the L2, so what the repeats leave there decides the later times.
TEST(repeats_push_older_lines_out_of_the_caches) {
    if (!have_cublas())
        return;
    const char *program = cublas_program("linear");
    Finished full = LANESIM("exec", "--", program, "16", "4096", "1024");
    Finished sampled = LANESIM("exec", "--sample", "--", program, "16", "4096", "1024");
    CHECK_NEAR(strtod(sampled.out, NULL) / strtod(full.out, NULL), 1, 0.03);
}
