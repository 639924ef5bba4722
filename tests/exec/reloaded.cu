// Kernels of modules that are loaded one after another often get the same address in lanesim.
#include "check.cuh"

#include <cuda.h>
#include <string>

static void store(int *out, int value, int launches) {
    std::string text = ".version 8.0\n.target sm_90\n.address_size 64\n"
                       ".visible .entry store(.param .u64 p) { .reg .u64 a; ld.param.u64 a, [p];"
                       "st.global.u32 [a], " +
                       std::to_string(value) + "; ret; }\n";
    for (int i = 0; i < 12; i++)
        text += ".visible .entry other" + std::to_string(i) + "() { ret; }\n";
    CUmodule module;
    CUfunction function;
    void *arguments[] = {&out};
    int errors = cuModuleLoadData(&module, text.c_str());
    errors |= cuModuleGetFunction(&function, module, "store");
    while (launches--)
        errors |= cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, 0, arguments, 0);
    errors |= cuCtxSynchronize();
    errors |= cuModuleUnload(module);
    EXPECT(!errors);
}

int main() {
    Buffer<int> out(1);
    for (int round = 0; round < 50; round++) {
        store(out, 1, 10);
        store(out, 2, 1);
        EXPECT(out.fetch()[0] == 2);
    }
    return finish();
}
