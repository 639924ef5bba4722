"""One MLP in FP32, TF32 and BF16x9, with the time of each and its error against FP64."""

import os
import subprocess
import sys

import torch
from torch import nn

TOKENS, WIDTH, HIDDEN = 512, 1024, 2048


@torch.inference_mode()
def measure(method: str) -> None:
    torch.manual_seed(0)
    mlp = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH))
    x = torch.randn(TOKENS, WIDTH)
    exact = mlp.double()(x.double())
    mlp, x = mlp.float().cuda(), x.cuda()

    torch.set_float32_matmul_precision("high" if method == "tf32" else "highest")
    start, end = (torch.Event("cuda", enable_timing=True) for _ in range(2))
    with torch.cuda.nvtx.range(method):
        start.record()
        y = mlp(x)
        end.record()
    error = (y.cpu() - exact).norm() / exact.norm()
    print(f"{method:6} {1000 * start.elapsed_time(end):6.1f} us, relative error {error:.1e}")


def main() -> None:
    # cuBLAS is asked to emulate by a variable that it reads once, so each method has a process.
    for method in ("fp32", "tf32", "bf16x9"):
        variables = os.environ | {"CUBLAS_EMULATE_SINGLE_PRECISION": str(int(method == "bf16x9"))}
        subprocess.run([sys.executable, __file__, method], env=variables, check=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1])
    else:
        main()
