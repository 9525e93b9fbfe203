"""Hooks a test runner once something imports it, so that other programs pay nothing."""

from __future__ import annotations

import os
import sys

# The file that hooks each module, and the variable that asks for it.
HOOKS = {
    "_pytest.config": ("pytest_plugin", "HANDOFF_TESTS"),
    "unittest.runner": ("unittest_hook", "HANDOFF_TESTS"),
    "coverage.control": ("cover", "HANDOFF_COVERAGE"),
    "subprocess": ("cover", "HANDOFF_COVERAGE"),
}

Module = type(sys)


class Finder:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def load(self, name: str) -> Module:
        """Loads one of our files with no file name, as sitecustomize has loaded this one."""
        full_name = "_handoff_" + name
        if full_name not in sys.modules:
            module = Module(full_name)
            with open(os.path.join(self.folder, name + ".py"), "rb") as file:
                exec(compile(file.read(), "<handoff>", "exec"), vars(module))
            sys.modules[full_name] = module
        return sys.modules[full_name]

    def find_spec(self, name: str, path: list[str] | None = None, target: Module | None = None) -> object:
        if name not in HOOKS or HOOKS[name][1] not in os.environ:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        load = self.load

        class Loader(SourceFileLoader):
            def exec_module(self, module: Module) -> None:
                super().exec_module(module)
                try:
                    load("records")
                    load(HOOKS[name][0]).install(module)
                except Exception:
                    pass  # the tests run unrecorded

        spec = PathFinder.find_spec(name, path)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = Loader(name, spec.origin)
        return spec
