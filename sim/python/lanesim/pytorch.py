"""PyTorch's settings on a simulated GPU."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def avoid_cudnn(cudnn: ModuleType) -> None:
    """Makes PyTorch act as a build without cuDNN does, whatever the script then sets."""
    bindings = sys.modules["torch"]._C
    if not getattr(bindings, "_has_cudnn", False):
        return
    bindings._has_cudnn = False

    def ignore(_: bool) -> None:
        pass

    for setter in ("_set_cudnn_enabled", "_set_sdp_use_cudnn"):
        if hasattr(bindings, setter):
            getattr(bindings, setter)(False)
            setattr(bindings, setter, ignore)
    vars(type(cudnn))["enabled"].setter = ignore
    cudnn.m._init = lambda: False
    sys.modules["torch.cuda"]._lazy_call(_say_so)


def _say_so() -> None:
    """Sends a notice as sim/channel/folder.h describes, so that it is printed once in a run."""
    folder = os.environ.get("LANESIM_CHANNEL")
    if folder:
        with open(os.path.join(folder, "loader"), "a") as log:
            log.write("NPyTorch is kept from cuDNN, and uses its own kernels for convolutions\n")


def forget_tuning(config: ModuleType) -> None:
    """A second run then tunes as the first did, and so has the same launches."""
    config.autotune_local_cache = False  # type: ignore[attr-defined]
