"""One training step of a small GPT in BF16, with an NVTX range round each part."""

import argparse

import torch
from torch import Tensor, nn
from torch.cuda import nvtx
from torch.nn import functional


class Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        x = x + self.mlp(x)
        return x


def make_gpt(vocabulary: int, width: int, layers: int) -> nn.Sequential:
    model = nn.Sequential()
    model.add_module("embedding", nn.Embedding(vocabulary, width))
    for number in range(layers):
        model.add_module(f"layer{number}", Layer(width, heads=width // 64))
    model.add_module("head", nn.Sequential(nn.LayerNorm(width), nn.Linear(width, vocabulary)))
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = {"layers": 2, "width": 128, "vocabulary": 512, "batch": 2, "context": 128}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()

    torch.manual_seed(0)
    model = make_gpt(size.vocabulary, size.width, size.layers).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    tokens = torch.randint(size.vocabulary, (size.batch, size.context + 1)).cuda()

    with nvtx.range("forward"), torch.autocast("cuda", torch.bfloat16):
        x = tokens[:, :-1]
        for name, part in model.named_children():
            with nvtx.range(name):
                x = part(x)
        loss = functional.cross_entropy(x.flatten(0, 1), tokens[:, 1:].flatten())
    with nvtx.range("backward"):
        torch.autograd.backward(loss)
    with nvtx.range("optimiser"):
        optimiser.step()
    print(f"loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
