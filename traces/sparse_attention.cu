// Block-sparse attention beside dense. Four heads of queries share each head of keys, and a block
// of queries visits only the quarter of the keys' tiles that suit its mean best.
//
// gpu: b200
#include "attention.cuh"

#include <algorithm>

constexpr int HEADS = 8, GROUP = 4, LENGTH = 1024, TILES = LENGTH / KEYS,
              BLOCKS = HEADS * LENGTH / QUERIES;

static float column_sum(const std::vector<bf16> &matrix, int first_row, int rows, int column) {
    float sum = 0;
    for (int row = first_row; row < first_row + rows; row++)
        sum += float(matrix[row * HEAD + column]);
    return sum;
}

static std::vector<int> best_tiles(const Inputs &inputs, int count) {
    std::vector<int> chosen;
    for (int block = 0; block < BLOCKS; block++) {
        std::vector<std::pair<float, int>> ranked;
        for (int tile = 0; tile < TILES; tile++) {
            int first = block * QUERIES / LENGTH / GROUP * LENGTH + tile * KEYS;
            float score = 0;
            for (int d = 0; d < HEAD; d++)
                score += column_sum(inputs.q, block * QUERIES, QUERIES, d) *
                         column_sum(inputs.k, first, KEYS, d);
            ranked.push_back({-score, first});
        }
        std::sort(ranked.begin(), ranked.end());
        for (int i = 0; i < count; i++)
            chosen.push_back(ranked[i].second);
    }
    return chosen;
}

int main() {
    Inputs inputs(BLOCKS, HEADS / GROUP * LENGTH);
    bool correct = inputs.run("dense", attention<0>, best_tiles(inputs, TILES));
    correct &= inputs.run("block-sparse", attention<0>, best_tiles(inputs, TILES / 4));
    return !correct;
}
