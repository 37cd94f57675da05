"""Runs at interpreter start-up, and waits for lm-eval or `evaluate` to be imported.

Neither library discovers plugins. This module imports nothing until one of them is. It is installed
beside `aigt_plugin.start` as `aigt_plugin_hook`, so Python still starts quietly when the checkout
of an editable install has gone.
"""

import os
import sys
lazy from typing import Any

_PATCH_OF = {
    "lm_eval.tasks.manager": "list_our_tasks",
    "lm_eval.evaluator": "start_our_runs",
    "evaluate.loading": "load_our_metrics",
}


def install() -> None:
    """The entry point that `aigt_plugin.start` names."""
    if os.environ.get("AIGT_NO_HOOKS"):
        return
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in _PATCH_OF:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        finders = (finder for finder in later if hasattr(finder, "find_spec"))
        specs = (finder.find_spec(name, path, target) for finder in finders)
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        try:
            from aigt_plugin.harness import patches

            getattr(patches, _PATCH_OF[module.__name__])(module)
        except Exception as error:  # The host library must work, whatever has become of ours.
            print(f"aigt-plugin could not extend {module.__name__}: {error!r}", file=sys.stderr)
