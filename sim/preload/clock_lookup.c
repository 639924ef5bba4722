// Fits the clock library in among the other libraries of a process.
#include "sim/preload/clocks.h"

#include <dlfcn.h>
#include <string.h>

static void *look_up(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
#ifdef __x86_64__
    // Before glibc 2.36, RTLD_NEXT finds this function's oldest version, which has another ABI.
    if (strcmp(name, "pthread_cond_timedwait") == 0 &&
        next == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
        return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    return next;
}

// Other libraries' constructors may read a clock before ours has run.
void *find_hidden(HiddenFunction *function) {
    if (!function->address)
        function->address = look_up(function->name);
    return function->address;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's and the sanitizer's
__attribute__((visibility("hidden"))) extern HiddenFunction __start_hidden_functions[],
    __stop_hidden_functions[];

// A look-up takes the loader's lock. Later on, a signal handler could not safely do that, and nor
// could a thread that a constructor is waiting for.
__attribute__((constructor)) static void find_all_hidden(void) {
    for (HiddenFunction *each = __start_hidden_functions; each < __stop_hidden_functions; each++)
        find_hidden(each);
}

// AddressSanitizer refuses to start behind another library unless it is given this option.
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
// NOLINTEND(bugprone-reserved-identifier)
