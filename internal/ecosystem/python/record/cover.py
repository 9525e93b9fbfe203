"""Records which of the requested statements run, and in which test.

It uses the interpreter's own line events, as coverage.py does, so that a project needs no package for it.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from types import CodeType, FrameType, ModuleType

TYPE_CHECKING = False  # importing typing would take longer than all the rest
if TYPE_CHECKING:
    from typing import Any, Callable

FOLDER = os.environ["HANDOFF_COVERAGE"]
# A program that a test starts learns of that test from this variable.
CURRENT_TEST = "HANDOFF_CURRENT_TEST"
# The first id that sys.monitoring does not set aside for a kind of tool.
TOOL_ID = 3

# Tests replace these with mocks.
open_file, write, close, getpid, encode = os.open, os.write, os.close, os.getpid, json.JSONEncoder().encode
realpath, read_file = os.path.realpath, open


def read(path: str) -> bytes | None:
    try:
        with read_file(path, "rb") as file:
            return file.read()
    except OSError:
        return None


class Coverage:
    def __init__(self) -> None:
        request = json.loads(read(os.path.join(FOLDER, "request.json")))
        self.root = realpath(request["root"]) + os.sep
        # The points on each line, by the file's absolute path.
        self.points: dict[str, dict[int, list[int]]] = {}
        for index, point in enumerate(request["points"]):
            lines = self.points.setdefault(self.root + point["path"], {})
            for line in range(point["line"], point["endLine"] + 1):
                lines.setdefault(line, []).append(index)
        self.functions = [point.get("function") for point in request["points"]]
        self.known: dict[str, dict[int, list[int]] | None] = {}
        self.is_announced = False
        self.tests: list[dict[str, str]] = json.loads(os.environ.get(CURRENT_TEST, "[]"))
        self.hit: set[int] = set()
        # Only the process that runs a test is sure to see its end. Any other writes each hit at once.
        self.runner_pid = 0

    def write(self, **hit: list[int]) -> None:
        try:
            file = open_file(FOLDER + "/hits.jsonl", os.O_WRONLY | os.O_APPEND)
            write(file, (encode({"language": "Python", "tests": self.tests, **hit}) + "\n").encode())
            close(file)
        except OSError:
            pass

    def switch(self, tests: list[dict[str, str]]) -> list[dict[str, str]]:
        """Says which tests run from now on, and returns those before."""
        if self.runner_pid and self.hit:
            self.write(points=list(self.hit))
        before = self.tests
        self.tests = tests
        self.hit = set()
        self.runner_pid = getpid() if tests else 0
        os.environ[CURRENT_TEST] = encode(tests)
        return before

    def lines_of(self, filename: str) -> dict[int, list[int]] | None:
        if filename not in self.known:
            self.known[filename] = None
            self.known[filename] = self.find(filename)
        return self.known[filename]

    def find(self, filename: str) -> dict[int, list[int]] | None:
        if filename.startswith("<"):
            return None
        path = realpath(filename)
        if not self.is_announced and path.startswith(self.root) and "-packages" not in path and "/bin/" not in path:
            self.is_announced = True
            self.write()
        if path in self.points:
            return self.points[path]
        for source, lines in self.points.items():
            is_installed = "-packages/" in path and source.endswith("/" + path.rpartition("-packages/")[2])
            if is_installed and read(source) == read(path):
                self.write(copied=[point for points in lines.values() for point in points])
                return lines
        return None

    def on_line(self, code: CodeType, line: int) -> None:
        for point in self.known[code.co_filename].get(line, ()):
            if point not in self.hit and self.functions[point] in (None, code.co_name):
                self.hit.add(point)
                if self.runner_pid != getpid():
                    self.write(points=[point])

    def monitor(self) -> None:
        """Since Python 3.12, other files cost nothing."""
        monitoring = sys.monitoring

        def on_start(code: CodeType, _offset: int) -> object:
            if self.lines_of(code.co_filename):
                monitoring.set_local_events(TOOL_ID, code, monitoring.events.LINE)
            return monitoring.DISABLE

        monitoring.use_tool_id(TOOL_ID, "handoff")
        monitoring.register_callback(TOOL_ID, monitoring.events.PY_START, on_start)
        monitoring.register_callback(TOOL_ID, monitoring.events.LINE, self.on_line)
        monitoring.set_events(TOOL_ID, monitoring.events.PY_START)

    def trace(self) -> None:
        known = self.known

        def on_event(frame: FrameType, event: str, _argument: object) -> Callable[..., Any]:
            if event == "line":
                self.on_line(frame.f_code, frame.f_lineno)
            return on_event

        def on_call(frame: FrameType, _event: str, _argument: object) -> Callable[..., Any] | None:
            lines = known.get(frame.f_code.co_filename, True)
            return on_event if lines and self.lines_of(frame.f_code.co_filename) else None

        threading.settrace(on_call)
        sys.settrace(on_call)


coverage = Coverage()


def start() -> None:
    if hasattr(sys, "monitoring"):
        coverage.monitor()
    else:
        coverage.trace()


def install(module: ModuleType) -> None:
    if module.__name__ == "subprocess":
        follow_children(module.Popen)
    else:
        module.Coverage.start = lambda _: None  # coverage.py's tracer would replace ours


def follow_children(popen: type) -> None:
    """Keeps the recording on in a program that is given an environment of its own."""
    init = popen.__init__

    def init_recorded(*args: Any, **options: Any) -> None:
        env = options.get("env")
        if env is not None and all(isinstance(name, str) for name in env):
            path = os.pathsep.join(filter(None, [FOLDER + "/python", str(env.get("PYTHONPATH", ""))]))
            ours = {"PYTHONPATH": path, "HANDOFF_COVERAGE": FOLDER, CURRENT_TEST: encode(coverage.tests)}
            options["env"] = {**env, **ours}
        init(*args, **options)

    popen.__init__ = init_recorded
