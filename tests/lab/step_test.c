// lanesim lab step
#include "tests/support/browser.h"
#include "tests/support/kernel.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

// The second addition issues four cycles after the first.
static const char *two_additions(void) {
    return write_scratch(
        "two.traceg",
        kernel_text(KERNEL(.warps = {"1 R1 FADD 2 R2 R3 0; /0000ffff 1 R1 FADD 2 R1 R3 0"})));
}

#define NO_MISSES                                                                                  \
    "--set=icache.l1_latency=0", "--set=icache.miss_latency=0", "--set=icache.cold_latency=0",     \
        "--set=constant.l2_latency=0", "--set=constant.miss_latency=0"

TEST(each_cycle_shows_a_warps_instruction_mask_and_reason) {
    Finished finished = LANESIM("lab", "step", two_additions(), NO_MISSES);
    CHECK_CONTAINS(finished.out, "Cycle 0\n> warp 0  0000 FADD R1, R2, R3");
    CHECK_CONTAINS(finished.out, "Cycle 1\n  warp 0  0010 FADD R1, R1, R3");
    CHECK_CONTAINS(finished.out, " waiting for an arithmetic result\n\nCycle 4\n> warp 0  0010");
    CHECK_CONTAINS(finished.out, " ################---------------- issuing");
    CHECK_CONTAINS(finished.out, "The last warp has ended");
    const char *shipped = LANESIM("lab", "step").out;
    CHECK_CONTAINS(shipped, "...#...#...#...#...#...#...#...# issuing");
    CHECK_CONTAINS(shipped, "waiting for global or local memory");
    CHECK_CONTAINS(shipped, "barrier");
}

TEST(at_a_terminal_the_user_chooses_each_step) {
    const char *const words[] = {lanesim_path(), "lab", "step", two_additions(), NO_MISSES, NULL};
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    REQUIRE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    int user = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(user, STDIN_FILENO);
        dup2(user, STDOUT_FILENO);
        execv(words[0], (char *const *)words);
        _exit(127);
    }
    close(user);
    static const char keys[] = "\nwhat\n1\nc\nq\n";
    REQUIRE(write(terminal, keys, strlen(keys)) == (ssize_t)strlen(keys));
    Text screen = {0};
    char part[512];
    for (ssize_t size = 0; (size = read(terminal, part, sizeof part)) > 0;)
        text_add(&screen, "%.*s", (int)size, part);
    int status = -1;
    waitpid(child, &status, 0);
    close(terminal);
    CHECK_EQUAL(status, 0);
    CHECK_EQUAL(occurrences(keep(screen.items), "Cycle "), 4);
    CHECK_CONTAINS(screen.items, "Cycle 2\r");
    CHECK_CONTAINS(screen.items, "Cycle 4\r");
}
