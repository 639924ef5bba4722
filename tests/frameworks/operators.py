"""Holds PyTorch's operators on the GPU to the CPU, forward and backward, on its own OpInfo samples.

Arguments: the first, and the step by which to go through them.
"""

import sys
import types
import unittest
import warnings

import torch
from torch.utils._pytree import tree_leaves, tree_map

# PyTorch's list of operators imports this package only for a base class of its own tests.
sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))
from torch.testing._internal.common_methods_invocations import op_db  # noqa: E402

SAMPLES = 3

# Their values are random, undefined, or exist only on one kind of device.
INCOMPARABLE = [
    "bernoulli",
    "cauchy",
    "dropout",
    "empty",
    "exponential",
    "fractional_max",
    "geometric",
    "jiterator",
    "multinomial",
    "normal",
    "rand",
    "rrelu",
    "uniform",
    "resize_",
]
# Their samples have arguments that only the CPU takes; or, for the last, inputs near 10,000, where
# one rounding changes the gradient by a thousandth.
INCOMPARABLE += ["sparse.mm", "tensor_split", "linalg.lstsq", "logcumsumexp"]
CLOSED_LIBRARIES = ("cuFFT", "cusolver", "cusparse", "CUBLAS_STATUS_NOT_SUPPORTED")


def run(operator, sample, device):
    def place(value):
        if not isinstance(value, torch.Tensor):
            return device if value == "cpu" else value
        # A plain copy would pack an input whose strides are the point of the sample.
        if value.layout == torch.strided and value.numel():
            storage = value.new_empty(0).detach().set_(value.untyped_storage())
            moved = storage.to(device, copy=True)
            moved = moved.as_strided(value.shape, value.stride(), value.storage_offset())
        else:
            moved = value.detach().to(device)
        return moved.requires_grad_(value.requires_grad)

    first, arguments, keywords = tree_map(place, (sample.input, sample.args, sample.kwargs))
    outputs = tree_leaves(operator(first, *arguments, **keywords))
    inputs = tree_leaves((first, arguments, keywords))
    inputs = [each for each in inputs if getattr(each, "requires_grad", False)]
    ends = [each for each in outputs if getattr(each, "requires_grad", False)]
    if ends and inputs:
        generator = torch.Generator().manual_seed(1)
        slopes = [torch.randn(end.shape, dtype=end.dtype, generator=generator) for end in ends]
        slopes = [slope.to(end.device) for slope, end in zip(slopes, ends, strict=True)]
        outputs += torch.autograd.grad(ends, inputs, slopes, allow_unused=True)
    return outputs


def check(operator):
    dtype = torch.float32 if operator.supports_dtype(torch.float32, "cuda") else torch.int64
    has_gradient = operator.supports_autograd and all(
        dtype in operator.supported_backward_dtypes(device) for device in ("cpu", "cuda")
    )
    if not all(operator.supports_dtype(dtype, device) for device in ("cpu", "cuda")):
        return None
    samples = list(operator.sample_inputs("cpu", dtype, requires_grad=has_gradient))
    for sample in samples[:: -max(1, len(samples) // SAMPLES)][:SAMPLES]:
        torch.testing.assert_close(
            run(operator, sample, "cuda"),
            run(operator, sample, "cpu"),
            rtol=2e-4,
            atol=2e-4,
            equal_nan=True,
            check_device=False,
        )
    return "with gradients" if has_gradient else "forward only"


def main():
    warnings.simplefilter("ignore")
    counts = {"with gradients": 0, "forward only": 0, "refused": 0, "wrong": 0}
    operators = [each for each in op_db if not any(word in each.name for word in INCOMPARABLE)]
    for operator in operators[int(sys.argv[1]) :: int(sys.argv[2])]:
        try:
            outcome = check(operator)
        except (AssertionError, RuntimeError, TypeError) as error:
            outcome = "refused" if any(word in str(error) for word in CLOSED_LIBRARIES) else "wrong"
            print(outcome, operator.full_name, " ".join(str(error).split())[:200], flush=True)
        if outcome:
            counts[outcome] += 1
    print(counts)
    sys.exit(counts["wrong"] > 0 or counts["with gradients"] == 0)


main()
