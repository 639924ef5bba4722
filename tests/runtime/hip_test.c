#include "isa/amdgpu/bundle.h"
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

#include <sys/stat.h>

static const char api[] = "tests/runtime/api.hip";

static const char *built_with(const char *source, const char *flags) {
    CudaProgram program = {.source = source, .target = cdna3, .flags = flags};
    compile_programs(&program, 1);
    return program.binary;
}

static const char *bare_code_object(void) {
    return built_with(api, "--cuda-device-only --no-gpu-bundle-output");
}

TEST(the_hip_api_works_however_the_program_was_built) {
    if (!have_hip_tools())
        return;
    CudaProgram programs[] = {
        {.source = api, .target = cdna3},
        {.source = api, .target = cdna3, .flags = "-fgpu-default-stream=per-thread -fgpu-rdc"},
        {.source = "tests/runtime/streams.cu", .target = cdna3},
    };
    check_programs_pass(programs, COUNT_OF(programs));
    const char *modules[] = {bare_code_object(), built_with(api, "--cuda-device-only")};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        Finished finished = LANESIM("exec", programs[0].binary, modules[i]);
        CHECK_CONTAINS(finished.out, "31 checks, 0 failed");
        CHECK_CONTAINS(finished.err, "hipIpcGetMemHandle is not supported");
    }
}

// The program is made to name each library in turn.
TEST(every_version_of_the_hip_library_loads) {
    if (!have_hip_tools())
        return;
    size_t size = 0;
    char *bytes = read_whole(compiled("control", cdna3), &size);
    char *name = memmem(bytes, size, "libamdhip64.so.", strlen("libamdhip64.so."));
    REQUIRE(name);
    for (int version = '5'; version <= '8'; version++) {
        name[strlen("libamdhip64.so.")] = (char)version;
        write_bytes_to(scratch("program"), bytes, size);
        chmod(scratch("program"), 0700);
        Finished finished = LANESIM("exec", "--mode", "functional", scratch("program"));
        if (version < '8')
            CHECK_CONTAINS(finished.out, " checks, 0 failed");
        else
            CHECK_REFUSED(finished, "it needs libamdhip64.so.8");
    }
}

TEST(hip_source_is_compiled_for_the_gpu) {
    if (!have_hip_tools())
        return;
    Finished finished = LANESIM("exec", "--gpu", "mi250x", "--", "traces/wave_sum.hip");
    CHECK_CONTAINS(finished.out, "dpp: correct");
    CHECK(finished.status == 0 && !strstr(finished.err, "notice"));
    CHECK_CONTAINS(LANESIM("exec", "traces/gemm_mfma.hip", "256", "64").err, "mi300a: ");
    CHECK_REFUSED(LANESIM("exec", write_scratch("broken.hip", "int main() { oops; }")), "oops");
    CHECK_REFUSED(LANESIM("exec", "--gpu", "h100", "traces/wave_sum.hip"), "cannot run on h100");
}

TEST(a_hip_program_gets_a_gpu_that_can_run_it) {
    if (!have_hip_tools())
        return;
    const char *older = compiled("control", cdna2);
    CHECK_CONTAINS(LANESIM("exec", older).err, "mi250x: ");
    CHECK_CONTAINS(LANESIM("exec", "--gpu", "mi300x", older).err,
                   "compiled for gfx90a ran as it is");
    CHECK_REFUSED(LANESIM("exec", "--gpu", "h100", older), "a HIP program cannot run on h100");
    CudaProgram other = {.source = "tests/programs/faults.cu", .target = {0x908, false, NULL}};
    compile_programs(&other, 1);
    CHECK_REFUSED(LANESIM("exec", other.binary),
                  "is for gfx908, and lanesim models gfx90a and gfx942");
}

static bool reads(const uint8_t *bytes, size_t size) {
    Error error = {0};
    CodeObject object = {0};
    bool sound = code_object_of_image(bytes, size, ARCH_GFX942, &object, &error);
    CHECK(sound != failed(&error));
    sound = sound && object.kernels.count == 3;
    code_object_free(&object);
    error_free(&error);
    return sound;
}

// Under the sanitizers this also shows that no damage leads outside the image.
TEST(a_damaged_hip_code_object_is_refused_or_still_sound) {
    if (!have_hip_tools())
        return;
    const char *paths[] = {bare_code_object(), built_with(api, "--cuda-device-only")};
    uint64_t seed = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        size_t size = 0;
        uint8_t *bytes = (uint8_t *)read_whole(paths[i], &size);
        CHECK(reads(bytes, size));
        CHECK(!reads(bytes, size / 2));
        unsigned refused = 0;
        for (int trial = 0; trial < 3000; trial++) {
            size_t at = random_below(&seed, (uint32_t)size);
            uint8_t change = (uint8_t)(1 + random_below(&seed, 255));
            bytes[at] ^= change;
            refused += !reads(bytes, size);
            bytes[at] ^= change;
        }
        CHECK(refused > 0);
    }
}
