#include "sim/trace/nvbit/binary.h"

#include "isa/sass/decode.h"
#include "isa/sass/toolkit.h"

#include <string.h>

bool traced_binary_open(TracedBinary *binary, const char *path, Error *error) {
    *binary = (TracedBinary){.path = path};
    return host_binary_read(path, &binary->host, error) &&
           (binary->host.images.count ||
            FAIL(error, in_file(path),
                 "it has no device code; give --binary the program, library, fatbin or cubin that "
                 "holds the kernels"));
}

void traced_binary_free(TracedBinary *binary) {
    ARRAY_FOR_EACH(Listing, listing, &binary->listings)
        listing_free(listing);
    free(binary->listings.items);
    name_table_free(&binary->kernels);
    host_binary_free(&binary->host);
}

// Leaves the listing empty if the image lacks the kernel.
static void list_kernel(const CodeImage *image, const Launch *launch, Listing *listing, Place place,
                        Error *error) {
    Bytes plain = {0};
    bool may_have = image_unpack(image, &plain, place, error) &&
                    memmem(plain.items, plain.count, launch->mangled, strlen(launch->mangled));
    bytes_free(&plain);
    Cubin cubin = {0};
    if (may_have && cubin_of_image(image, launch->arch, &cubin, place, error)) {
        ARRAY_FOR_EACH(const CubinSymbol, symbol, &cubin.symbols) {
            if (symbol->is_kernel && !listing->count && strcmp(symbol->name, launch->mangled) == 0)
                listing_build(listing, &cubin, symbol, error);
        }
    }
    cubin_free(&cubin);
}

const Listing *traced_binary_find(TracedBinary *binary, const Launch *launch, Error *error) {
    uint32_t number = name_table_add(&binary->kernels, launch->mangled);
    if (number < binary->listings.count)
        return &binary->listings.items[number];
    ARRAY_PUSH(&binary->listings, (Listing){0});
    Listing *listing = &binary->listings.items[number];
    Place place = in_file(binary->path);
    // As the driver would, it compiles PTX only for lack of a cubin.
    for (ImageKind kind = IMAGE_CUBIN; kind >= IMAGE_PTX; kind--) {
        ARRAY_FOR_EACH(const CodeImage, image, &binary->host.images) {
            bool fits =
                kind == IMAGE_PTX ? image->arch <= launch->arch : image->arch == launch->arch;
            if (image->kind == kind && fits && !listing->count && !failed(error))
                list_kernel(image, launch, listing, place, error);
        }
    }
    if (!listing->count)
        error_set(error, place, "it has no kernel %s for sm_%u, which the trace launches",
                  launch->mangled, launch->arch);
    return failed(error) ? NULL : listing;
}

static unsigned first_result(const Instruction *instruction) {
    const Operand *result = &instruction->writes.items[0];
    bool is_register = instruction->writes.count && result->file == FILE_VECTOR && result->count;
    return is_register ? result->first : ZERO_REGISTER;
}

// Tracers differ in the modifiers that they keep and in where they list a result.
static unsigned likeness(const Instruction *listed, const Instruction *traced) {
    size_t length = strcspn(traced->opcode, ".");
    if (strcspn(listed->opcode, ".") != length ||
        strncmp(listed->opcode, traced->opcode, length) != 0)
        return 0;
    bool same_result = first_result(listed) == first_result(traced);
    if (!same_result && first_result(listed) != ZERO_REGISTER &&
        first_result(traced) != ZERO_REGISTER)
        return 0;
    return 1U + same_result + (strcmp(listed->opcode, traced->opcode) == 0);
}

bool listing_find_traced(const Listing *listing, const Instruction *traced, size_t *index) {
    uint64_t offset = sass_index_at(listing->arch, traced->pc);
    unsigned best = 0;
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        unsigned score = offset < function->count
                             ? likeness(&listing->instructions[function->first + offset], traced)
                             : 0;
        if (score > best) {
            best = score;
            *index = function->first + offset;
        }
    }
    return best != 0;
}
