// How much a trace's kernels slow down as an H100 loses SMs.
#include <lanesim.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static const char *const counts[] = {"132", "66", "33"};
    Lanesim *simulator = lanesim_new("h100");
    LanesimStatus status = LANESIM_OK;
    for (size_t i = 0; i < 3 && argc > 1 && !status; i++) {
        lanesim_set(simulator, "sm.count", counts[i]);
        status = lanesim_run(simulator, argv[1]);
        for (size_t kernel = 0; kernel < lanesim_kernel_count(simulator); kernel++)
            printf("%s SMs: %s takes %.0f ns, limited by %s\n", counts[i],
                   lanesim_kernel_name(simulator, kernel), lanesim_time_ns(simulator, kernel),
                   lanesim_limiter(simulator, kernel));
    }
    if (status)
        fprintf(stderr, "%s\n", lanesim_error(simulator));
    lanesim_free(simulator);
    return (int)status;
}
