// Reading the tracer's text, seen through `lanesim trace dump`.
#include "tests/support/cli.h"
#include "tests/support/kernel.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

static const char *header(const char *version, const char *extra) {
    return formatted(
        "-kernel name = k\n-kernel id = 1\n-grid dim = (1,1,1)\n-block dim = (32,1,1)\n-shmem = 0\n"
        "-nregs = 16\n-binary version = 80\n-accelsim tracer version = %s\n%s\n#traces format = "
        "x\n",
        version, extra);
}

static const char *grouped(const char *head, const char *lines) {
    size_t count = 0;
    for (const char *c = lines; *c; c++)
        count += *c == '\n';
    return formatted("%s#BEGIN_TB\nthread block = 0,0,0\nwarp = 0\ninsts = %zu\n%s#END_TB\n", head,
                     count, lines);
}

static Finished dump(const char *text) {
    return LANESIM("trace", "dump", write_scratch("kernel-1.traceg", text));
}

static const char *dump_program(const char *program) {
    return dump(kernel_text(KERNEL(.warps = {program}))).out;
}

static void write_xz(const char *name, const char *text, size_t cut) {
    size_t capacity = strlen(text) + 1024;
    uint8_t *packed = keep(allocate(capacity, 1));
    size_t size = 0;
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_add_filter_xz(writer);
    archive_write_set_format_raw(writer);
    archive_write_open_memory(writer, packed, capacity, &size);
    archive_write_header(writer, entry);
    archive_write_data(writer, text, strlen(text));
    REQUIRE(archive_write_free(writer) == ARCHIVE_OK);
    archive_entry_free(entry);
    write_bytes_to(scratch(name), packed, size - cut);
}

TEST(every_version_and_form_reads_alike) {
    static const struct {
        const char *version, *extra, *before, *after;
        bool raw;
    } forms[] = {
        {"3", "", "", "", false},
        {"1.2", "", "0 0 0 0 ", " ", false},
        {"3", "", "0 0 0 0 ", "", true},
        {"4", "-enable lineinfo = 0", "", "", false},
        {"4", "-enable lineinfo = 1", "0 ", " 0", false},
        {"5", "-enable lineinfo = 1", "0 0 0 0 0 ", " 0 ", true},
        {"5", "-a key of some fork = 7", "", " 0 STORE_DATA I32 1 REG0:T0:0x0", false},
        {"5", "", "0 0 0 0 17 3 ", " 0", true},            // with core ids
        {"5", "", "0 0 0 0 0 0 0 0 0 0 0 ", " 0 0", true}, // from Accel-Sim 2.0
        {"6", "", "", " 0 0 NoVal ", false},
        {"6", "-enable lineinfo = 1", "0 0 0 0 0 0 0 0 0 0 0 0 ", " 0 0 NoVal", true},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *lines = all_replaced("<0000 ffffffff 1 R2 S2R 0 0>\n<0010 00000003 1 R4 LDG.E "
                                         "1 R2 4 1 0x7f00 8>\n<0020 ffffffff 0 EXIT 0 0>\n",
                                         "<", forms[i].before);
        lines = all_replaced(lines, ">", forms[i].after);
        const char *head = header(forms[i].version, forms[i].extra);
        CHECK_CONTAINS(
            dump(forms[i].raw ? formatted("%s%s", head, lines) : grouped(head, lines)).out,
            "block (0,0,0) warp 0\n"
            "  0000 ffffffff ffffffff  S2R R2\n"
            "  0010 ffffffff 00000003  LDG.E R4, R2  global 0x7f00 0x7f08\n"
            "  0020 ffffffff ffffffff  EXIT\n");
    }
}

TEST(line_numbers_uniform_registers_and_register_values_are_kept) {
    const char *out =
        dump(grouped(header("6", "-enable lineinfo = 1"),
                     "12 0000 ffffffff 1 UR4 UMOV 1 UR63 0 -1 0 NoVal\n"
                     "13 0010 ffffffff 0 BAR.SYNC 0 0 3 64 Val\n"
                     "13 0020 ffffffff 1 R4 BAR.ARV 1 R5 0 0 0 Val 1 00000007 1 00000060\n"
                     "14 0030 ffffffff 0 EXIT 0 0 0 0 NoVal\n"))
            .out;
    CHECK_CONTAINS(out, "UMOV UR4, URZ, -1  line 12\n");
    CHECK_CONTAINS(out, "line 13  operands 3 64\n");
    CHECK_CONTAINS(out, "line 13  operands 7 96\n");
}

TEST(all_address_modes_decode) {
    CHECK_CONTAINS(dump_program("/00000109 1 R2 LDG.E 1 R2 4 0 0x30 0x10 0x7fff00000020"),
                   "global 0x30 0x10 0x7fff00000020\n");
    CHECK_CONTAINS(dump_program("/00000070 1 R2 LDG.E 1 R2 4 1 0x100 -8"),
                   "global 0x100 0xf8 0xf0\n");
    CHECK_CONTAINS(dump_program("/00000051 1 R2 LDG.E 1 R2 4 1 0x100 4"),
                   "global 0x100 0x104 0x108\n");
}

// Bug table, row 3.
TEST(deltas_stop_before_the_immediate) {
    static const unsigned lane_counts[] = {1, 2, 5, 32};
    for (size_t i = 0; i < COUNT_OF(lane_counts); i++) {
        Text deltas = {0};
        Text expected = {0};
        uint64_t address = 0x7f0000010000;
        text_add(&expected, "LDG.E R2, R4, 77  global 0x%" PRIx64, address);
        for (int lane = 1; lane < (int)lane_counts[i]; lane++) {
            int delta = lane % 2 ? -36 * lane : 8 * lane;
            text_add(&deltas, " %d", delta);
            text_add(&expected, " 0x%" PRIx64, address += (uint64_t)delta);
        }
        const char *line = formatted("0000 %08" PRIx64 " 1 R2 LDG.E 1 R4 4 2 0x7f0000010000%s",
                                     low_bits(lane_counts[i]), text_string(&deltas));
        const char *exit = "0010 ffffffff 0 EXIT 0 0 0\n";
        CHECK_CONTAINS(dump(grouped(header("5", ""), formatted("%s 77\n%s", line, exit))).out,
                       formatted("%s\n", expected.items));
        CHECK_REFUSED(dump(grouped(header("5", ""), formatted("%s\n%s", line, exit))),
                      "kernel-1.traceg:15: the line ends early");
        text_free(&deltas);
        text_free(&expected);
    }
    CHECK_REFUSED(dump(grouped(header("3", ""), "0000 00000007 1 R2 LDG.E 1 R4 4 2 0x100 4\n")),
                  "expected a delta for each");
}

TEST(active_lanes_are_told_from_the_predicate) {
    const char *out = dump_program(
        "/0 0 EXIT 0 0; /ff000000 0 EXIT 0 0; /000000f0 0 NOP 0 0; /00ffff00 0 BRA 0 0; /00000001 "
        "0 NOP 0 0;"
        "/000000ff 0 EXIT 0 0; @100 /00ffff00 0 BRA 0 0; @200 /0 0 NOP 0 0; /00ffff00 0 EXIT 0 0");
    CHECK_CONTAINS(out, "  0000 ffffffff 00000000  EXIT\n  0010 ffffffff ff000000  EXIT\n  0020 "
                        "00ffffff 000000f0  NOP\n"
                        "  0030 00ffffff 00ffff00  BRA\n  0040 000000ff 00000001  NOP\n  0050 "
                        "000000ff 000000ff  EXIT\n"
                        "  0100 00ffff00 00ffff00  BRA\n  0200 00ffff00 00000000  NOP\n");
}

TEST(a_callee_at_its_callers_address_is_another_instruction) {
    CHECK_CONTAINS(
        dump_program(
            "1 R2 MOV 0 0; 0 CALL.ABS.NOINC 0 0; @0 1 R3 MOV 0 0; 1 R20 RET.ABS.NODEC 0 0"),
        "  0000 ffffffff ffffffff  MOV R3\n");
}

TEST(a_raw_asynchronous_copy_is_one_instruction) {
    const char *copy = "0 0 0 0 0000 00000001 1 R2 LDGSTS.E 1 R4 4 2";
    const char *exit = "0 0 0 0 0010 ffffffff 0 EXIT 0 0 0\n";
    const char *out =
        dump(formatted("%s%s 0x10 0\n%s 0x7f00 0\n%s", header("5", ""), copy, copy, exit)).out;
    CHECK_CONTAINS(out, "warp 0\n  0000 ffffffff 00000001  LDGSTS.E R2, R4  global 0x7f00\n  0010");
    CHECK_REFUSED(dump(formatted("%s%s 0x10 0\n%s", header("5", ""), copy, exit)),
                  "the second line of this warp's LDGSTS");
}

TEST(a_copy_that_the_post_processor_left_doubled_is_one_instruction) {
    const char *out =
        dump(grouped(
                 header("5", "-enable lineinfo = 1"),
                 "0 0000 00000001 1 R2 LDGSTS.E 1 R4 4 2 0x10 0\n0 0000 00000001 1 R2 LDGSTS.E 1 "
                 "R4 4 2 0x7f00 0\n"
                 "0 0010 00000001 1 R2 LDGSTS.E 1 R4 4 2 0x7f80 0\n0 0020 ffffffff 0 EXIT 0 0 0\n"))
            .out;
    CHECK_CONTAINS(out, "warp 0\n  0000 ffffffff 00000001  LDGSTS.E R2, R4  global 0x7f00\n  0010 "
                        "ffffffff 00000001  LDGSTS.E R2, R4  global 0x7f80\n  0020");
}

static Finished check_kernel(TestKernel kernel) {
    return LANESIM("trace", "check", write_scratch("k.traceg", kernel_text(kernel)));
}

TEST(missing_first_records_threads_and_barrier_ids_are_pointed_out) {
    CHECK_REFUSED(check_kernel(KERNEL(.warps = {"0 NOP 0 0", "@10 0 EXIT 0 0"})),
                  "do not all start at one PC");
    CHECK_REFUSED(check_kernel(KERNEL(.warps = {"/0000ffff 0 EXIT 0 0"})),
                  "some threads never appear in 1 warp");
    CHECK_CONTAINS(check_kernel(KERNEL(.warps = {"0 BAR.SYNC 0 0 32"})).err, "which named barrier");
    CHECK_STRING(
        check_kernel(KERNEL(.warps = {"0 ACQBULK 0 0; 0 BAR.SYNC 0 0 1; 0 PREEXIT 0 0"})).err, "");
}

#define SAMPLE "traces/saxpy/kernel-1.traceg"

TEST(line_ends_marks_and_blanks_change_nothing) {
    const char *text = read_whole(SAMPLE, NULL);
    const char *expected = dump(text).out;
    CHECK_CONTAINS(expected, "FFMA");
    CHECK_STRING(dump(all_replaced(text, "\n", "\r\n")).out, expected);
    CHECK_STRING(dump(all_replaced(text, "\n", " \t \n\n")).out, expected);
    CHECK_STRING(dump(formatted("\xef\xbb\xbf%s", text)).out, expected);
    CHECK_STRING(dump(formatted("%.*s", (int)strlen(text) - 1, text)).out, expected);
    const char *list =
        write_scratch("kernelslist.g", "\xef\xbb\xbf\r\nkernel-1.traceg  \r\nMemcpyHtoD,0x10,4 ");
    CHECK_STRING(LANESIM("trace", "dump", list).out,
                 formatted("%scopy-to-device stream 0 to 0x10 from 0x0 bytes 4\n", expected));
}

TEST(a_list_a_folder_and_a_file_are_found_packed_or_not) {
    const char *text = read_whole(SAMPLE, NULL);
    const char *expected = LANESIM("trace", "dump", SAMPLE).out;
    REQUIRE(mkdir(scratch("traces"), 0700) == 0);
    write_xz("traces/kernel-1-ctx_0x55.traceg.xz", text, 0);
    CHECK_STRING(LANESIM("trace", "dump", scratch("traces")).out, expected);
    const char *list = write_scratch("traces/kernelslist_ctx_0x55", "kernel-1-ctx_0x55.trace\n");
    CHECK_STRING(LANESIM("trace", "dump", list).out, expected);
    list = write_scratch("traces/kernelslist.g", "kernel-1-ctx_0x55.traceg\n");
    CHECK_STRING(LANESIM("trace", "dump", list).out, expected);
    CHECK_STRING(LANESIM("trace", "dump", scratch("")).out, expected);
    CHECK_STRING(LANESIM("trace", "dump", scratch("traces/kernel-1-ctx_0x55.traceg")).out,
                 expected);
}

TEST(no_kernel_in_a_folder_is_dropped_silently) {
    for (unsigned i = 9; i <= 11; i++)
        write_scratch(formatted("kernel-%u.traceg", i),
                      kernel_text(KERNEL(.warps = {""}, .name = formatted("k%u", i))));
    json_t *result = RESULT_OF(scratch(""));
    CHECK_EQUAL(kernel_count(result), 3);
    CHECK_STRING(string_in(kernel_at(result, 0), "name"), "k9");
    json_decref(result);

    write_scratch("kernelslist.g", "kernel-9.traceg\ncudaMalloc,0x10,4\n");
    write_scratch("kernelslist_ctx_0x1", "kernel-9.trace\nkernel-11.trace\n"); // the raw form
    write_scratch("kernelslist_ctx_0x2", "kernel-10.trace\n");
    Finished finished = LANESIM("run", scratch(""));
    CHECK_CONTAINS(finished.out, "Total: 2 kernels");
    CHECK_CONTAINS(finished.err, "left out: 1 kernel file");
    CHECK_CONTAINS(finished.err, "'cudaMalloc' lines, which were skipped");

    CHECK_REFUSED(
        LANESIM("run", write_scratch("kernelslist", "kernel-9.traceg\n\nkernel-7.traceg\n")),
        "kernelslist:3: the kernel file");
    CHECK_REFUSED(
        LANESIM("run", write_scratch("kernelslist", "MemcpyHtoD,0x10\nkernel-9.traceg\n")),
        "kernelslist:1: expected MemcpyHtoD");
    CHECK_REFUSED(LANESIM("run", write_scratch("kernelslist", "")),
                  "neither a trace nor a kernel list");
    CHECK_REFUSED(LANESIM("run", write_scratch("kernelslist", "kernel-1.tracez\n")),
                  "kernel-1.tracez is missing");
}

TEST(damage_is_refused_with_its_line) {
    static const char *const cases[][3] = {
        {"(2,1,1)", "(2,0,1)", ":3: '-grid dim' is '(2,0,1)'"},
        {"(2,1,1)", "(3,1,1)", "the file ends after 2 of the grid's 3 blocks"},
        {"(2,1,1)", "(1,1,1)", ":51: block (1,0,0) is outside the grid"},
        {"(2,1,1)", "(4000000000,4000000000,9)", ":3: '-grid dim'"},
        {"(32,2,1)", "(32,3,1)", ":49: block (0,0,0) lists 2 of its 3 warps"},
        {"(32,2,1)", "(40,1,1)", ":34: mask ffffffff has lanes that warp 1"},
        {"-nregs = 24\n", "", "no '-nregs = ...' line"},
        {"-nregs = 24", "-nregs = 24\n-nregs = 8", ":7: '-nregs' was already given on line 6"},
        {"version = 5", "version = 7", ":9: '-accelsim tracer version' is '7'"},
        {"block = 1,0,0", "block = 0,0,0", ":51: block (0,0,0) has already ended"},
        {"warp = 1", "warp = 0", ":32: warp 0 is listed twice"},
        {"warp = 1", "warp = 2", ":32: there is no warp 2"},
        {"insts = 15", "insts = 16", ":32: warp 0 has 15 instructions, but line 16 says 16"},
        {"insts = 15", "insts = 14", ":31: expected 'warp = N' or #END_TB"},
        {"0020 ffffffff", "0020 fffffff", ":19: expected an 8-digit mask, found 'fffffff'"},
        {"1 R2 S2R", "1 R256 S2R", ":19: expected a destination register, found 'R256'"},
        {"LEA 2 R3 R0", "LEA 3 R3 R0", ":23: expected a source register, found '0'"},
        {"R4 4 1 0x", "R4 4 3 0x", ":27: expected address mode 0, 1 or 2"},
        {"0x7f0000000000 4", "0x7f00zz000000 4", ":27: expected a base address"},
        {"ffffffff 0 EXIT", "0000ffff 0 EXIT",
         "block (0,0,0) warp 0 stops at PC 0x00e0 before all its lanes EXIT"},
        {"#END_TB\n", "", ":49: expected 'warp = N' or #END_TB"},
    };
    const char *text = read_whole(SAMPLE, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(dump(replaced(text, cases[i][0], cases[i][1])), cases[i][2]);
    write_xz("cut.traceg.xz", text, 30);
    CHECK_REFUSED(LANESIM("run", scratch("cut.traceg.xz")), "the packed data is truncated");
    CHECK_REFUSED(dump(all_replaced(text, "\n", "\r")), ":1: lines end in a bare carriage return");
}

static bool opens(const char *text, size_t length) {
    const char *path = scratch("kernel-1.trace");
    write_bytes_to(path, text, length);
    Error error = {0};
    Trace *trace = trace_open(path, &(TraceOptions){0}, &error);
    bool opened = trace != NULL;
    CHECK(opened || strstr(text_string(&error.message), path));
    trace_close(trace);
    error_free(&error);
    return opened;
}

// The sample's warps a line at a time in turn, as the tracer would have written them.
static const char *as_raw(const char *text) {
    const char *cursors[4];
    const char *next = text;
    for (size_t warp = 0; warp < COUNT_OF(cursors); warp++)
        cursors[warp] = next = strchr(strstr(next, "insts = "), '\n') + 1;
    Text raw = {0};
    text_add(&raw, "%.*s", (int)(strstr(text, "#BEGIN_TB") - text), text);
    for (unsigned step = 0; step < 15 * 4; step++) {
        unsigned warp = 3 - step % 4;
        int length = (int)strcspn(cursors[warp], "\n") + 1;
        text_add(&raw, "%u 0 0 %u %.*s", warp / 2, warp % 2, length, cursors[warp]);
        cursors[warp] += length;
    }
    return keep(raw.items);
}

TEST(raw_grouped_and_converted_forms_give_the_same_results) {
    const char *raw = write_scratch("kernel-1.trace", as_raw(read_whole(SAMPLE, NULL)));
    CHECK(same_results(RESULT_OF(raw, "--save-trace", scratch("saved.lst")), RESULT_OF(SAMPLE)));
    CHECK(same_results(RESULT_OF(scratch("saved.lst")), RESULT_OF(SAMPLE)));
}

TEST(a_trace_cut_anywhere_is_refused) {
    const char *text = read_whole(SAMPLE, NULL);
    const char *forms[] = {text, as_raw(text)};
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        size_t whole =
            strlen(forms[form]) - strlen(form ? " 0\n" : "\n"); // an immediate is optional
        CHECK(opens(forms[form], whole));
        for (size_t length = 0; length < whole; length += length + 100 < whole ? 7 : 1)
            CHECK(!opens(forms[form], length));
    }
}

TEST(random_damage_never_crashes_the_importer) {
    uint64_t seed = 5;
    const char *text = read_whole(SAMPLE, NULL);
    const char *forms[] = {text, as_raw(text)};
    unsigned refused = 0;
    for (unsigned round = 0; round < 400; round++) {
        char *damaged = keep(copy_string(forms[round % 2]));
        size_t length = strlen(damaged);
        for (int i = 0; i < 2; i++)
            damaged[random_below(&seed, (uint32_t)length)] =
                "0 9f-\nR#.x\xff"[random_below(&seed, 12)];
        refused += !opens(damaged, length);
    }
    CHECK(refused > 300);
}

TEST(an_incomplete_trace_runs_only_on_request_and_says_so) {
    const char *path =
        write_scratch("k.traceg", replaced(read_whole(SAMPLE, NULL), "(2,1,1)", "(3000,1,1)"));
    CHECK_REFUSED(LANESIM("run", path), "--allow-incomplete");
    json_t *result = RESULT_OF(path, "--allow-incomplete");
    CHECK_EQUAL(sum_over_kernels(result, "warp_instructions"), 60);
    CHECK_CONTAINS(keep(json_dumps(kernel_at(result, 0), 0)), "only 2 of the grid's 3,000 blocks");
    json_decref(result);
}

// Bug table, row 6, as far as it goes without mbarriers.
TEST(a_gap_in_a_warps_records_is_flagged_and_a_hang_names_it) {
    const char *producer = "0 NOP 0 0; @20 0 BAR.SYNC 0 0 2";
    const char *consumer = "0 NOP 0 0; 0 BAR.SYNC 0 0 1; 0 BAR.SYNC 0 0 2";
    const char *path =
        write_scratch("k.traceg", kernel_text(KERNEL(.warps = {producer, consumer})));
    const char *gap = "k.traceg:18: a gap in block (0,0,0) warp 0: the PC goes from 0x0000 to "
                      "0x0020 with no branch";
    CHECK_REFUSED(LANESIM("trace", "check", path), gap);
    Finished run = LANESIM("run", path);
    CHECK_EQUAL(run.status, 1);
    CHECK_CONTAINS(run.err, "warp 1, next PC 0x0020 (BAR.SYNC 0x2): waits at block barrier 1, "
                            "where 1 of 2 warps have arrived");
    CHECK_CONTAINS(run.err, gap);
    CHECK_CONTAINS(LANESIM("trace", "check", SAMPLE).out, "OK: the trace is whole");
}

// Bug table, row 1.
TEST(unknown_opcodes_are_all_listed_and_run_only_on_request) {
    write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {"1 R2 F2FP.PACK_AB 2 R3 R4 0"})));
    CHECK_EQUAL(LANESIM("run", scratch("")).status, 0);
    write_scratch("kernel-2.traceg",
                  kernel_text(KERNEL(.warps = {"0 NOP 0 0; 3* 1 R2 FROB.X 0 0; 0 ZAP 0 0"})));
    write_scratch(
        "kernel-3.traceg",
        kernel_text(KERNEL(.warps = {"0 ZAP 0 0; 0 UTMALDG.2D 0 16 0x400 0 64 0 3 1 0x7f00"})));
    Finished refused = LANESIM("run", scratch(""));
    CHECK_REFUSED(refused, "kernel-2.traceg:18: FROB.X: unknown opcode; executed 3 times");
    CHECK_CONTAINS(refused.err, "kernel-2.traceg:21: ZAP: unknown opcode; executed 2 times");
    CHECK_CONTAINS(refused.err,
                   "kernel-3.traceg:18: UTMALDG.2D: needs a capture by Accel-Sim 2.0's");
    CHECK_STRING(refused.out, "");

    json_t *result =
        RESULT_OF(scratch(""), "--unknown-opcodes", "alu", "--save-trace", scratch("saved.lst"));
    CHECK_CONTAINS(keep(json_dumps(kernel_at(result, 1), 0)), "FROB.X was timed as ALU work");
    json_decref(result);
    CHECK_REFUSED(LANESIM("run", scratch("saved.lst")), "FROB.X: unknown opcode; executed 3 times");
}
