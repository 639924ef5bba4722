"""Python imports this as it starts under `lanesim exec`, in place of any other sitecustomize."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

import lanesim  # noqa: F401


def _run_hidden_namesake() -> None:
    own = os.path.dirname(__file__)
    spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != own])
    if spec and spec.loader:
        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


_run_hidden_namesake()
