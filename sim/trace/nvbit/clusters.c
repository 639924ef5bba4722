#include "sim/trace/nvbit/clusters.h"

#include "sim/trace/nvbit/scan.h"
#include "sim/trace/nvbit/tracez.h"

#include <string.h>
#include <sys/stat.h>

enum { FIRST_ARCH_WITH_CLUSTERS = 90, AXES = 3 };

// Coordinates of a block, of its cluster, and of the block within that.
typedef struct {
    uint32_t block[AXES], cluster[AXES], within[AXES];
} Whereabouts;

static bool take_triple(const char *text, const char *key, uint32_t *triple) {
    const char *equals = starts_with(text, key) ? strchr(text, '=') : NULL;
    Dim3 value;
    if (!equals || !nvbit_parse_dim3(equals + 1, &value))
        return false;
    memcpy(triple, (uint32_t[]){value.x, value.y, value.z}, AXES * sizeof *triple);
    return true;
}

// True once `at` is whole.
static bool take_line(const char *text, bool grouped, Whereabouts *at) {
    if (grouped) {
        take_triple(text, "thread block", at->block);
        take_triple(text, "cluster id", at->cluster);
        return take_triple(text, "cluster cta", at->within);
    }
    uint32_t warp = 0;
    uint32_t *fields[] = {at->block,      at->block + 1,   at->block + 2,   &warp,
                          at->cluster,    at->cluster + 1, at->cluster + 2, at->within,
                          at->within + 1, at->within + 2};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint64_t number = 0;
        if (!scan_at_most(&text, UINT32_MAX, &number))
            return false;
        *fields[i] = (uint32_t)number;
    }
    return true;
}

// A block of any cluster but the first along an axis settles that axis. Faults in the text are left
// for the importer to report.
static Dim3 measure(LineReader *reader, Line line, Dim3 grid, Error *error) {
    uint32_t size[AXES] = {1, 1, 1};
    bool known[AXES] = {grid.x == 1, grid.y == 1, grid.z == 1};
    bool grouped = *skip_blanks(line.text) == '#';
    bool placed = false;
    Whereabouts at = {0};
    do {
        if (!take_line(line.text, grouped, &at)) {
            if (!placed && (!grouped || starts_with(line.text, "warp")))
                break; // this capture says nothing of clusters
            continue;
        }
        placed = true;
        for (unsigned axis = 0; axis < AXES; axis++) {
            if (!known[axis])
                size[axis] = at.cluster[axis]
                                 ? (at.block[axis] - at.within[axis]) / at.cluster[axis]
                                 : (uint32_t)max_u64(size[axis], at.within[axis] + UINT64_C(1));
            known[axis] |= at.cluster[axis] != 0;
        }
    } while (!(known[0] && known[1] && known[2]) && line_reader_next(reader, &line, error));
    return (Dim3){size[0], size[1], size[2]};
}

bool nvbit_find_cluster(const char *path, NvbitHeader *header, Error *error) {
    Launch *launch = &header->launch;
    if (launch->arch < FIRST_ARCH_WITH_CLUSTERS || header->format.immediates < 2)
        return true;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(
            error, in_file(path),
            "a capture that may have clusters is read twice, so it cannot come through a pipe");
    LineReader *reader = nvbit_open_kernel_file(path, error);
    NvbitHeader again = {0};
    Line line;
    LaunchShape known = {.registers = launch->registers,
                         .shared_bytes = launch->shared_bytes,
                         .has_shared_bytes = true,
                         .arch = launch->arch};
    if (reader && nvbit_read_header(reader, &known, &again, &line, error))
        launch->cluster = measure(reader, line, launch->grid, error);
    launch_free(&again.launch);
    line_reader_close(reader);
    if (!failed(error) && !clusters_fit_grid(launch->cluster, launch->grid))
        error_set(error, in_file(path),
                  "its blocks make clusters of %s, which a grid of %s cannot have",
                  label_dim3(launch->cluster).text, label_dim3(launch->grid).text);
    return !failed(error);
}

static uint64_t localised(uint64_t address, uint64_t blocks, unsigned own_rank) {
    return in_block_of_rank((uint32_t)address,
                            (unsigned)(((uint32_t)address >> RANK_SHIFT) % blocks), own_rank);
}

void localise_shared_addresses(const Launch *launch, uint64_t block, const Instruction *instruction,
                               Record *record) {
    uint64_t blocks = volume(launch->cluster);
    unsigned rank = (unsigned)(block % blocks);
    Action action = instruction->action;
    if (record->operand_count && action >= ACTION_MBARRIER_INIT && action <= ACTION_BULK_COPY)
        record->operands[OPERAND_MBARRIER] =
            localised(record->operands[OPERAND_MBARRIER], blocks, rank);
    Addresses *addresses = &record->addresses;
    if (!addresses->lanes || addresses->space != SPACE_SHARED)
        return;
    FOR_EACH_BIT(lane, addresses->lanes)
        addresses->of_lane[lane] = localised(lane_address(addresses, (unsigned)lane), blocks, rank);
    addresses->strided = false;
}
