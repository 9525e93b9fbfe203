"""Runs when Python starts, and hooks a test runner once something imports it."""

from __future__ import annotations

import os
import sys

HERE = os.path.dirname(__file__)
PACKAGE = "_handoff"
HOOKS = {"_pytest.config": "pytest_plugin", "unittest.runner": "unittest_hook"}

Module = type(sys)


def hook(module: Module) -> None:
    try:
        if PACKAGE not in sys.modules:
            sys.modules[PACKAGE] = Module(PACKAGE)
            sys.modules[PACKAGE].__path__ = [HERE]
        __import__(f"{PACKAGE}.{HOOKS[module.__name__]}", fromlist=["install"]).install(module)
    except Exception:
        pass  # the tests run unrecorded


class Finder:
    """Leaves the finding to the others, and calls hook after a runner's module has loaded."""

    def find_spec(self, name: str, path: list[str] | None = None, target: Module | None = None) -> object:
        if name not in HOOKS or "HANDOFF_TESTS" not in os.environ:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        class Loader(SourceFileLoader):
            def exec_module(self, module: Module) -> None:
                super().exec_module(module)
                hook(module)

        spec = PathFinder.find_spec(name, path)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = Loader(name, spec.origin)
        return spec


def load_hidden_sitecustomize() -> None:
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.path[:] = [entry for entry in sys.path if entry != HERE]
if "HANDOFF_TESTS" in os.environ:
    sys.meta_path.insert(0, Finder())
load_hidden_sitecustomize()
