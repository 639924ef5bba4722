#include "isa/sass/fatbin.h"
#include "tests/support/test.h"

#include <lz4.h>

enum { HEADERS = 16 + 64, PAYLOAD = 48 };

static const char content[] = "code, code, code, code, code, code";

// One cubin for sm_80, packed with LZ4.
static uint8_t *fatbin(void) {
    uint8_t *bytes = keep(calloc(1, HEADERS + PAYLOAD));
    REQUIRE(bytes);
    int packed = LZ4_compress_default(content, (char *)bytes + HEADERS, sizeof content, PAYLOAD);
    store_little_endian(bytes, 0xba55ed50, 4);
    bytes[6] = 16;
    bytes[8] = 64 + PAYLOAD;
    uint8_t *entry = bytes + 16;
    entry[0] = IMAGE_CUBIN;
    entry[4] = 64;
    entry[8] = PAYLOAD;
    entry[16] = (uint8_t)packed;
    entry[28] = 80;
    entry[41] = 0x20;
    entry[56] = sizeof content;
    return bytes;
}

TEST(a_packed_image_is_found_and_unpacked) {
    CodeImages images = {0};
    Bytes plain = {0};
    Error error = {0};
    REQUIRE(fatbin_list(fatbin(), HEADERS + PAYLOAD, &images, NOWHERE, &error));
    REQUIRE(images.count == 1);
    CHECK_EQUAL(images.items[0].arch, 80);
    REQUIRE(image_unpack(images.items, &plain, NOWHERE, &error));
    CHECK_STRING((const char *)plain.items, content);
    free(plain.items);
    free(images.items);
}

TEST(a_fatbin_cut_anywhere_is_refused) {
    for (size_t size = 1; size < HEADERS + PAYLOAD; size++) {
        CodeImages images = {0};
        Error error = {0};
        CHECK(!fatbin_list(fatbin(), size, &images, NOWHERE, &error) && failed(&error));
        text_free(&error.message);
        free(images.items);
    }
}

TEST(a_gpu_takes_its_own_cubin_then_ptx_then_the_nearest_cubin) {
    CodeImage all[] = {{.kind = IMAGE_CUBIN, .arch = 80},
                       {.kind = IMAGE_PTX, .arch = 80},
                       {.kind = IMAGE_CUBIN, .arch = 100}};
    CodeImages images = {all, COUNT_OF(all), COUNT_OF(all)};
    CHECK(choose_image(&images, 86) == &all[0]);
    CHECK(choose_image(&images, 90) == &all[1]);
    CHECK(choose_image(&images, 103) == &all[2]);
    CHECK(choose_image(&images, 75) == &all[0]);
}
