// A host that reads or writes the GPU's own memory crashes, as it would beside a discrete GPU.
#include "sim/driver/client.h"

#include <inttypes.h>
#include <signal.h>

// A signal handler is given no context.
static struct {
    Device *device;
    struct sigaction earlier;
} handler;

static void explain(const Device *device, uint64_t address) {
    bool is_hip = isa_of(device->config.gpu_arch) == ISA_AMDGPU;
    const char *api = is_hip ? "hip" : "cuda";
    channel_send_notice(
        device->channel,
        "the host accessed device memory at 0x%" PRIx64 ", which only kernels can "
        "reach. Copy it with %sMemcpy, or allocate it with %sMallocManaged in place of %sMalloc",
        address, api, api, api);
}

static uint64_t pc_of(const ucontext_t *context) {
#ifdef __x86_64__
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#else
    return context->uc_mcontext.pc;
#endif
}

// The fault is then the program's, as if this handler were not there.
static void on_fault(int number, siginfo_t *fault, void *context) {
    uint64_t address = (uintptr_t)fault->si_addr;
    if (fault->si_code == SEGV_ACCERR &&
        host_watch_take_fault(handler.device, address, pc_of(context)))
        return;
    if (fault->si_code > 0 && device_offset(handler.device->memory, address))
        explain(handler.device, address);
    if (handler.earlier.sa_handler == SIG_DFL || handler.earlier.sa_handler == SIG_IGN) {
        sigaction(number, &handler.earlier, NULL);
        raise(number);
    } else if (handler.earlier.sa_flags & SA_SIGINFO) {
        handler.earlier.sa_sigaction(number, fault, context);
    } else {
        handler.earlier.sa_handler(number);
    }
}

bool handles_host_faults(void) {
    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    if (action.sa_sigaction != on_fault)
        channel_send_notice(handler.device->channel,
                            "the program handles SIGSEGV itself, so --check cannot see the host "
                            "touch memory that work in flight uses");
    return action.sa_sigaction == on_fault;
}

void explain_host_faults(Device *device) {
    handler.device = device;
    sigaction(SIGSEGV, NULL, &handler.earlier);
    struct sigaction action = handler.earlier;
    action.sa_sigaction = on_fault;
    action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, NULL);
}
