#include "tests/ptx/driver.h"

#include "sim/base/bits.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void require(int status, const char *what) {
    if (!status)
        return;
    printf("%s: error %d\n", what, status);
    exit(1);
}

void open_driver(Driver *driver) {
    static const char *const names[] = {"cuInit",
                                        "cuDevicePrimaryCtxRetain",
                                        "cuCtxSetCurrent",
                                        "cuModuleLoadData",
                                        "cuModuleUnload",
                                        "cuModuleGetFunction",
                                        "cuModuleGetGlobal_v2",
                                        "cuFuncSetAttribute",
                                        "cuMemAlloc_v2",
                                        "cuMemcpyHtoD_v2",
                                        "cuMemcpyDtoH_v2",
                                        "cuLaunchKernel",
                                        "cuTensorMapEncodeTiled",
                                        "cuTensorMapEncodeIm2col",
                                        "cuTensorMapEncodeIm2colWide"};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    require(!library, "libcuda.so.1");
    void *functions[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        functions[i] = dlsym(library, names[i]);
        require(!functions[i], names[i]);
    }
    _Static_assert(sizeof functions == sizeof *driver, "each call has a name");
    memcpy(driver, functions, sizeof functions);
    void *context = NULL;
    require(driver->init(0) || driver->retain_context(&context, 0) || driver->set_context(context),
            "opening the GPU");
}
