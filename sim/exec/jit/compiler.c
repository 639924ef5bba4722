#include "sim/exec/jit/compiler.h"

#include "isa/micro/translate.h"
#include "sim/base/host_clock.h"
#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

// In nanoseconds, as measured with gcc 12.
enum { TO_INTERPRET_ONE = 20, TO_COMPILE_ONE = 700000, TO_START_COMPILER = 30000000 };

// Compiling may take this long at once, so that a short program is fast when it is run again. It
// may also take one part in so many of the time that the program has run.
enum { FIRST_ALLOWANCE = 100000000, PARTS_OF_RUN = 3 };
enum { LEAST_HEAT = 1 << 19 };

static const char target[] = "x86-64-v3.so";

JitCompiler jit_compiler(JitMode mode) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return (JitCompiler){.mode = mode, .began = host_nanoseconds()};
#endif
    return (JitCompiler){.mode = JIT_NEVER};
}

// Code that has taken half as long to interpret as it would take to compile will probably repay it.
bool is_worth_compiling(const JitCompiler *compiler, uint64_t heat, uint64_t length) {
    if (compiler->has_failed || compiler->mode == JIT_ALWAYS)
        return !compiler->has_failed;
    if (compiler->spent < FIRST_ALLOWANCE)
        return heat >= LEAST_HEAT;
    return 2 * heat * TO_INTERPRET_ONE >= TO_START_COMPILER + length * TO_COMPILE_ONE &&
           compiler->spent * PARTS_OF_RUN < host_nanoseconds() - compiler->began;
}

// The code calls nothing and has no data but constants, so it needs no relocation.
static bool run_compiler(const char *name, const char *input, const char *output, Text *printed,
                         Error *error) {
    (void)name;
    char *cc = find_c_compiler(error);
    const char *const words[] = {cc,
                                 "-xc",
                                 "-std=gnu11",
                                 "-O1",
                                 "-w",
                                 "-pipe",
                                 "-mavx2",
                                 "-mfma",
                                 "-mbmi",
                                 "-mbmi2",
                                 "-mf16c",
                                 "-mpopcnt",
                                 "-ffreestanding",
                                 "-fno-strict-aliasing",
                                 "-fno-stack-protector",
                                 "-fPIC",
                                 "-shared",
                                 "-nostdlib",
                                 "-Wl,-z,defs",
                                 "-e",
                                 NATIVE_SYMBOL,
                                 input,
                                 "-o",
                                 output,
                                 NULL};
    bool has_compiled = cc && run_tool(words, printed, error);
    free(cc);
    return has_compiled;
}

static bool lies_in(const Bytes *file, uint64_t offset, uint64_t bytes) {
    return offset <= file->count && bytes <= file->count - offset;
}

// dlopen would take the loader's lock, whose holder may be waiting for the device's.
static bool load(const Bytes *file, NativeImage *image) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->items;
    if (!lies_in(file, 0, sizeof *header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        !lies_in(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
        return false;
    const Elf64_Phdr *first = (const Elf64_Phdr *)(file->items + header->e_phoff);
    size_t bytes = 0;
    for (const Elf64_Phdr *part = first; part < first + header->e_phnum; part++) {
        if (part->p_type == PT_LOAD && !lies_in(file, part->p_offset, part->p_filesz))
            return false;
        bytes = max_u64(bytes, part->p_type == PT_LOAD ? part->p_vaddr + part->p_filesz : 0);
    }
    char *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    for (const Elf64_Phdr *part = first; part < first + header->e_phnum; part++) {
        if (part->p_type == PT_LOAD)
            memcpy(mapping + part->p_vaddr, file->items + part->p_offset, part->p_filesz);
    }
    if (mprotect(mapping, bytes, PROT_READ | PROT_EXEC) != 0) {
        munmap(mapping, bytes);
        return false;
    }
    char *entry = mapping + header->e_entry;
    *image = (NativeImage){.mapping = mapping, .bytes = bytes};
    memcpy(&image->run, &entry, sizeof image->run);
    return true;
}

static Bytes bytes_of(const Text *text) {
    return (Bytes){(uint8_t *)text->items, text->count, text->capacity};
}

bool find_compiled(const Text *source, NativeImage *image) {
    Bytes input = bytes_of(source);
    Bytes file = {0};
    bool is_loaded = find_cached(target, &input, &file) && load(&file, image);
    bytes_free(&file);
    return is_loaded;
}

bool compile_native(JitCompiler *compiler, const Text *source, NativeImage *image, Error *error) {
    uint64_t start = host_nanoseconds();
    Bytes input = bytes_of(source);
    Bytes file = {0};
    if (run_cached(run_compiler, copy_string(target), &input, &file, error) && !load(&file, image))
        error_set(error, NOWHERE, "what the C compiler made cannot be loaded");
    bytes_free(&file);
    compiler->spent += host_nanoseconds() - start;
    compiler->has_failed = failed(error);
    return !failed(error);
}

void native_image_free(NativeImage *image) {
    if (image->mapping)
        munmap(image->mapping, image->bytes);
}
