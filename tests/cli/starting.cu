// A program for the tests of how programs are started. Its arguments are steps, done in order.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void increment(int *count) {
    ++*count;
}

__global__ void spin(volatile int *count) {
    while (*count < 1 << 30)
        *count = *count + 1;
}

static int *new_count() {
    int *count = nullptr;
    cudaMalloc(&count, sizeof *count);
    cudaMemset(count, 0, sizeof *count);
    return count;
}

extern "C" int launch(int times) {
    int *count = new_count(), result = 0;
    for (int i = 0; i < times; i++)
        increment<<<1, 1>>>(count);
    cudaMemcpy(&result, count, sizeof result, cudaMemcpyDeviceToHost);
    return result;
}

// Whatever descriptor lanesim might have been holding becomes this file.
static void reuse_descriptors(const char *path) {
    closefrom(3);
    for (int i = 0; i < 20; i++)
        open(path, O_WRONLY | O_APPEND);
}

// The process is ended after a tenth of a second of CPU time, in a kernel that would take minutes.
static void end_during_a_kernel(int signal_number) {
    int *count = new_count();
    static int chosen = signal_number;
    signal(SIGVTALRM, [](int) { chosen ? (void)raise(chosen) : _exit(0); });
    itimerval delay = {{}, {0, 100000}};
    setitimer(ITIMER_VIRTUAL, &delay, nullptr);
    spin<<<1, 1>>>(count);
    cudaDeviceSynchronize();
}

int main(int, char **word) {
    while (*++word) {
        const char *step = *word;
        if (!strcmp(step, "launch")) {
            int times = atoi(*++word);
            if (launch(times) != times)
                return 9;
        } else if (!strcmp(step, "reuse")) {
            reuse_descriptors(*++word);
        } else if (!strcmp(step, "chdir")) {
            if (chdir("/") != 0)
                return 9;
        } else if (!strcmp(step, "fork")) {
            if (fork() == 0)
                exit(0);
            wait(nullptr);
        } else if (!strcmp(step, "end-in-kernel")) {
            end_during_a_kernel(atoi(*++word));
        } else if (!strcmp(step, "_exit")) {
            _exit(0);
        } else if (!strcmp(step, "abort")) {
            abort();
        }
    }
}
