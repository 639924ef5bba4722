// Launches kernels whose names are single letters, in NVTX ranges and between the profiler's calls.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <thread>

#define KERNEL(name)                                                                               \
    extern "C" __global__ void name() {                                                            \
    }
KERNEL(a);
KERNEL(b);
KERNEL(c);
KERNEL(d);
KERNEL(e);
KERNEL(f);
KERNEL(g);

int main() {
    a<<<1, 1>>>();
    nvtxRangePushA("step");
    for (const char *layer : {"layer[0]", "layer[1]"}) {
        bool is_second_level = nvtxRangePushA(layer) == 1;
        b<<<1, 1>>>();
        if (!is_second_level || nvtxRangePop() != 1)
            return 1;
    }
    cudaProfilerStart();
    std::thread([] {
        c<<<1, 1>>>();
        nvtxRangePushW(L"w\u00f6rker\n");
        d<<<1, 1>>>();
        nvtxRangePop();
    }).join();
    cudaProfilerStop();
    nvtxRangePop();

    nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
    nvtxEventAttributes_t attributes = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = nvtxDomainRegisterStringA(domain, "a/b");
    nvtxRangeId_t started = nvtxDomainRangeStartEx(domain, &attributes);
    e<<<1, 1>>>();
    nvtxDomainRangeEnd(domain, started);

    cudaGraph_t graph;
    cudaGraphExec_t launchable;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    f<<<1, 1, 0, cudaStreamPerThread>>>();
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&launchable, graph);
    nvtxRangePushA("step, seq = 12, op_id = 3");
    cudaGraphLaunch(launchable, 0);
    nvtxRangePop();
    g<<<1, 1>>>();
    return nvtxRangePop() >= 0 || cudaDeviceSynchronize();
}
