// What code does with mbarriers that no one instruction shows. A wait is told from a look by
// following the code on from a test that fails.
#include "isa/sass/decode.h"
#include "isa/sass/semantics/signals.h"

enum { MOST_STEPS = 256 };

typedef struct {
    const Operation *operations, *test;
    size_t count;
    unsigned steps_left;
} Search;

static bool is_test(const Operation *operation) {
    return operation->run == run_mbarrier && has_modifier(operation, MOD_PHASECHK);
}

static bool reads_predicate(const Term *term, unsigned predicate) {
    return term->kind == TERM_PREDICATE && term->reg == predicate;
}

// `failed` is the predicate that is known to be false. Every path must come to a test of what looks
// like the same barrier, because that predicate was false, and with nothing that others can see.
// NOLINTNEXTLINE(misc-no-recursion): the steps that are left bound it
static bool tries_again(Search *search, size_t at, unsigned failed, bool because_it_failed) {
    for (; at < search->count && search->steps_left; at++) {
        search->steps_left--;
        const Operation *operation = &search->operations[at];
        const Term *condition = &operation->conditions[0];
        bool guarded = failed != TRUE_PREDICATE && operation->guard == failed;
        bool conditional = failed != TRUE_PREDICATE && operation->run == run_branch &&
                           reads_predicate(condition, failed);
        because_it_failed |= guarded || conditional;
        if ((guarded && !operation->guard_inverted) || (conditional && !condition->inverted))
            continue;
        if (is_test(operation))
            return because_it_failed &&
                   (operation == search->test ||
                    operation->sources[0].value == search->test->sources[0].value);
        if (operation->has_effects)
            return false;
        if (operation->run == run_branch) {
            size_t target =
                operation->sources[operation->source_count - 1].value / SASS_INSTRUCTION_BYTES;
            bool certain = (guarded || operation->guard == TRUE_PREDICATE) &&
                           (conditional || condition->kind == TERM_NONE) &&
                           operation->source_count == 1;
            if (!tries_again(search, target, failed, because_it_failed))
                return false;
            if (certain)
                return true;
        }
        if (operation->predicate_results[0] == failed || operation->predicate_results[1] == failed)
            failed = TRUE_PREDICATE;
    }
    return false;
}

void find_mbarrier_waits(Operation *operations, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Search search = {operations, &operations[i], count, MOST_STEPS};
        operations[i].waits =
            is_test(&operations[i]) &&
            tries_again(&search, i + 1, operations[i].predicate_results[0], false);
    }
}

// Blackwell's lanes set up mbarriers with ordinary stores, and then drop the cached copies of all.
void find_mbarrier_stores(Operation *operations, Instruction *instructions, size_t count) {
    bool drop = false;
    for (size_t i = count; i-- > 0;) {
        Operation *operation = &operations[i];
        if (strcmp(instructions[i].opcode, "SYNCS.CCTL.IVALL") == 0) {
            drop = true;
        } else if (operation->run == run_branch) {
            drop = false;
        } else if (drop && strcmp(instructions[i].opcode, "STS.64") == 0) {
            operation->run = run_store_mbarriers;
            operation->meaning = "store_mbarriers";
            sass_mark(&instructions[i], MARK_MBARRIER);
        }
    }
}
