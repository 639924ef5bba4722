// The driver API, beside the runtime's. It finds libcuda.so.1 as it runs, because a toolkit need
// not have a copy to link with.
#include "../programs/check.cuh"

#include <cuda.h>
#include <dlfcn.h>

// The argument is expanded first, to the name with its version.
#define DRIVER(name) FIND(name)
#define FIND(name) ((decltype(&name))dlsym(RTLD_DEFAULT, #name))

static const char ptx[] = R"(
.version 7.8
.target sm_80
.address_size 64
.visible .global .u32 offset = 100;
.visible .entry add(.param .u64 data, .param .u32 term) {
    .reg .u64 p;
    .reg .u32 a, b, c;
    ld.param.u64 p, [data];
    ld.param.u32 a, [term];
    ld.global.u32 b, [offset];
    ld.u32 c, [p];
    add.u32 a, a, b;
    add.u32 a, a, c;
    st.u32 [p], a;
    ret;
})";

int main() {
    if (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL))
        return 1;
    CUmodule module;
    CUfunction add, absent;
    CUdeviceptr offset;
    EXPECT(DRIVER(cuInit)(0) == CUDA_SUCCESS);
    EXPECT(DRIVER(cuModuleLoadData)(&module, ptx) == CUDA_SUCCESS);
    EXPECT(DRIVER(cuModuleGetFunction)(&add, module, "add") == CUDA_SUCCESS);
    EXPECT(DRIVER(cuModuleGetFunction)(&absent, module, "absent") == CUDA_ERROR_NOT_FOUND);
    EXPECT(DRIVER(cuModuleGetGlobal)(&offset, nullptr, module, "offset") == CUDA_SUCCESS);

    Buffer<int> sum(1);
    struct {
        int *data;
        int term;
    } packed = {sum, 3};
    size_t size = sizeof packed;
    void *arguments[] = {&packed.data, &packed.term};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    auto launch = DRIVER(cuLaunchKernel);
    EXPECT(launch(add, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) == CUDA_SUCCESS);
    EXPECT(DRIVER(cuMemsetD32)(offset, 1000, 1) == CUDA_SUCCESS);
    EXPECT(launch(add, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra) == CUDA_SUCCESS);
    EXPECT(launch(add, 0, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) == CUDA_ERROR_INVALID_VALUE);
    expect("both ways to pass arguments", sum, [](int) { return 1106; });

    EXPECT(DRIVER(cuModuleUnload)(module) == CUDA_SUCCESS);
    EXPECT(launch(add, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) == CUDA_ERROR_INVALID_HANDLE);
    return finish();
}
