#include "sim/cli/flow/weights.h"

#include "isa/sass/encoding.h"
#include "sim/base/demangle.h"
#include "sim/cli/commands.h"
#include "sim/simt/splits.h"
#include "sim/trace/nvbit/binary.h"

#include <inttypes.h>
#include <string.h>

// Takes `key`.
static uint32_t number_of(NameTable *table, char *key) {
    uint32_t number = name_table_add(table, key);
    free(key);
    return number;
}

static TracedKernel *kernel_of(TraceWeights *weights, const Launch *launch) {
    uint32_t number =
        number_of(&weights->keys, format_string("%u %" PRIx64 " %s", launch->arch,
                                                launch->code_address, launch->mangled));
    if (number == weights->kernels.count)
        ARRAY_PUSH(&weights->kernels,
                   (TracedKernel){.name = name_table_add(&weights->names, launch->mangled),
                                  .arch = launch->arch});
    return &weights->kernels.items[number];
}

// Each launch of a capture lists only the instructions that it ran.
static void add_instruction(TracedKernel *kernel, const Instruction *ran, BranchWeight weight) {
    uint32_t number =
        number_of(&kernel->keys, format_string("%" PRIx64 " %s", ran->pc, ran->opcode));
    if (number == kernel->code.count)
        ARRAY_PUSH(&kernel->code,
                   (TracedInstruction){.instruction = {.opcode = copy_string(ran->opcode),
                                                       .pc = ran->pc,
                                                       .writes = ran->writes}});
    weight_add(&kernel->code.items[number].weight, weight);
}

static void add_launch(TraceWeights *weights, Source *source, Error *error) {
    const Launch *launch = &source->launch;
    if (isa_of(launch->arch) == ISA_AMDGPU) {
        error_set(error, in_file(weights->path),
                  "it is a trace of AMDGPU code, whose waves never split");
        return;
    }
    BranchWeight *counts = NEW_ARRAY(BranchWeight, launch->code.count);
    TracedKernel *kernel = kernel_of(weights, launch);
    kernel->launches++;
    count_splits(source, counts);
    for (size_t i = 0; i < launch->code.count; i++) {
        if (counts[i].executed)
            add_instruction(kernel, &launch->code.items[i], counts[i]);
    }
    free(counts);
}

bool weights_read(TraceWeights *weights, const Trace *trace, Selection *selection, Error *error) {
    for (size_t i = 0; i < trace->file.commands.count && !failed(error); i++) {
        const Command *command = &trace->file.commands.items[i];
        Source *source =
            command->kind == COMMAND_LAUNCH ? trace_open_launch(trace, command, error) : NULL;
        if (source && selection_takes(selection, source->launch.mangled))
            add_launch(weights, source, error);
        source_close(source);
    }
    if (!weights->kernels.count)
        error_set(error, in_file(weights->path), "it has no launch%s",
                  selection->has_pattern ? " that --kernel allows" : "");
    return !failed(error);
}

void weights_free(TraceWeights *weights) {
    ARRAY_FOR_EACH(TracedKernel, kernel, &weights->kernels) {
        ARRAY_FOR_EACH(TracedInstruction, traced, &kernel->code)
            free(traced->instruction.opcode);
        free(kernel->code.items);
        name_table_free(&kernel->keys);
    }
    free(weights->kernels.items);
    name_table_free(&weights->names);
    name_table_free(&weights->keys);
}

bool weights_have_arch(const TraceWeights *weights, unsigned arch) {
    ARRAY_FOR_EACH(const TracedKernel, kernel, &weights->kernels) {
        if (kernel->arch == arch)
            return true;
    }
    return false;
}

static bool awaits(const TracedKernel *kernel, uint32_t name, unsigned arch) {
    return kernel->name == name && kernel->arch == arch && !kernel->is_claimed;
}

bool weights_await(const TraceWeights *weights, const char *mangled, unsigned arch) {
    uint32_t name = 0;
    if (!name_table_find(&weights->names, mangled, &name))
        return false;
    ARRAY_FOR_EACH(const TracedKernel, kernel, &weights->kernels) {
        if (awaits(kernel, name, arch))
            return true;
    }
    return false;
}

// A program's own trace has the listing's PCs. A capture's start again in each function.
static bool find_listed(const Listing *listing, const Instruction *traced, size_t *index) {
    *index = sass_index_at(listing->arch, traced->pc);
    if (*index < listing->count &&
        strcmp(listing->instructions[*index].opcode, traced->opcode) == 0)
        return true;
    return listing_find_traced(listing, traced, index);
}

// Adds nothing unless the listing has every instruction that ran.
static bool add_if_listed(const TracedKernel *kernel, const Listing *listing, BranchWeight *sums) {
    size_t *indices = NEW_ARRAY(size_t, kernel->code.count);
    bool is_listed = true;
    for (size_t i = 0; is_listed && i < kernel->code.count; i++)
        is_listed = find_listed(listing, &kernel->code.items[i].instruction, &indices[i]);
    for (size_t i = 0; is_listed && i < kernel->code.count; i++)
        weight_add(&sums[indices[i]], kernel->code.items[i].weight);
    free(indices);
    return is_listed;
}

BranchWeight *weights_claim(TraceWeights *weights, KernelFlow *flow, const Listing *listing) {
    BranchWeight *sums = NEW_ARRAY(BranchWeight, listing->count);
    uint32_t name = name_table_add(&weights->names, flow->mangled);
    ARRAY_FOR_EACH(TracedKernel, kernel, &weights->kernels) {
        if (!awaits(kernel, name, listing->arch))
            continue;
        kernel->is_claimed = add_if_listed(kernel, listing, sums);
        kernel->namesake = kernel->is_claimed ? NULL : flow->path;
        flow->totals.launches += kernel->is_claimed ? kernel->launches : 0;
    }
    if (flow->totals.launches)
        return sums;
    free(sums);
    return NULL;
}

// Newly allocated.
static char *name_of(const TraceWeights *weights, const TracedKernel *kernel) {
    char *name = demangle_short(weights->names.names.items[kernel->name]);
    char *text = format_string("%s for sm_%u", name, kernel->arch);
    make_printable(text, false);
    free(name);
    return text;
}

bool weights_check_claimed(const TraceWeights *weights, Error *error) {
    const TracedKernel *first = NULL;
    size_t missing = 0;
    ARRAY_FOR_EACH(const TracedKernel, kernel, &weights->kernels) {
        missing += !kernel->is_claimed;
        if (!kernel->is_claimed && (!first || (kernel->namesake && !first->namesake)))
            first = kernel;
    }
    if (!first)
        return true;
    char *name = name_of(weights, first);
    if (first->namesake) {
        error_set(error, in_file(first->namesake),
                  "its %s is not the code that %s ran; give the build that was traced", name,
                  weights->path);
    } else if (missing == weights->kernels.count) {
        error_set(error, in_file(weights->path),
                  "none of its kernels, such as %s, is in the code that was given", name);
    } else {
        char *note =
            format_string("%s: the code that was given lacks %zu of its kernels, starting with %s",
                          weights->path, missing, name);
        print_note(note);
        free(note);
    }
    free(name);
    return !failed(error);
}
