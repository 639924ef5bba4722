// Launching the routines that work element by element, and those that make one number of a vector.
#include "sim/blas/launch.h"
#include "sim/driver/memory.h"

static Variant vector_variant(const char *file, const char *word, unsigned kind, BlasType type) {
    Variant variant = {.file = file};
    text_add(&variant.name, "%s_%s", word, type_word(type));
    define_arithmetic(&variant, "REAL", real_type_for(type));
    define_type(&variant, "X_TYPE", type);
    define_number(&variant, "KIND", kind);
    return variant;
}

Status blas_map(const BlasStream *stream, MapKind kind, ElementMap map) {
    static const char *const words[] = {"copy", "swap", "scal", "axpby", "rot"};
    if (map.rows <= 0 || map.columns <= 0 || map.batches <= 0)
        return STATUS_OK;
    Variant variant = vector_variant("map.cu", words[kind], kind, map.x.type);
    define_number(&variant, "IS_VECTOR", map.columns == 1 && map.batches == 1);
    uint64_t count = (uint64_t)map.rows * (uint64_t)map.columns * (uint64_t)map.batches;
    LaunchShape shape = {divide_up(count, VECTOR_THREADS * ELEMENTS_FOR_THREAD), VECTOR_THREADS, 0,
                         0};
    return launch_variant(stream, &variant, shape, (void *[]){&map});
}

static Status launch_fold(const BlasStream *stream, FoldKind kind, Fold fold, uint64_t blocks) {
    static const char *const words[] = {"dot", "asum", "nrm2", "iamax", "iamin"};
    Variant variant = vector_variant("fold.cu", words[kind], kind, fold.x.type);
    TRY(launch_variant(stream, &variant, (LaunchShape){blocks, VECTOR_THREADS, 0, 0},
                       (void *[]){&fold}));
    fold.partial_count = (int)blocks;
    return blocks > 1 ? launch_fold(stream, kind, fold, 1) : STATUS_OK;
}

Status blas_fold(const BlasStream *stream, FoldKind kind, Fold fold, bool result_is_on_host) {
    enum { BLOCKS_IN_SM = 8, LEAST_FOR_THREAD = 8 };
    Caller *caller = stream->caller;
    fold.count = fold.count < 0 ? 0 : fold.count;
    uint64_t blocks =
        min_u64(divide_up(max_u64((uint64_t)fold.count, 1), VECTOR_THREADS * LEAST_FOR_THREAD),
                BLOCKS_IN_SM * gpu_of(caller)->sm_count);
    uint64_t scratch = 0;
    uint64_t result = fold.result.address;
    TRY(scratch_take(stream, &scratch, (blocks + 1) * FOLD_PARTIAL_BYTES));
    fold.partials = scratch + FOLD_PARTIAL_BYTES;
    fold.result.address = result_is_on_host ? scratch : result;
    Status status = launch_fold(stream, kind, fold, blocks);
    size_t bytes =
        (fold.index_bytes ? (size_t)fold.index_bytes : BLAS_TYPE_BYTES(fold.result.type));
    if (!status && result_is_on_host)
        status = copy_now(
            caller, copy_operation(caller, linear_copy(result, scratch, bytes, COPY_INFERRED)),
            stream->stream);
    return scratch_release(stream, scratch, status);
}
