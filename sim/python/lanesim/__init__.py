"""Adapts PyTorch and Triton to a simulated GPU. `lanesim exec` imports it, so no script has to.

It imports neither of them, and waits until the script does.
"""

from . import benchmarks, environment, pytorch
from .imports import after_import

environment.name_tools()
environment.separate_tuned_code()
after_import("torch.backends.cudnn", pytorch.avoid_cudnn)
after_import("torch._inductor.config", pytorch.forget_tuning)
after_import("torch._inductor.runtime.benchmarking", benchmarks.adapt_inductor)
after_import("triton.testing", benchmarks.adapt_triton)
