// Dense attention, with all exponentials on the special-function unit and then with a quarter as
// polynomials. Arguments: blocks of 128 queries, and tiles of 64 keys.
//
// gpu: b200
#include "attention.cuh"

int main(int argc, char **argv) {
    int blocks = argument(argc, argv, 1, 296), count = argument(argc, argv, 2, 64);
    Inputs inputs(blocks, count * KEYS);
    std::vector<int> tiles(blocks * count);
    for (size_t i = 0; i < tiles.size(); i++)
        tiles[i] = i % count * KEYS;
    bool correct = inputs.run("special-function unit", attention<0>, tiles);
    correct &= inputs.run("a quarter as polynomials", attention<2>, tiles);
    return !correct;
}
