"""Has llama.cpp generate from a small random model, on the GPU and on the CPU, and compares the
logits of each with exact arithmetic. Arguments: a scratch folder, and the types of the weights."""

import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np

LAYERS, WIDTH, HIDDEN, VOCABULARY, HEADS, KV_HEADS = 2, 256, 512, 256, 4, 2
HEAD_DIM, PROMPT, STEPS, EPSILON = WIDTH // HEADS, 40, 4, 1e-5
MATRICES = {
    "attn_q": (WIDTH, WIDTH),
    "attn_k": (KV_HEADS * HEAD_DIM, WIDTH),
    "attn_v": (KV_HEADS * HEAD_DIM, WIDTH),
    "attn_output": (WIDTH, WIDTH),
    "ffn_gate": (HIDDEN, WIDTH),
    "ffn_up": (HIDDEN, WIDTH),
    "ffn_down": (WIDTH, HIDDEN),
}


def write_model(path, kind):
    """Returns the weights as they are stored."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(256)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(EPSILON)
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("none")
    shapes = {"token_embd": (VOCABULARY, WIDTH), "output": (VOCABULARY, WIDTH)}
    norms = ["output_norm"]
    for layer in range(LAYERS):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in MATRICES.items()}
        norms += [f"blk.{layer}.attn_norm", f"blk.{layer}.ffn_norm"]
    random = np.random.default_rng(0)
    weights = {}
    for name, shape in shapes.items():
        stored = gguf.quantize(random.normal(0, shape[1] ** -0.5, shape).astype(np.float32), kind)
        writer.add_tensor(f"{name}.weight", stored, raw_dtype=kind)
        weights[name] = gguf.dequantize(stored, kind).astype(np.float64)
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return weights


def normalised(x):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + EPSILON)


def heads_of(x, turns=1):
    pairs = x.reshape(len(x), -1, HEAD_DIM).view(np.complex128) * turns
    return np.repeat(pairs.view(np.float64), HEADS // pairs.shape[1], 1).swapaxes(0, 1)


def exact_logits(weights, tokens):
    x = weights["token_embd"][tokens]
    rates = 10000 ** -np.arange(0, 1, 2 / HEAD_DIM)
    turns = np.exp(1j * np.outer(np.arange(len(x)), rates))[:, None]
    for layer in range(LAYERS):
        q, k, v, out, gate, up, down = (weights[f"blk.{layer}.{name}"].T for name in MATRICES)
        y = normalised(x)
        scores = heads_of(y @ q, turns) @ heads_of(y @ k, turns).swapaxes(1, 2) * HEAD_DIM**-0.5
        shares = np.tril(np.exp(scores))
        attended = shares / shares.sum(-1, keepdims=True) @ heads_of(y @ v)
        x = x + attended.swapaxes(0, 1).reshape(len(x), WIDTH) @ out
        y = normalised(x)
        x = x + (y @ gate / (1 + np.exp(-y @ gate)) * (y @ up)) @ down
    return normalised(x) @ weights["output"].T


def generate(program, model, weights, gpu_layers):
    """Returns the logits, and their error against exact ones for the same tokens."""
    words = [program, model, *map(str, (gpu_layers, PROMPT, STEPS))]
    logits = np.loadtxt(subprocess.check_output(words, text=True).splitlines())
    tokens = [7 * i % VOCABULARY for i in range(PROMPT)] + list(logits.argmax(1)[:-1])
    exact = exact_logits(weights, tokens)[-STEPS:]
    return logits, np.linalg.norm(logits - exact) / np.linalg.norm(exact)


def main():
    folder = Path(sys.argv[1])
    program, libraries = folder / "llama_logits", f"{sys.prefix}/lib"
    source = Path(__file__).with_name("llama_logits.cpp")
    flags = [f"-I{sys.prefix}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lllama"]
    flags.append("-Wl,--allow-shlib-undefined")
    subprocess.run(["g++", source, "-o", program, *flags], check=True)
    for name in sys.argv[2:]:
        model = folder / f"{name}.gguf"
        weights = write_model(model, gguf.GGMLQuantizationType[name])
        on_gpu, gpu_error = generate(program, model, weights, 99)
        on_cpu, cpu_error = generate(program, model, weights, 0)
        apart = np.linalg.norm(on_gpu - on_cpu) / np.linalg.norm(on_cpu)
        print(f"{name}: from exact, GPU {gpu_error:.1e}, CPU {cpu_error:.1e}; apart {apart:.1e}")
        assert cpu_error < 0.05 and gpu_error < 2 * cpu_error and 0 < apart < 2 * cpu_error


main()
