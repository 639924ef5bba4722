"""The variables that say where this Python's CUDA tools are, and where PyTorch keeps its code."""

from __future__ import annotations

import os
import sys

STAND_INS = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

_TRITON_TOOLS = os.path.join("triton", "backends", "nvidia", "bin")


def _tool_folders() -> list[str]:
    """Conda puts them in the prefix. Wheels put them in Triton, and in nvidia/PACKAGE/."""
    folders = [
        os.path.join(prefix, "bin")
        for prefix in (sys.prefix, sys.base_prefix)
        if os.path.isdir(os.path.join(prefix, "conda-meta"))
    ]
    for packages in filter(None, sys.path):
        folders.append(os.path.join(packages, _TRITON_TOOLS))
        wheels = os.path.join(packages, "nvidia")
        is_readable = os.path.isdir(wheels) and os.access(wheels, os.R_OK)
        for wheel in sorted(os.listdir(wheels)) if is_readable else []:
            folders += [os.path.join(wheels, wheel, part) for part in ("bin", "lib")]
    return [folder for folder in folders if os.path.isdir(folder)]


def _first_program(folders: list[str], name: str) -> str | None:
    paths = (os.path.join(folder, name) for folder in folders)
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def name_tools() -> None:
    named = os.environ.get("LANESIM_TOOLS", "").split(os.pathsep)
    own = _tool_folders()
    os.environ["LANESIM_PYTHON_TOOLS"] = os.pathsep.join(dict.fromkeys(own))
    os.environ.setdefault("TRITON_LIBCUDA_PATH", STAND_INS)

    # Conda's Triton brings no ptxas, and finds the environment's only if that has been activated.
    ptxas = _first_program(own + named + os.get_exec_path(), "ptxas")
    if ptxas and not any(folder.endswith(_TRITON_TOOLS) for folder in own):
        os.environ.setdefault("TRITON_PTXAS_PATH", ptxas)
        os.environ.setdefault("TRITON_PTXAS_BLACKWELL_PATH", ptxas)


def separate_tuned_code() -> None:
    """What was fastest on one simulated GPU must not be remembered for another, or a real one."""
    key = os.environ.get("LANESIM_TIMING_KEY")
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.environ.get("TORCHINDUCTOR_CACHE_DIR", os.path.join(caches, "lanesim", "inductor"))
    if key and os.path.basename(folder) != key:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(folder, key)
