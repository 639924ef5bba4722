#include "sim/exec/jit/translation.h"

enum { SHORTEST_REGION = 96, LONGEST_REGION = 192 };

// Translating a region and looking for it in the cache takes about as long as interpreting this
// many.
enum { HEAT_TO_LOOK_UP = 1 << 13 };

// For each instruction, how many loops a cut in front of it would split. The caller frees them.
static uint32_t *count_loops(const Lowering *lowering) {
    uint32_t *loops = NEW_ARRAY(uint32_t, lowering->count + 1);
    for (uint32_t i = 0; i < lowering->count; i++) {
        uint32_t target = lowering->target_of(lowering->context, i);
        if (target <= i) {
            loops[target + 1]++;
            loops[i + 1]--;
        }
    }
    for (uint32_t i = 1; i < lowering->count; i++)
        loops[i] += loops[i - 1];
    return loops;
}

static void cut_into_regions(Translation *translation, const Lowering *lowering) {
    uint32_t *loops = count_loops(lowering);
    for (uint32_t first = 0, end = 0; first < lowering->count; first = end) {
        end = (uint32_t)min_u64(first + LONGEST_REGION, lowering->count);
        for (uint32_t cut = end; end < lowering->count && cut >= first + SHORTEST_REGION; cut--)
            end = loops[cut] <= loops[end] ? cut : end;
        ARRAY_PUSH(&translation->regions, (NativeRegion){.range = {first, end}});
    }
    free(loops);
}

static void obtain_code(Translation *translation, NativeRegion *region, JitCompiler *compiler,
                        const Lowering *lowering, Error *error) {
    uint32_t length = region->range.end - region->range.first;
    bool compiles = is_worth_compiling(compiler, region->heat, length);
    if (!compiles && region->was_looked_up)
        return;
    region->was_looked_up = true;
    Text source = {0};
    bool entries[LONGEST_REGION] = {0};
    translate(lowering, region->range, &source, entries);
    if (compiles)
        compile_native(compiler, &source, &region->image, error);
    else
        find_compiled(&source, &region->image);
    for (uint32_t i = 0; i < length; i++)
        translation->entries[region->range.first + i] = entries[i] ? region->image.run : NULL;
    text_free(&source);
}

void translation_prepare(Translation *translation, JitCompiler *compiler, const Lowering *lowering,
                         Error *error) {
    if (translation->entries)
        return;
    translation->entries = NEW_ARRAY(NativeCode, lowering->count + 1);
    if (compiler->mode != JIT_NEVER)
        cut_into_regions(translation, lowering);
    ARRAY_FOR_EACH(NativeRegion, region, &translation->regions) {
        if (compiler->mode == JIT_ALWAYS)
            obtain_code(translation, region, compiler, lowering, error);
    }
}

void translation_review(Translation *translation, JitCompiler *compiler, const Lowering *lowering,
                        Tally *tallies) {
    ARRAY_FOR_EACH(NativeRegion, region, &translation->regions) {
        if (region->image.run)
            continue;
        for (Tally *tally = tallies + region->range.first; tally < tallies + region->range.end;
             tally++) {
            region->heat += tally->executed - tally->reviewed;
            tally->reviewed = tally->executed;
        }
        // A host that cannot compile is only slower.
        Error ignored = {0};
        if (region->heat >= HEAT_TO_LOOK_UP)
            obtain_code(translation, region, compiler, lowering, &ignored);
        error_free(&ignored);
    }
}

void translation_free(Translation *translation) {
    ARRAY_FOR_EACH(NativeRegion, region, &translation->regions)
        native_image_free(&region->image);
    free(translation->regions.items);
    free(translation->entries);
}
