// The argument says how the host touches device memory; with none it only allocates.
#include "../programs/check.cuh"

#include <vector>

static void reuse_freed_space() {
    char *older = nullptr, *newer;
    for (int step = 0; step < 2000; step++, older = newer) {
        CUDA(cudaMalloc(&newer, 1 << 30));
        CUDA(cudaFree(older));
    }
    CUDA(cudaFree(older));

    std::vector<char *> pieces(1000);
    for (char *&piece : pieces)
        CUDA(cudaMalloc(&piece, 1000));
    CUDA(cudaMemset(pieces[500], 1, 1000));
    for (int i = 400; i < 600; i++)
        CUDA(cudaFree(pieces[i]));
    Buffer<char> joined(150000);
    EXPECT(joined.device == pieces[400]);
    char *next, value = 1;
    CUDA(cudaMalloc(&next, 1000));
    CUDA(cudaMemcpy(&value, next, 1, cudaMemcpyDeviceToHost));
    EXPECT(next > joined.device && next < pieces[600] && value == 0);
}

int main(int count, char **words) {
    Buffer<int> data(4, [](int i) { return i + 5; });
    volatile int *device = data;
    if (count == 1)
        reuse_freed_space();
    else if (!strcmp(words[1], "read"))
        EXPECT(device[2] == 7);
    else
        device[2] = 1;
    return finish();
}
