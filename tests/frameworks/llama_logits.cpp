// Prints llama.cpp's logits after a prompt, and after each of the tokens that it then generates.
// Arguments: the model, how many layers go to the GPU, and the lengths of the prompt and the rest.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <llama.h>
#include <vector>

int main(int, char **argv) {
    llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);
    llama_backend_init();
    llama_model_params loading = llama_model_default_params();
    ggml_backend_dev_t no_devices[] = {nullptr};
    loading.n_gpu_layers = atoi(argv[2]);
    loading.devices = loading.n_gpu_layers ? nullptr : no_devices;
    llama_model *model = llama_model_load_from_file(argv[1], loading);
    llama_context_params running = llama_context_default_params();
    running.n_threads = running.n_threads_batch = 1;
    llama_context *context = model ? llama_init_from_model(model, running) : nullptr;
    if (!context)
        return 1;
    int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
    std::vector<llama_token> tokens(atoi(argv[3]));
    for (size_t i = 0; i < tokens.size(); i++)
        tokens[i] = 7 * i % vocabulary;
    for (int step = 0; step < atoi(argv[4]); step++) {
        if (llama_decode(context, llama_batch_get_one(tokens.data(), tokens.size())))
            return 1;
        const float *logits = llama_get_logits_ith(context, -1);
        for (int i = 0; i < vocabulary; i++)
            printf("%.9g%c", logits[i], i + 1 < vocabulary ? ' ' : '\n');
        tokens = {llama_token(std::max_element(logits, logits + vocabulary) - logits)};
    }
    llama_free(context);
    llama_model_free(model);
}
