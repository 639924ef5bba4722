#include "sim/trace/lst/launch_codec.h"
#include "sim/trace/lst/writer.h"
#include "tests/check/checked.h"
#include "tests/support/cli.h"
#include "tests/support/kernel.h"

#include <inttypes.h>
#include <sys/stat.h>

static const Command commands[] = {
    {.kind = COMMAND_COPY_TO_DEVICE, .stream = 1, .to = {0x7f0000000000}, .extent = {4096, 1, 1}},
    {.kind = COMMAND_FILL, .stream = UINT64_MAX, .to = {0x7f0000001000}, .extent = {100, 1, 1}},
    {.kind = COMMAND_MARK, .stream = 1}, // waits for the fill
    {.kind = COMMAND_COPY_ON_DEVICE,
     .stream = 1,
     .to = {0x2000},
     .from = {0x1000},
     .extent = {64, 1, 1}},
    {.kind = COMMAND_COPY_TO_HOST, .stream = 1, .from = {0x2000}, .extent = {64, 1, 1}},
};
static const char *const opcodes[] = {"FFMA", "LDG.E.64", "STS", "LDL", "NANOSLEEP"};
static const uint64_t present_blocks[] = {2500, 0,
                                          1}; // out of order, and with an empty page between
enum { WARPS = 2 };

static Launch example_launch(void) {
    Launch launch = {.mangled = copy_string("_Z7examplev"),
                     .id = 7,
                     .stream = 1,
                     .arch = 90,
                     .lanes = 32,
                     .grid = {2501, 1, 1},
                     .block = {8, 4, WARPS},
                     .cluster = {1, 1, 1},
                     .registers = 40,
                     .shared_bytes = 512,
                     .code_address = 0x5000,
                     .has_control_bits = true};
    for (uint32_t i = 0; i < COUNT_OF(opcodes); i++) {
        Instruction instruction = {
            .opcode = copy_string(opcodes[i]),
            .text = format_string("%s R%u", opcodes[i], i),
            .pc = UINT64_C(16) * i,
            .size = 16,
            .line = 30 + i,
            .writes = {1, {{FILE_VECTOR, 2, 4}}},
            .reads = {1, {{FILE_UNIFORM, 1, 9}}},
            .reads_constant = i == 0,
            .constant_address = i == 0 ? 0x30210 : 0,
            .control = {(uint8_t)(11 + i), i % 2, 2, NO_CONTROL_BARRIER, 0x24, 0x9}};
        ARRAY_PUSH(&launch.code, instruction);
    }
    notes_add(&launch.notes, "a note");
    return launch;
}

// tests/data/version1.lst holds these records, so the function must not change.
static Record example_record(uint64_t block, unsigned warp, unsigned position) {
    uint64_t seed = (block * WARPS + warp) << 32 | position << 8;
    Record record = {.instruction = random_below(&seed, COUNT_OF(opcodes))};
    record.active = random_below(&seed, 3) ? UINT32_MAX : scramble(++seed);
    record.guard = random_below(&seed, 2)   ? record.active
                   : random_below(&seed, 2) ? record.active & scramble(++seed)
                                            : 0;
    if (record.instruction == 4) {
        record.operand_count = 1;
        record.operands[0] = random_below(&seed, 300);
    } else if (record.instruction && record.guard) {
        Addresses *addresses = &record.addresses;
        *addresses = (Addresses){record.guard, (Space)record.instruction, false, 0, 0, {0}};
        uint64_t base = record.instruction == 1 ? 0x7f0000000000 : 0x400;
        bool regular = random_below(&seed, 4);
        FOR_EACH_BIT(lane, record.guard)
            addresses->of_lane[lane] =
                base + (regular ? 512 - 8 * lane : 8 * (uint64_t)random_below(&seed, 64));
    }
    return record;
}

// One warp is long enough for several segments, and one is empty.
static unsigned example_length(uint64_t block, unsigned warp) {
    return block == 1 ? 700 * warp : 20;
}

static void write_example(const char *path) {
    FILE *file = fopen(path, "w");
    Error error = {0};
    LstWriter *writer = lst_writer_create(file, LST_FOR_SIZE, &error);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        lst_write_command(writer, &commands[i], &(Link){i, 1, AFTER_END},
                          commands[i].kind == COMMAND_MARK);
    Launch launch = example_launch();
    LaunchWriter *body = lst_append_launch(writer, &launch);
    WarpWriter warps[WARPS] = {0};
    for (size_t i = 0; i < COUNT_OF(present_blocks); i++) {
        for (unsigned warp = 0; warp < WARPS; warp++) {
            for (unsigned position = 0; position < example_length(present_blocks[i], warp);
                 position++) {
                Record record = example_record(present_blocks[i], warp, position);
                lst_write_record(body, &warps[warp], &record);
            }
        }
        lst_write_block(body, present_blocks[i], warps);
    }
    lst_end_launch(body);
    CHECK(lst_writer_finish(writer, &launch.notes));
    for (unsigned warp = 0; warp < WARPS; warp++)
        warp_writer_free(&warps[warp]);
    launch_free(&launch);
    lst_writer_free(writer);
    fclose(file);
}

typedef struct {
    uint64_t block, total;
    unsigned warp, position;
} Cursor;

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    Cursor *cursor = context;
    *cursor = (Cursor){block, cursor->total, warp, 0};
}

static bool check_record(void *context, const Record *record) {
    Cursor *cursor = context;
    Record expected = example_record(cursor->block, cursor->warp, cursor->position++);
    cursor->total++;
    CHECK_EQUAL(record->instruction, expected.instruction);
    CHECK_EQUAL(record->active, expected.active);
    CHECK_EQUAL(record->guard, expected.guard);
    CHECK_EQUAL(record_operand(record, 0), record_operand(&expected, 0));
    CHECK_EQUAL(record->addresses.lanes, expected.addresses.lanes);
    FOR_EACH_BIT(lane, expected.addresses.lanes) {
        CHECK_EQUAL(record->addresses.space, expected.addresses.space);
        CHECK_EQUAL(lane_address(&record->addresses, (unsigned)lane),
                    expected.addresses.of_lane[lane]);
    }
    return true;
}

static void check_launch(const Launch *launch) {
    Launch expected = example_launch();
    CHECK_STRING(launch->mangled, expected.mangled);
    CHECK(launch->id == 7 && launch->stream == 1 && launch->arch == 90 &&
          launch->code_address == 0x5000);
    CHECK(launch->registers == 40 && launch->shared_bytes == 512 && launch->block.y == 4);
    CHECK(launch->has_control_bits && !launch->untimed && launch->notes.count == 1);
    REQUIRE(launch->code.count == expected.code.count);
    for (size_t i = 0; i < expected.code.count; i++) {
        const Instruction *got = &launch->code.items[i];
        const Instruction *wanted = &expected.code.items[i];
        CHECK_STRING(got->text, wanted->text);
        CHECK(got->pc == wanted->pc && got->line == wanted->line && got->size == 16);
        CHECK(got->reads_constant == wanted->reads_constant &&
              got->constant_address == wanted->constant_address);
        CHECK(got->writes.items[0].count == 2 && got->reads.items[0].file == FILE_UNIFORM &&
              got->reads.items[0].first == 9);
        CHECK(memcmp(&got->control, &wanted->control, sizeof(Control)) == 0);
    }
    launch_free(&expected);
}

static void check_example(const char *path) {
    Error error = {0};
    Trace *trace = trace_open(path, &(TraceOptions){0}, &error);
    REQUIRE(trace && trace->file.commands.count == COUNT_OF(commands) + 1);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Command *got = &trace->file.commands.items[i];
        CHECK(got->kind == commands[i].kind && got->stream == commands[i].stream &&
              got->to.address == commands[i].to.address &&
              got->from.address == commands[i].from.address &&
              transfer_bytes(got) == transfer_bytes(&commands[i]));
    }
    REQUIRE(trace->file.links.count == 1);
    CHECK(trace->file.links.items->command == 2 && trace->file.links.items->earlier == 1);
    Source *source =
        trace_open_launch(trace, &trace->file.commands.items[COUNT_OF(commands)], &error);
    REQUIRE(source);
    check_launch(&source->launch);
    Cursor cursor = {0};
    CHECK(source_walk(source, (RecordVisitor){begin_warp, check_record, &cursor, NULL}));
    CHECK_EQUAL(cursor.total, 780);

    // The index finds a block without reading those before it.
    SourceBlock *block = source->ops->open_block(source, 2);
    REQUIRE(block);
    CHECK_EQUAL(block->index, 2500);
    source->ops->close_block(source, block);
    source_close(source);
    trace_close(trace);
}

TEST(everything_that_is_written_is_read_back) {
    write_example(scratch("example.lst"));
    check_example(scratch("example.lst"));
}

TEST(a_stored_version_1_file_opens_whole_and_replays) {
    check_example("tests/data/version1.lst");
    json_t *result = RESULT_OF("tests/data/version1.lst");
    CHECK_EQUAL(sum_over_kernels(result, "warp_instructions"), 780);
    json_decref(result);
}

// Two workgroups of 96 threads, whose odd threads each add to a word; and a capture of four waves.
TEST(stored_version_2_files_open_whole_and_replay) {
    const char *dump =
        LANESIM("trace", "dump", "tests/data/version2.lst", "--block", "1", "--warp", "1").out;
    CHECK_CONTAINS(dump, "gfx942 stream 0 grid (2,1,1) block (96,1,1) registers 2");
    CHECK_CONTAINS(dump, "1608 00000000ffffffff 00000000aaaaaaaa  s_and_saveexec_b64");
    CHECK_CONTAINS(dump, "global 0x200000000104 0x20000000010c");
    json_t *executed = RESULT_OF("tests/data/version2.lst");
    CHECK_EQUAL(sum_over_kernels(executed, "thread_instructions"), 2 * (2 * 96 + 10 * 48));
    json_decref(executed);

    json_t *captured = RESULT_OF("tests/data/version2-excerpt.lst", "--gpu", "mi300x");
    json_t *waves = json_object_get(kernel_at(captured, 0), "warps");
    CHECK_EQUAL(sum_over_kernels(captured, "warp_instructions"), 12);
    CHECK_STRING(string_in(json_array_get(waves, 3), "name"), "se0_sm1_sl0_wv1");
    CHECK(count_in(json_array_get(waves, 2), "begin") > count_in(json_array_get(waves, 0), "end"));
    json_decref(captured);
}

// Three streams, each with a copy and two launches, and then a graph of two branches and a join.
TEST(a_stored_version_3_file_opens_whole_and_replays) {
    const char *dump = LANESIM("trace", "dump", "tests/data/version3.lst").out;
    CHECK_CONTAINS(dump, "copy-to-device stream 2 to 0x200000000400 from 0x0 bytes 1024");
    CHECK_CONTAINS(dump, "host-wait stream 0 after 1 back");
    json_t *result = RESULT_OF("tests/data/version3.lst");
    CHECK_EQUAL(kernel_count(result), 9);
    CHECK_EQUAL(sum_over_kernels(result, "warp_instructions"), 9 * 208);
    json_decref(result);
}

static const char *lines_of(const json_t *findings) {
    Text text = {0};
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const json_t *accesses = json_object_get(finding, "accesses");
        text_add(&text, "%s x%" PRIu64, string_in(finding, "kind"), count_in(finding, "count"));
        for (size_t j = 0; j < json_array_size(accesses); j++)
            text_add(&text, " %s:%" PRIu64, string_in(json_array_get(accesses, j), "file"),
                     count_in(json_array_get(accesses, j), "line"));
        text_add(&text, "; ");
    }
    return text.items ? keep(text.items) : "";
}

// Each of three launches needs one part of the access logs. A cp.async that nobody waits for needs
// a pattern, stores of one value need silent lanes, and an overrun needs the shared variables' end.
TEST(a_stored_version_5_file_opens_whole_and_gives_the_same_findings) {
    Checked checked = CHECKED("run", "tests/data/version5.lst");
    REQUIRE(checked.result);
    CHECK_EQUAL(kernel_count(checked.result), 3);
    CHECK_STRING(lines_of(checked.findings),
                 "unfinished-copy x64 logs.cu:7 logs.cu:4; bounds x1 logs.cu:15; ");
    CHECK_STRING(lines_of(checked.deliberate), "race x127 logs.cu:10 logs.cu:10; ");
    json_decref(checked.result);
}

// Three launches read four managed pages. The host has touched all of them before the first, one
// before the second, and before the third one that it then prefetched.
TEST(a_stored_version_6_file_opens_whole_and_moves_the_same_pages) {
    static const double faults[] = {4, 1, 0};
    const char *dump = LANESIM("trace", "dump", "tests/data/version6.lst").out;
    CHECK_CONTAINS(dump, "pages allocate-managed at 0x20a000000000 bytes 262144");
    CHECK_CONTAINS(dump, "pages stream 0 prefetch-to-gpu at 0x20a000000000 bytes 262144");
    json_t *result = RESULT_OF("tests/data/version6.lst", "--gpu", "h100");
    REQUIRE(kernel_count(result) == COUNT_OF(faults));
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        CHECK_NEAR(metric_in(kernel_at(result, i), "lanesim__bytes_migrated_to_gpu.sum"),
                   faults[i] * 65536, 0);
    json_decref(result);
}

// One warp loads with the policy evict_last, and then prefetches in bulk with evict_first.
TEST(a_stored_version_7_file_opens_whole_with_its_cache_policies) {
    const char *dump = LANESIM("trace", "dump", "tests/data/version7.lst").out;
    CHECK_CONTAINS(dump, formatted("operands %u  global", 0x14f00000));
    CHECK_CONTAINS(dump, formatted("operands 0 0 %llu ", 0x12f00000ULL << 32 | BULK_PREFETCH));
    json_t *result = RESULT_OF("tests/data/version7.lst", "--gpu", "h100");
    CHECK_NEAR(metric_in(kernel_at(result, 0), "dram__bytes_read.sum"), 128 + 1024, 0);
    json_decref(result);
}

// Three lanes copy a word each to shared memory, but the last only fills its word with zeros.
static const Instruction async_copy = {
    .opcode = "LDGSTS.E", .action = ACTION_ASYNC_COPY, .access_bytes = 4, .address_lanes = 32};

static Record copy_from(uint64_t from, uint64_t to, AccessLog *log) {
    for (uint64_t lane = 0; lane < 2; lane++)
        access_log_add(log,
                       (Touch){from + 4 * lane, 4, (uint8_t)lane, SPACE_GLOBAL, TOUCH_READ, false});
    for (uint64_t lane = 0; lane < 3; lane++)
        access_log_add(
            log, (Touch){to - 4 * lane, 4, (uint8_t)lane, SPACE_SHARED, TOUCH_WRITE, lane == 1});
    return (Record){.active = 7, .guard = 7, .addresses = {7, SPACE_GLOBAL, true, from, 4, {0}}};
}

static LogSummary check_round_trip(PatternWriter *writer, uint64_t from, uint64_t to) {
    AccessLog log = {0};
    AccessLog restored = {0};
    Patterns patterns = {0};
    Record record = copy_from(from, to, &log);
    LogSummary summary = summarise_log(writer, &async_copy, &record, &log);
    REQUIRE(decode_patterns(&writer->blob, 32, &patterns));
    restore_log(&patterns, &async_copy, &record, summary, &restored);
    REQUIRE(restored.touches.count == log.touches.count);
    for (size_t i = 0; i < log.touches.count; i++) {
        const Touch *got = &restored.touches.items[i];
        const Touch *wanted = &log.touches.items[i];
        CHECK_EQUAL(got->address, wanted->address);
        CHECK(got->bytes == wanted->bytes && got->lane == wanted->lane &&
              got->space == wanted->space && got->kind == wanted->kind &&
              got->is_silent == wanted->is_silent);
    }
    patterns_free(&patterns);
    access_log_free(&log);
    access_log_free(&restored);
    return summary;
}

TEST(a_log_is_restored_from_a_pattern_that_blocks_share) {
    PatternWriter writer = {0};
    CHECK_EQUAL(check_round_trip(&writer, 0x7f0000000000, 0x440).pattern, 1);
    CHECK_EQUAL(check_round_trip(&writer, 0x7f0000000000, 0x480).pattern, 2);
    CHECK_EQUAL(check_round_trip(&writer, 0x7f0000001000, 0x440).pattern, 1);
    CHECK_EQUAL(writer.count, 2);
    pattern_writer_free(&writer);
}

// The pattern has one touch, and loses its last `cut` bytes.
static bool pattern_decodes(Touch touch, size_t cut) {
    Bytes blob = {0};
    Patterns patterns = {0};
    put_number(&blob, 0);
    put_byte(&blob, (uint8_t)(touch.space << 2 | touch.kind));
    put_byte(&blob, touch.lane);
    put_number(&blob, touch.bytes);
    put_difference(&blob, touch.address);
    put_byte(&blob, 0);
    blob.count -= cut;
    bool decodes = decode_patterns(&blob, 32, &patterns);
    patterns_free(&patterns);
    bytes_free(&blob);
    return decodes;
}

TEST(a_pattern_that_is_cut_or_out_of_range_is_refused) {
    const Touch good = {0x400, 4, 31, SPACE_SHARED, TOUCH_UPDATE, false};
    const Touch bad[] = {{.space = SPACE_GLOBAL},
                         {.space = SPACE_SHARED, .kind = TOUCH_UPDATE + 1},
                         {.space = SPACE_SHARED, .lane = 32},
                         {.space = SPACE_SHARED, .bytes = (1 << 18) + 1},
                         {.space = SPACE_SHARED, .address = UINT64_C(1) << 32}};
    CHECK(pattern_decodes(good, 0));
    for (size_t cut = 1; cut < 7; cut++)
        CHECK(!pattern_decodes(good, cut));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!pattern_decodes(bad[i], 0));
}

static bool reads_whole(const void *bytes, size_t size) {
    const char *path = scratch("damaged.lst");
    write_bytes_to(path, bytes, size);
    Error error = {0};
    Trace *trace = trace_open(path, &(TraceOptions){0}, &error);
    bool whole = trace && blob_verify_all(trace->file.blobs, &error);
    CHECK(whole || strstr(text_string(&error.message), path));
    trace_close(trace);
    error_free(&error);
    return whole;
}

TEST(any_changed_byte_and_any_cut_is_noticed) {
    REQUIRE(LANESIM("trace", "convert", "traces/saxpy", scratch("saxpy.lst")).status == 0);
    size_t size = 0;
    char *bytes = read_whole(scratch("saxpy.lst"), &size);
    CHECK(reads_whole(bytes, size));
    for (size_t i = 0; i < size; i++) {
        CHECK(!reads_whole(bytes, i));
        bytes[i] ^= 0x10;
        CHECK(!reads_whole(bytes, size));
        bytes[i] ^= 0x10;
    }
    bytes[LST_MAGIC_BYTES] = 99;
    write_bytes_to(scratch("newer.lst"), bytes, size);
    CHECK_REFUSED(LANESIM("run", scratch("newer.lst")), "format version 99 is unknown");
}

TEST(damage_met_during_a_run_fails_it_and_writes_nothing) {
    size_t size = 0;
    char *bytes = read_whole("traces/transpose.lst", &size);
    bytes[size / 2] ^= 1;
    write_bytes_to(scratch("damaged.lst"), bytes, size);
    CHECK_REFUSED(LANESIM("run", scratch("damaged.lst"), "--json", scratch("out.json")),
                  "its checksum is wrong");
    CHECK_REFUSED(LANESIM("trace", "convert", scratch("damaged.lst"), scratch("out.json")),
                  "its checksum is wrong");
    struct stat status;
    CHECK(stat(scratch("out.json"), &status) != 0);
}

static size_t converted_size(unsigned blocks, unsigned launches) {
    uint64_t seed = 6;
    Text program = {0};
    for (int i = 0; i < 1500; i++)
        text_add(&program, "/%x 1 R%u FADD 0 0;", scramble(++seed), i % 200);
    write_scratch("kernel-1.traceg",
                  kernel_text(KERNEL(.warps = {keep(program.items)}, .blocks = blocks)));
    Text list = {0};
    while (launches--)
        text_add(&list, "kernel-1.traceg\n");
    REQUIRE(LANESIM("trace", "convert", write_scratch("kernelslist.g", keep(list.items)),
                    scratch("out.lst"))
                .status == 0);
    size_t size = 0;
    read_whole(scratch("out.lst"), &size);
    return size;
}

TEST(equal_streams_and_code_are_stored_once) {
    size_t one = converted_size(1, 1);
    CHECK(one > 6000); // the random masks do not compress
    CHECK(converted_size(10, 10) < one + 200);
}
