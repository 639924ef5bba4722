#include "isa/sass/fatbin.h"

#include <elf.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define FATBIN_MAGIC UINT32_C(0xba55ed50)

enum { FATBIN_HEADER_BYTES = 16, ENTRY_HEADER_BYTES = 64, LARGEST_IMAGE = 1 << 30 };
enum { PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000, ARCH_SPECIFIC = 0x100000 };

static bool is_fatbin(const uint8_t *data) {
    return load_little_endian(data, 4) == FATBIN_MAGIC;
}

static bool is_elf(const uint8_t *data) {
    return memcmp(data, ELFMAG, SELFMAG) == 0;
}

size_t image_extent(const void *data) {
    const uint8_t *bytes = data;
    if (is_fatbin(bytes))
        return load_little_endian(bytes + 6, 2) + load_little_endian(bytes + 8, 8);
    if (!is_elf(bytes))
        return strlen(data);
    Elf64_Ehdr header;
    memcpy(&header, data, sizeof header);
    return max_u64(header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize,
                   header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize);
}

static CodeImage bare_image(const uint8_t *data, size_t size) {
    CodeImage image = {.kind = IMAGE_PTX, .data = data, .size = size};
    if (size >= sizeof(Elf64_Ehdr) && is_elf(data)) {
        image.kind = IMAGE_CUBIN;
        image.arch = data[offsetof(Elf64_Ehdr, e_flags) + (data[EI_ABIVERSION] >= 8)];
        return image;
    }
    char *text = copy_chars((const char *)data, size);
    const char *target = strstr(text, ".target sm_");
    char *end = NULL;
    image.arch = target ? (unsigned)strtoul(target + strlen(".target sm_"), &end, 10) : 0;
    image.arch_specific = end && *end == 'a';
    free(text);
    return image;
}

static bool list_entries(ByteReader entries, unsigned fatbin, CodeImages *images) {
    while (entries.left >= ENTRY_HEADER_BYTES) {
        const uint8_t *header = entries.next;
        uint64_t header_bytes = load_little_endian(header + 4, 4);
        get_slice(&entries, header_bytes);
        ByteReader payload = get_slice(&entries, load_little_endian(header + 8, 8));
        uint64_t packed_bytes = load_little_endian(header + 16, 4);
        if (entries.bad || header_bytes < ENTRY_HEADER_BYTES || packed_bytes > payload.left)
            return false;
        uint64_t kind = load_little_endian(header, 2);
        uint64_t flags = load_little_endian(header + 40, 8);
        bool packed = (flags & (PACKED_LZ4 | PACKED_ZSTD)) != 0;
        if (kind == IMAGE_PTX || kind == IMAGE_CUBIN)
            ARRAY_PUSH(images,
                       (CodeImage){(ImageKind)kind, (unsigned)load_little_endian(header + 28, 4),
                                   (flags & ARCH_SPECIFIC) != 0, fatbin, flags,
                                   load_little_endian(header + 56, 8), payload.next,
                                   packed ? packed_bytes : payload.left});
    }
    return true;
}

bool fatbin_list(const uint8_t *data, size_t size, CodeImages *images, Place place, Error *error) {
    if (size < FATBIN_HEADER_BYTES || !is_fatbin(data)) {
        CodeImage image = bare_image(data, size);
        if (image.arch)
            ARRAY_PUSH(images, image);
        return image.arch || FAIL(error, place, "this is not a fatbin, a cubin or PTX");
    }
    ByteReader reader = {data, size, false};
    for (unsigned fatbin = 0; reader.left >= FATBIN_HEADER_BYTES; fatbin++) {
        const uint8_t *header = reader.next;
        uint64_t header_bytes = load_little_endian(header + 6, 2);
        get_slice(&reader, header_bytes);
        ByteReader entries = get_slice(&reader, load_little_endian(header + 8, 8));
        if (!is_fatbin(header) || header_bytes < FATBIN_HEADER_BYTES || reader.bad ||
            !list_entries(entries, fatbin, images))
            return FAIL(error, place, "fatbin %u is damaged", fatbin + 1);
        while (reader.left && !*reader.next) // the linker's padding
            get_byte(&reader);
    }
    return true;
}

bool image_unpack(const CodeImage *image, Bytes *plain, Place place, Error *error) {
    plain->count = 0;
    if (!(image->flags & (PACKED_LZ4 | PACKED_ZSTD))) {
        put_bytes(plain, image->data, image->size);
        return true;
    }
    size_t size = image->plain_size;
    if (size <= LARGEST_IMAGE && image->size <= LARGEST_IMAGE) {
        char *out = (char *)ARRAY_RESERVE(plain, size);
        plain->count = image->flags & PACKED_ZSTD
                           ? ZSTD_decompress(out, size, image->data, image->size)
                           : (size_t)LZ4_decompress_safe((const char *)image->data, out,
                                                         (int)image->size, (int)size);
    }
    if (plain->count && plain->count <= size)
        return true;
    plain->count = 0;
    return FAIL(error, place, "the code for sm_%u does not decompress", image->arch);
}

// Higher is better; 0 cannot be used.
static unsigned suitability(const CodeImage *image, unsigned arch) {
    enum { RANK = 10000 };
    bool runs = image->arch_specific ? image->arch == arch : image->arch <= arch;
    if (image->kind == IMAGE_PTX)
        return runs ? 2 * RANK + image->arch : 0;
    if (runs && image->arch / 10 == arch / 10)
        return 3 * RANK + 2 * image->arch + image->arch_specific;
    return RANK - (unsigned)min_u64(image->arch > arch ? image->arch - arch : arch - image->arch,
                                    RANK - 1);
}

const CodeImage *choose_image(const CodeImages *images, unsigned arch) {
    const CodeImage *best = NULL;
    ARRAY_FOR_EACH(const CodeImage, image, images) {
        if (suitability(image, arch) > (best ? suitability(best, arch) : 0))
            best = image;
    }
    return best;
}
