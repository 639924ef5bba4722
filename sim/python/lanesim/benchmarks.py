"""Benchmarks of one launch.

Triton and torch.compile time a kernel by repeating it for 100 ms, which would take hours here.
A simulated GPU gives the same time each time, so once is enough.
"""

from __future__ import annotations

import itertools
import os

from .environment import STAND_INS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType

    from torch import Tensor

    Work = Callable[[], object]

# A launch that is not timed takes none, and callers divide by the time.
_LEAST_MILLISECONDS = 1e-6

_count = itertools.count()


def time_once(work: Work, grad_to_none: Sequence[Tensor] | None, may_repeat: bool = True) -> float:
    """Returns the milliseconds that the work takes from a cold L2."""
    import ctypes

    import torch

    runtime = ctypes.CDLL(os.path.join(STAND_INS, "liblanesim-runtime.so"))
    start = torch.cuda.Event(enable_timing=True)
    end = torch.cuda.Event(enable_timing=True)
    for tensor in grad_to_none or []:
        tensor.grad = None
    number = next(_count)
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    try:
        torch.cuda.check_error(runtime.lanesim_begin_benchmark(stream))
        with torch.cuda.nvtx.range("lanesim benchmark"):
            start.record()
            work()
            end.record()
    finally:
        runtime.lanesim_end_benchmark()
    torch.cuda.synchronize()
    if may_repeat and next(_count) != number + 1:
        # The work ran an autotuner, whose benchmarks are in the time.
        return time_once(work, grad_to_none, may_repeat=False)
    return max(float(start.elapsed_time(end)), _LEAST_MILLISECONDS)


def _as_statistic(time: float, quantiles: Sequence[float] | None, mode: str) -> float | list[float]:
    if quantiles is not None:
        return time if len(quantiles) == 1 else [time] * len(quantiles)
    return [time] if mode == "all" else time


def do_bench(
    fn: Work,
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Sequence[Tensor] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    return _as_statistic(time_once(fn, grad_to_none), quantiles, return_mode)


def do_bench_cudagraph(
    fn: Work,
    rep: float = 20,
    grad_to_none: Sequence[Tensor] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    return do_bench(fn, 0, rep, grad_to_none, quantiles, return_mode)


def adapt_triton(testing: ModuleType) -> None:
    vars(testing).update(do_bench=do_bench, do_bench_cudagraph=do_bench_cudagraph)


def adapt_inductor(benchmarking: ModuleType) -> None:
    """Its other way of timing a kernel calls Triton's do_bench."""
    if hasattr(benchmarking, "InductorBenchmarker"):
        benchmarking.InductorBenchmarker.benchmark_gpu = (
            benchmarking.TritonBenchmarker.benchmark_gpu
        )
