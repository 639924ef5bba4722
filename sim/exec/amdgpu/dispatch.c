// What the runtime and the command processor give a kernel: its arguments, the dispatch packet and
// its first registers. The layouts are those of LLVM's "User Guide for AMDGPU Backend", of HSA, and
// of ROCm's device libraries.
#include "sim/exec/amdgpu/running.h"

enum { ALIGNMENT = 128, ALLOCATOR_STATE_BYTES = 128 << 10 };

// It follows the arguments in memory.
typedef struct {
    struct {
        uint16_t header, axes, block[3], unused;
        uint32_t threads[3], stack_bytes, lds_bytes;
        uint64_t descriptor, arguments, more[2];
    } packet;
    struct {
        uint64_t other_grids;
        uint32_t grid_number, grids;
        uint64_t threads_before, threads, barrier;
        uint32_t blocks;
    } cooperation;
    uint8_t queue[256];
} Dispatch;

static unsigned axes_of(const LaunchRequest *request) {
    return request->command->grid.z * request->command->block.z > 1   ? 3
           : request->command->grid.y * request->command->block.y > 1 ? 2
                                                                      : 1;
}

static void describe_dispatch(const AmdExecutor *executor, Dispatch *dispatch) {
    const LaunchRequest *request = &executor->base.request;
    Dim3 block = request->command->block;
    Dim3 grid = request->command->grid;
    *dispatch = (Dispatch){
        .packet = {.axes = (uint16_t)axes_of(request),
                   .block = {(uint16_t)block.x, (uint16_t)block.y, (uint16_t)block.z},
                   .threads = {grid.x * block.x, grid.y * block.y, grid.z * block.z},
                   .stack_bytes = executor->machine.base.stack_bytes,
                   .lds_bytes = executor->base.base.launch.shared_bytes,
                   .descriptor = executor->machine.code_base + executor->kernel->descriptor,
                   .arguments = executor->base.launch_memory},
        .cooperation = {
            .grids = 1, .threads = volume(grid) * volume(block), .blocks = (uint32_t)volume(grid)}};
}

// The device library's malloc keeps its state there from launch to launch.
static uint64_t allocator_state(const Executor *executor) {
    uint64_t *address = executor->request.allocator_state;
    if (!*address)
        *address = device_allocate(executor->memory, ALLOCATOR_STATE_BYTES, MEMORY_INTERNAL);
    return *address;
}

static void write_hidden_arguments(const AmdExecutor *executor, const Dispatch *dispatch,
                                   uint8_t *arguments) {
    const LaunchRequest *request = &executor->base.request;
    const Parameter *places = executor->kernel->hidden;
    const uint64_t values[HIDDEN_COUNT] = {
        [HIDDEN_BLOCK_COUNT_X] = request->command->grid.x,
        [HIDDEN_BLOCK_COUNT_Y] = request->command->grid.y,
        [HIDDEN_BLOCK_COUNT_Z] = request->command->grid.z,
        [HIDDEN_GROUP_SIZE_X] = request->command->block.x,
        [HIDDEN_GROUP_SIZE_Y] = request->command->block.y,
        [HIDDEN_GROUP_SIZE_Z] = request->command->block.z,
        [HIDDEN_GRID_DIMS] = axes_of(request),
        [HIDDEN_HOSTCALL_BUFFER] = executor->hostcalls,
        [HIDDEN_MULTIGRID_SYNC_ARG] =
            request->command->cooperative ? (uintptr_t)&dispatch->cooperation : 0,
        [HIDDEN_HEAP_V1] = places[HIDDEN_HEAP_V1].size ? allocator_state(&executor->base) : 0,
        [HIDDEN_DYNAMIC_LDS_SIZE] = request->command->dynamic_shared_bytes,
        [HIDDEN_PRIVATE_BASE] = LOCAL_WINDOW >> 32,
        [HIDDEN_SHARED_BASE] = SHARED_WINDOW >> 32};
    for (HiddenArgument hidden = 0; hidden < HIDDEN_COUNT; hidden++)
        store_little_endian(arguments + places[hidden].offset, values[hidden], places[hidden].size);
}

// Each wave has a stack of its own, so no offset has to be added to these.
static void choose_first_scalars(AmdExecutor *executor, const Dispatch *dispatch,
                                 const uint8_t *arguments) {
    const uint64_t swizzled_stack = LOCAL_WINDOW | bit(63);
    const uint64_t adding_lanes = UINT32_MAX | bit(32 + 23);
    const struct {
        uint64_t values[2];
        unsigned words;
    } given[GIVEN_COUNT] = {[GIVEN_STACK_DESCRIPTOR] = {{swizzled_stack, adding_lanes}, 4},
                            [GIVEN_PACKET] = {{(uintptr_t)&dispatch->packet}, 2},
                            [GIVEN_QUEUE] = {{(uintptr_t)dispatch->queue}, 2},
                            [GIVEN_ARGUMENTS] = {{(uintptr_t)arguments}, 2},
                            [GIVEN_DISPATCH_ID] = {{executor->base.request.command->launch}, 2},
                            [GIVEN_FLAT_SCRATCH] = {{0}, 2},
                            [GIVEN_STACK_SIZE] = {{executor->machine.base.stack_bytes}, 1}};
    const AmdKernel *kernel = executor->kernel;
    uint32_t *next = executor->first_scalars;
    FOR_EACH_BIT(value, kernel->given) {
        memcpy(next, given[value].values, given[value].words * sizeof *next);
        next += given[value].words;
    }
    memcpy(next, arguments + kernel->first_preloaded * sizeof *next,
           kernel->preloaded * sizeof *next);
}

bool reads_dispatch_id(const Executor *executor) {
    return ((const AmdExecutor *)executor)->kernel->given & bit(GIVEN_DISPATCH_ID);
}

// The three coordinates share one register.
static void number_threads(AmdExecutor *executor) {
    const Launch *launch = &executor->base.base.launch;
    executor->thread_positions = NEW_ARRAY(WaveRow, warps_per_block(launch));
    for (unsigned thread = 0; thread < volume(launch->block); thread++) {
        Dim3 position = position_in(launch->block, thread);
        executor->thread_positions[thread / WAVE_LANES][thread % WAVE_LANES] =
            position.x | position.y << 10 | position.z << 20;
    }
}

bool set_up_dispatch(AmdExecutor *executor, Error *error) {
    const AmdKernel *kernel = executor->kernel;
    const LaunchRequest *request = &executor->base.request;
    if (kernel->hidden[HIDDEN_PRINTF_BUFFER].size)
        return FAIL(error, NOWHERE,
                    "buffered printf is not supported; compile with -mprintf-kind=hostcall");
    uint64_t dispatch_offset = round_up(
        max_u64(kernel->argument_bytes, 4UL * (kernel->first_preloaded + kernel->preloaded)),
        ALIGNMENT);
    uint64_t hostcall_offset = round_up(dispatch_offset + sizeof(Dispatch), ALIGNMENT);
    bool calls_host = kernel->hidden[HIDDEN_HOSTCALL_BUFFER].size;
    uint8_t *arguments = executor_launch_memory(
        &executor->base,
        hostcall_offset + (calls_host ? hostcall_buffer_bytes(&executor->base) : 0), error);
    if (!arguments)
        return false;
    if (calls_host)
        set_up_hostcalls(executor, executor->base.launch_memory + hostcall_offset);
    Dispatch *dispatch = host_pointer(executor->base.launch_memory + dispatch_offset);
    describe_dispatch(executor, dispatch);
    if (request->command->kernel->parameter_bytes)
        memcpy(arguments, request->command->data, request->command->kernel->parameter_bytes);
    write_hidden_arguments(executor, dispatch, arguments);
    choose_first_scalars(executor, dispatch, arguments);
    number_threads(executor);
    return true;
}
