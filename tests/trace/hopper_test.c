// Accel-Sim 2.0's records, on lines of our own that follow the description of its tracer.
#include "sim/base/bytes.h"
#include "tests/support/cli.h"

#include <zstd.h>

#define HEADER                                                                                     \
    "-kernel name = pair\n-grid dim = (2,2,1)\n-block dim = (32,1,1)\n-shmem = 8192\n-nregs = "    \
    "64\n"                                                                                         \
    "-binary version = 90\n-accelsim tracer version = 6\n#traces format = x\n"

enum { BLOCKS = 4 };

// A cluster is a column of the grid. Its first block fetches two rows of 64 bytes for both, and a
// third row is out of bounds. Each block then tells the other that it has multiplied.
static const char *lines_of(unsigned rank) {
    return formatted(
        "0000 00000001 1 UR63 SYNCS.EXCH.64 2 UR4 UR6 8 2 0x%u000400 0 0 Val 1 0 1 400 1 "
        "7ffff800001ffffe\n"
        "0010 00000001 1 UR63 SYNCS.EXCH.64 2 UR4 UR6 8 2 0x%u000408 0 0 Val 1 0 1 408 1 "
        "7fff0000001fffc0\n"
        "0020 ffffffff 0 UCGABAR_ARV 0 0 0 0 NoVal\n"
        "0030 ffffffff 0 UCGABAR_WAIT 0 0 0 0 NoVal\n"
        "0040 00000001 1 R255 SYNCS.ARRIVE.TRANS64 2 UR4 R3 4 2 0x%u000400 0 0 Val 1 0 1 400 1 "
        "000000c0\n"
        "0050 %s 0 0 NoVal\n"
        "0000 ffffffff 0 REPLAY_START 0 0 0 0\n"
        "0060 ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 UR4 R5 4 1 0x%u000400 0 0 0 Val 1 400 1 "
        "00000000\n"
        "0070 00000000 0 BRA 0 0 96 0 NoVal\n"
        "0000 ffffffff 0 REPLAY_END 0 0 0 0\n"
        "0080 ffffffff 1 R24 HGMMA.64x64x16.F32.BF16 2 UR8 R24 0 0 0 0 Val 1 0 1 0 1 0\n"
        "0090 ffffffff 1 R24 HGMMA.64x64x16.F32.BF16 3 R4 UR8 R24 1 0 0 0 Val 1 0 1 0 1 0 1 0\n"
        "00a0 ffffffff 0 WARPGROUP.DEPBAR.LE 0 0 0 0 NoVal\n"
        "00b0 ffffffff 1 R255 SYNCS.ARRIVE.TRANS64.RED.A1T0 2 R6 R255 4 1 0x%u000408 0 0 0 Val 1 0 "
        "1 408 1 0\n"
        "00c0 ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 UR4 R5 4 1 0x%u000408 0 0 0 Val 1 408 1 "
        "00000000\n"
        "00d0 ffffffff 0 EXIT 0 0 0 0 NoVal",
        rank, rank, rank,
        rank ? "00000000 0 UTMALDG.2D.MULTICAST 0 0 0x0 0 0 0 4 0x0 0"
             : "00000001 0 UTMALDG.2D.MULTICAST 0 32 0x400 1 0x3 192 64 4 0x7f0000 6 32 992 32",
        rank, 1 - rank, rank);
}

enum { LINES = 16 };

static const char *grouped(void) {
    Text text = {0};
    text_add(&text, HEADER);
    for (unsigned block = 0; block < BLOCKS; block++)
        text_add(&text,
                 "#BEGIN_TB\nthread block = %u,%u,0\ncluster id = %u,0,0\ncluster cta = 0,%u,0\n"
                 "cluster rank = %u\nwarp = 0\ninsts = %d\n%s\n#END_TB\n",
                 block % 2, block / 2, block % 2, block / 2, block / 2, LINES, lines_of(block / 2));
    return keep(text.items);
}

static const char *raw(void) {
    Text text = {0};
    text_add(&text, HEADER);
    for (unsigned block = 0; block < BLOCKS; block++) {
        const char *prefix = formatted("\n%u %u 0 0 %u 0 0 0 %u 0 %u ", block % 2, block / 2,
                                       block % 2, block / 2, block / 2);
        text_add(&text, "%s%s\n", prefix, all_replaced(lines_of(block / 2), "\n", prefix));
    }
    return keep(text.items);
}

static void put_word(Bytes *bytes, uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        put_byte(bytes, (uint8_t)(value >> 8 * i));
}

static void put_chunk(Bytes *file, const char *text, size_t length, const char *dictionary) {
    char packed[2048];
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t size = ZSTD_compress_usingDict(context, packed, sizeof packed, text, length, dictionary,
                                          strlen(dictionary), 3);
    ZSTD_freeCCtx(context);
    REQUIRE(!ZSTD_isError(size));
    put_word(file, size, 4);
    put_bytes(file, packed, size);
}

// Each warp has its first line in one chunk, and the rest in another.
static Bytes tracez(const char *dictionary) {
    Bytes file = {0};
    Bytes index = {0};
    put_bytes(&file, HEADER, sizeof HEADER);
    put_word(&file, strlen(dictionary), 4);
    put_word(&file, 2048, 4);
    put_bytes(&file, dictionary, strlen(dictionary));
    put_word(&index, BLOCKS, 4);
    for (unsigned block = 0; block < BLOCKS; block++) {
        unsigned x = block % 2;
        unsigned y = block / 2;
        const unsigned words[] = {x, y, 0,     x, 0,          0, 0, y,        0,
                                  y, 1, LINES, 2, file.count, 0, 1, LINES - 1};
        for (size_t i = 0; i < COUNT_OF(words); i++)
            put_word(&index, words[i], 4);
        put_word(&file, LINES, 4);
        put_word(&file, 2, 4);
        const char *lines = lines_of(y);
        size_t first = strcspn(lines, "\n");
        put_chunk(&file, lines, first, dictionary);
        put_chunk(&file, lines + first + 1, strlen(lines) - first - 1, dictionary);
    }
    put_word(&index, file.count, 8);
    put_bytes(&file, index.items, index.count);
    bytes_free(&index);
    keep(file.items);
    return file;
}

static json_t *result_of_text(const char *name, const char *text) {
    return RESULT_OF(write_scratch(name, text), "--gpu", "h100");
}

TEST(copies_barriers_and_mmas_are_read_from_a_capture) {
    json_t *result = result_of_text("kernel-1.traceg", grouped());
    json_t *kernel = kernel_at(result, 0);
    CHECK_EQUAL(count_in(kernel, "warp_instructions"), UINT64_C(14) * BLOCKS);
    CHECK_NEAR(metric_in(kernel, "launch__cluster_size"), 2, 0);
    CHECK_NEAR(metric_in(kernel, "lanesim__tma_copies.sum"), 2, 0);
    CHECK_NEAR(metric_in(kernel, "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"), 256,
               0);
    CHECK_NEAR(metric_in(kernel, "lanesim__tma_multicast_bytes.sum"), 256, 0);
    CHECK_NEAR(metric_in(kernel, "sm__ops_path_tensor.sum"), 2.0 * 16 * 64 * 16 * 2 * BLOCKS, 0);
    // A warp reads a quarter of B for both MMAs, and its 16 rows of A for the first.
    CHECK_NEAR(metric_in(kernel, "lanesim__tensor_operand_bytes.sum"), 3 * 512 * BLOCKS, 0);
    json_decref(result);
    CHECK_CONTAINS(LANESIM("trace", "dump", scratch("kernel-1.traceg")).out,
                   "operands 1024 3 0 192 192 8323072 64 2 1024");
}

static uint64_t cycles_of(json_t *result) {
    uint64_t cycles = count_in(kernel_at(result, 0), "cycles");
    json_decref(result);
    return cycles;
}

TEST(every_form_of_a_hopper_capture_takes_the_same_time) {
    uint64_t cycles = cycles_of(result_of_text("a.traceg", grouped()));
    CHECK_EQUAL(cycles_of(result_of_text("b.trace", raw())), cycles);
    CHECK_EQUAL(cycles_of(result_of_text("c.traceg",
                                         all_replaced(grouped(), "4 0x7f0000 6 32 992 32",
                                                      "3 6 0x7f0000 0x7f0020 0x7f0400 0x7f0420"))),
                cycles);
    const char *dictionaries[] = {"", lines_of(0)};
    for (size_t i = 0; i < COUNT_OF(dictionaries); i++) {
        Bytes file = tracez(dictionaries[i]);
        write_bytes_to(scratch("kernel-1.tracez"), file.items, file.count);
        CHECK_EQUAL(cycles_of(RESULT_OF(write_scratch("kernelslist.g", "kernel-1.tracez\n"),
                                        "--gpu", "h100")),
                    cycles);
    }
}

TEST(a_captured_wait_lasts_until_its_bytes_have_come) {
    const char *path = write_scratch("kernel-1.traceg", grouped());
    CHECK(cycles_of(RESULT_OF(path, "--gpu", "h100", "--set", "tma.latency=5000")) >
          cycles_of(RESULT_OF(path, "--gpu", "h100")) + 4900);
    Finished stuck = LANESIM(
        "run", write_scratch("kernel-2.traceg", all_replaced(grouped(), "000000c0", "000000d0")),
        "--gpu", "h100");
    CHECK_EQUAL(stuck.status, 1);
    CHECK_CONTAINS(stuck.err,
                   "shared address 0x400, which has 0 of 1 arrivals and 16 bytes pending");
}

TEST(a_captured_copy_to_another_block_signals_that_block) {
    const char *text = all_replaced(grouped(), "UTMALDG.2D.MULTICAST 0 32 0x400 1 0x3",
                                    "UBLKCP.S.S 0 32 0x1000400 0");
    text = all_replaced(text, "00000000 0 UTMALDG.2D.MULTICAST 0 0 0x0 0 0 0 4 0x0 0",
                        "00000001 0 UBLKCP.S.S 0 32 0x400 0 192 0 4 0x800 1");
    CHECK(cycles_of(result_of_text("both.traceg", text)) > 0);
    // If both name the second block's barrier, the first block hears nothing.
    Finished stuck =
        LANESIM("run", write_scratch("one.traceg",
                                     all_replaced(text, "32 0x400 0 192", "32 0x1000400 0 192")));
    CHECK_CONTAINS(stuck.err, "0 of 1 arrivals and 192 bytes pending");
}

TEST(a_copy_whose_one_address_was_lost_still_reads_memory) {
    json_t *result =
        result_of_text("kernel-1.traceg", all_replaced(grouped(), "0x7f0000 6 32 992 32", "0x0 6"));
    CHECK_NEAR(
        metric_in(kernel_at(result, 0), "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"),
        2 * 32, 0);
    json_decref(result);
}

TEST(what_a_hopper_capture_lacks_is_named) {
    static const char *const cases[][3] = {
        {"version = 6", "version = 5", "needs a capture by Accel-Sim 2.0's tracer"},
        {"6\n#traces format = x", "5\n#traces format = immediate2",
         "needs a capture with register values"},
        {"2D.MULTICAST", "4D.IM2COL", "needs im2col"},
        {"UCGABAR_ARV", "UTCBAR", "only 'lanesim exec' records"},
        {"32 992 32", "32 992 64", ":21: expected addresses that make a box"},
        {"Val 1 0 1 400 1 000000c0", "NoVal", ":20: expected 'Val'"},
        {"cluster cta = 0,1,0", "cluster cta = 0,2,0", "clusters of (1,3,1)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(
            LANESIM("run", write_scratch("kernel-1.traceg",
                                         all_replaced(grouped(), cases[i][0], cases[i][1]))),
            cases[i][2]);

    const char *old = write_scratch("old.traceg", replaced(grouped(), cases[0][0], cases[0][1]));
    CHECK_REFUSED(LANESIM("run", old), "UTMALDG.2D.MULTICAST");
    const char *saved = scratch("saved.lst");
    const char *lacking =
        write_scratch("lacking.traceg", all_replaced(grouped(), cases[1][0], cases[1][1]));
    CHECK_EQUAL(LANESIM("run", lacking, "--unknown-opcodes", "alu", "--save-trace", saved).status,
                0);
    CHECK_REFUSED(LANESIM("run", saved), "SYNCS.EXCH.64.UNTRACED: needs operands");
}

TEST(a_cut_or_damaged_tracez_is_refused) {
    Bytes file = tracez("");
    const char *path = scratch("kernel-1.tracez");
    for (size_t length = 0; length < file.count; length += 97) {
        write_bytes_to(path, file.items, length);
        CHECK_REFUSED(LANESIM("trace", "check", path), "kernel-1.tracez");
    }
    file.items[sizeof HEADER + 20] ^= 0xff;
    write_bytes_to(path, file.items, file.count);
    CHECK_REFUSED(LANESIM("trace", "check", path), "bad zstd data");
}
