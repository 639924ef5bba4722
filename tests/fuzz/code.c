// Device code, as binaries and as the disassemblers' text. No tool is run.
#include "tests/fuzz/parsers.h"

#include "isa/amdgpu/bundle.h"
#include "isa/sass/encoding.h"
#include "isa/sass/listing.h"
#include "isa/sass/semantics/operation.h"
#include "isa/sass/toolkit.h"
#include "sim/trace/host_binary.h"

#include <inttypes.h>
#include <string.h>

static void read_cubin(const CodeImage *image, Error *error) {
    Cubin cubin = {0};
    if (cubin_of_image(image, image->arch, &cubin, NOWHERE, error)) {
        ARRAY_FOR_EACH(const CubinSymbol, symbol, &cubin.symbols) {
            if (!symbol->is_kernel || !cubin.sections.items[symbol->section].data)
                continue;
            NameTable files = {0};
            SourceLine *lines =
                NEW_ARRAY(SourceLine, cubin_instruction_count(&cubin, symbol->section));
            cubin_source_lines(&cubin, symbol->section, &files, lines);
            name_table_free(&files);
            KernelAttributes attributes = cubin_kernel_attributes(&cubin, symbol->name);
            kernel_attributes_free(&attributes);
            free(cubin_jump_targets(&cubin, symbol->section).items);
            free(lines);
        }
    }
    cubin_free(&cubin);
}

static void read_code_object(const uint8_t *data, size_t size, Error *error) {
    CodeObject object = {0};
    code_object_of_image(data, size, ARCH_GFX942, &object, error);
    code_object_free(&object);
}

void parse_binary(FuzzInput input, Error *error) {
    char *path = write_whole(input, "binary");
    HostBinary binary;
    if (host_binary_read(path, &binary, error)) {
        ARRAY_FOR_EACH(const CodeImage, image, &binary.images) {
            if (image->kind == IMAGE_CUBIN && !failed(error))
                read_cubin(image, error);
        }
    }
    if (binary.hip_bundles.count)
        bundles_arch(binary.hip_bundles.items, binary.hip_bundles.count, NOWHERE, error);
    if (!binary.images.count) {
        Error ignored = {0};
        bundles_arch(input.data, input.size, NOWHERE, &ignored);
        error_free(&ignored);
        read_code_object(input.data, input.size, error);
    }
    host_binary_free(&binary);
    free(path);
}

// Each line is given its offset, and the text itself serves as the encodings.
static void read_sass_text(FuzzInput input, unsigned arch, Error *error) {
    char *lines = copy_chars((const char *)input.data, input.size);
    char *rest = NULL;
    Text text = {0};
    size_t count = 0;
    for (const char *line = strtok_r(lines, "\n", &rest); line || !count || count % 3;
         line = line ? strtok_r(NULL, "\n", &rest) : NULL)
        text_add(&text, "/*%04" PRIx64 "*/ %-16s\n", sass_offset_of(arch, count++),
                 line ? line : "EXIT ;");
    CubinSection sections[] = {{.name = ""},
                               {.name = ".text.k",
                                .data = (const uint8_t *)text.items,
                                .size = sass_bytes_of(arch, count)}};
    CubinSymbol kernel = {.name = "k", .section = 1, .is_kernel = true};
    Cubin cubin = {
        .arch = arch, .sections = {sections, COUNT_OF(sections), 0}, .symbols = {&kernel, 1, 0}};
    Listing listing;
    bool parsed = listing_parse(&listing, &cubin, &kernel,
                                &(Bytes){(uint8_t *)text.items, text.count + 1, 0}, error);
    for (size_t i = 0; parsed && i < listing.count; i++) {
        Operation operation = {0};
        operation_bind(&operation, &listing.statements[i], &listing.instructions[i], arch,
                       listing.problems[i]);
        operation_free(&operation);
    }
    listing_free(&listing);
    text_free(&text);
    free(lines);
}

void parse_disassembly(FuzzInput input, Error *error) {
    static const unsigned architectures[] = {60, 80, 90, 100};
    if (memmem(input.data, input.size, "//", 2))
        read_amdgpu_text(input);
    else
        read_sass_text(input, architectures[input.size % COUNT_OF(architectures)], error);
}
