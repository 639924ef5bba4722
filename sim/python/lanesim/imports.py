"""Running a function on a module as soon as that has been imported."""

from __future__ import annotations

import sys

# Every Python process runs this, and importing typing would slow its start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class _Watcher:
    """Leaves the finding of one module to the other finders, and extends the loader they give."""

    def __init__(self, name: str, adapt: Callable[[ModuleType], None]) -> None:
        self.name = name
        self.adapt = adapt
        self.is_asking = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # Another finder may ask all the others in its turn.
        if name != self.name or self.is_asking:
            return None
        self.is_asking = True
        try:
            others = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            specs = (other.find_spec(name, path, target) for other in others)
            spec = next(filter(None, specs), None)
        finally:
            self.is_asking = False
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        # A module may put another object in its own place, and a loader may serve several.
        def execute_and_adapt(module: ModuleType) -> None:
            is_watched = module.__name__ == name
            execute(module)
            if is_watched:
                self.adapt(sys.modules[name])

        spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


def after_import(name: str, adapt: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        adapt(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, adapt))
