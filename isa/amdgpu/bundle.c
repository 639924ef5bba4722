#include "isa/amdgpu/bundle.h"

#include <string.h>
#include <zstd.h>

static const char plain_magic[] = "__CLANG_OFFLOAD_BUNDLE__";
static const char compressed_magic[] = "CCOB";
static const char triple[] = "amdgcn-amd-amdhsa-";

enum { METHOD_ZSTD = 1, HASH_BYTES = 8 };

// For a bundle in a program's memory, where only its headers say how long it is.
#define UNBOUNDED (SIZE_MAX / 2)

typedef struct {
    unsigned wanted, arch; // the second is that of `code`, or 0
    Bytes code;
    Notes targets;
    Place place;
    Error *error;
} Search;

bool is_bundle(const void *data) {
    return starts_with(data, plain_magic) || starts_with(data, compressed_magic);
}

static bool holds_bundle(const uint8_t *data, size_t size) {
    return size >= sizeof plain_magic && is_bundle(data);
}

// An entry's name is such as hipv4-amdgcn-amd-amdhsa--gfx942:xnack-.
static void consider(Search *search, ByteReader name, const uint8_t *code, size_t size) {
    char *text = copy_chars((const char *)name.next, name.left);
    text[strcspn(text, ":")] = '\0';
    make_printable(text, false);
    const char *target = strstr(text, triple);
    target = target ? target + strlen(triple) + (target[strlen(triple)] == '-') : "";
    uint64_t arch = 0;
    if (*target)
        notes_add(&search->targets, "%s", target);
    if (starts_with(target, "gfx") && parse_unsigned(target + strlen("gfx"), 16, &arch) &&
        is_modelled_gfx(arch) && search->arch != search->wanted) {
        search->arch = (unsigned)arch;
        search->code.count = 0;
        put_bytes(&search->code, code, size);
    }
    free(text);
}

// These two return the bundle's size, or 0 if it is damaged. `search` may be NULL.
static size_t read_plain(const uint8_t *data, size_t size, Search *search) {
    ByteReader reader = {data, size, false};
    get_slice(&reader, strlen(plain_magic));
    size_t end = 0;
    for (uint64_t left = get_fixed(&reader, 8); left && !reader.bad; left--) {
        uint64_t offset = get_fixed(&reader, 8);
        uint64_t bytes = get_fixed(&reader, 8);
        ByteReader name = get_slice(&reader, get_fixed(&reader, 8));
        reader.bad |= offset > size || bytes > size - offset;
        end = max_u64(end, offset + bytes);
        if (search && !reader.bad)
            consider(search, name, data + offset, bytes);
    }
    return reader.bad ? 0 : max_u64(end, size - reader.left);
}

static size_t read_compressed(const uint8_t *data, size_t size, Search *search) {
    ByteReader reader = {data, size, false};
    get_slice(&reader, strlen(compressed_magic));
    uint64_t version = get_fixed(&reader, 2);
    uint64_t method = get_fixed(&reader, 2);
    unsigned width = version < 3 ? 4 : 8;
    uint64_t total = version > 1 ? get_fixed(&reader, width) : 0;
    uint64_t plain_size = get_fixed(&reader, width);
    get_slice(&reader, HASH_BYTES);
    if (search && !reader.bad && (method != METHOD_ZSTD || version > 3))
        error_set(search->error, search->place,
                  "its device code is compressed in a way that is not supported; compile it with "
                  "--no-offload-compress");
    size_t frame = reader.bad || method != METHOD_ZSTD
                       ? 0
                       : ZSTD_findFrameCompressedSize(reader.next, reader.left);
    if (!frame || ZSTD_isError(frame))
        return search ? 0 : total;
    bool sound = !search;
    if (search && plain_size == ZSTD_getFrameContentSize(reader.next, frame) &&
        plain_size <= UINT32_MAX) {
        uint8_t *plain = NEW_ARRAY(uint8_t, plain_size + 1);
        sound = ZSTD_decompress(plain, plain_size, reader.next, frame) == plain_size &&
                read_plain(plain, plain_size, search);
        free(plain);
    }
    return sound ? size - reader.left + frame : 0;
}

static size_t read_bundle(const uint8_t *data, size_t size, Search *search) {
    if (!holds_bundle(data, size))
        return 0;
    return (starts_with((const char *)data, plain_magic) ? read_plain : read_compressed)(data, size,
                                                                                         search);
}

size_t bundle_extent(const void *data) {
    return read_bundle(data, UNBOUNDED, NULL);
}

size_t bundle_length(const uint8_t *data, size_t size) {
    return min_u64(read_bundle(data, size, NULL), size);
}

// Zeros pad one bundle to the next.
static void search_bundles(const uint8_t *data, size_t size, Search *search) {
    for (size_t at = 0, length = 0; at < size && !failed(search->error); at += length) {
        length = data[at] ? read_bundle(data + at, size - at, search) : 1;
        if (!length)
            error_set(search->error, search->place, "its bundle of device code is damaged");
    }
    Text targets = {0};
    ARRAY_FOR_EACH(char *const, target, &search->targets)
        text_add(&targets, "%s%s", targets.count ? ", " : "", *target);
    if (!search->arch)
        refuse_targets(targets.count ? text_string(&targets) : "no AMD GPU", search->place,
                       search->error);
    text_free(&targets);
    notes_free(&search->targets);
}

unsigned bundles_arch(const uint8_t *data, size_t size, Place place, Error *error) {
    Search search = {.wanted = ARCH_GFX942, .place = place, .error = error};
    search_bundles(data, size, &search);
    bytes_free(&search.code);
    return search.arch;
}

bool code_object_of_image(const uint8_t *data, size_t size, unsigned arch, CodeObject *object,
                          Error *error) {
    Place place = in_file("the program");
    Search search = {.wanted = arch, .place = place, .error = error};
    if (holds_bundle(data, size))
        search_bundles(data, size, &search);
    else
        put_bytes(&search.code, data, size);
    object->image = search.code;
    return !failed(error) && code_object_read(object, place, error);
}
