// What a launch costs when its kernel does nothing, and whether launches leave anything behind.
#include "tests/bench/bench.h"

static Cost cost_of_launches(const Bench *bench, const char *program, const char *count,
                             const char *instead) {
    Cost cost = unmeasured;
    measure(&cost,
            WORDS(bench->lanesim, "exec", "--gpu", "h100", "--mode", "functional", "--", program,
                  count, instead),
            NULL, "launched");
    return cost;
}

// The rate depends on the host, so only the growth is judged.
bool launch_rate(const Bench *bench) {
    char *program = compile_cuda(bench, "-arch=sm_90", "tests/bench/launches.cu");
    if (!program)
        return true;
    puts("\nEmpty launches in functional mode");
    cost_of_launches(bench, program, "1", NULL); // so that neither pays for the disassembler
    Cost few = cost_of_launches(bench, program, "100000", NULL);
    Cost many = cost_of_launches(bench, program, "1000000", NULL);
    double allocating = cost_of_launches(bench, program, "200000", "allocate").seconds /
                        cost_of_launches(bench, program, "20000", "allocate").seconds;
    free(program);
    print_cost("A hundred thousand", few);
    print_cost("A million", many);
    printf("  %.0f launches a second\n", 1e6 / many.seconds);
    double longer = many.seconds / few.seconds;
    double larger = many.mebibytes / few.mebibytes;
    bool met = verdict("  Time for ten times as many", longer, "at most 13", longer <= 13);
    met = verdict("  Time for ten times the allocations", allocating, "at most 13",
                  allocating <= 13) &&
          met;
    return verdict("  Memory for ten times as many", larger, "at most 1.1", larger <= 1.1) && met;
}
