"""traces/llama_decode.py in the shape of Llama-3-8B. Arguments: layers, and tokens to decode."""

import sys

import llama_decode as model
import torch

model.LAYERS, model.NEW_TOKENS = map(int, sys.argv[1:])
model.WIDTH, model.HIDDEN, model.VOCABULARY = 4096, 14336, 128256
model.HEADS, model.KV_HEADS, model.PROMPT = 32, 8, 2048

# The weights are made on the GPU, so that the host needs no room for them.
torch.set_default_device("cuda")
torch.set_default_dtype(torch.bfloat16)
model.main()
