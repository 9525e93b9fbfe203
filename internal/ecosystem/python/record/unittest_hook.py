"""Records and selects the tests that unittest's runner is given."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from types import ModuleType

from _handoff_records import Records

TYPE_CHECKING = False  # importing typing would take longer than all the rest
if TYPE_CHECKING:
    from typing import Any, Iterator

__unittest = True  # keeps this file out of tracebacks

STATUSES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
}
FIXTURE = re.compile(r"(?:setUp|tearDown)(?:Class|Module) \((.+)\)$")


def install(module: ModuleType) -> None:
    run = module.TextTestRunner.run

    def run_recorded(runner: Any, test: Any) -> Any:
        records = Records.open()
        if records is None:
            return run(runner, test)
        try:
            Recorder(records).prepare(runner, test)
        except Exception:
            pass  # a suite or a runner of an unknown kind runs unrecorded
        records.hide()
        try:
            return run(runner, test)
        finally:
            records.unhide()

    module.TextTestRunner.run = run_recorded


def tests_in(suite: Any) -> Iterator[Any]:
    if hasattr(suite, "_tests"):
        for test in suite:
            yield from tests_in(test)
    elif hasattr(suite, "id"):
        yield suite


def stands_for_module(test: Any) -> bool:
    """The loader makes up a test for a module that fails or skips when it is imported."""
    return type(test).__module__ == "unittest.loader"


def file_of(test: Any) -> str:
    if hasattr(test, "_dt_test"):
        file = test._dt_test.filename
    else:
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    return os.path.abspath(file) if file else ""


def title_of(test: Any) -> str:
    if hasattr(test, "_dt_test") or hasattr(test, "_testFunc"):
        return test.id().rpartition(".")[2]
    return getattr(test, "_testMethodName", "")


class Recorder:
    def __init__(self, records: Records) -> None:
        self.records = records
        # A suite may hold one id several times, so a test's key is its id and its turn.
        self.started: Counter[str] = Counter()
        self.failed: set[tuple[str, int]] = set()

    def prepare(self, runner: Any, suite: Any) -> None:
        if self.records.only:
            self.select(suite)
        turns: Counter[str] = Counter()
        for test in tests_in(suite):
            turns[test.id()] += 1
            self.announce(test, turns[test.id()])
        if self.records.only and not turns:
            from unittest import FunctionTestCase

            suite.addTest(FunctionTestCase(lambda: None))  # a run with no test fails since Python 3.12
        if self.records.keep_going:
            runner.failfast = False
        make_result = runner._makeResult

        def make_watched_result() -> Any:
            del runner._makeResult
            result = make_result()
            for method in [*STATUSES, "startTest", "stopTest", "addSubTest"]:
                if hasattr(result, method):
                    self.watch(result, method)
            return result

        runner._makeResult = make_watched_result

    def select(self, suite: Any) -> bool:
        """Removes the tests that are not wanted, and reports whether the suite or test stays."""
        if hasattr(suite, "_tests"):
            suite._tests[:] = [test for test in suite._tests if self.select(test)]
            return True
        if stands_for_module(suite):
            file = "/" + title_of(suite).rpartition(".")[2]
            return any(not path or file in path for path in self.records.paths)
        return not hasattr(suite, "id") or self.records.wants(file_of(suite), title_of(suite))

    def announce(self, test: Any, turn: int) -> None:
        if stands_for_module(test):
            return
        name = test.id()
        path = file_of(test)
        if name.startswith("__main__.") and path:
            module = os.path.splitext(os.path.relpath(path, self.records.dir))[0].replace(os.sep, ".")
            name = name.replace("__main__", module, 1)
        self.records.announce((test.id(), turn), name, path, title_of(test))

    def watch(self, result: Any, method: str) -> None:
        original = getattr(result, method)

        def watched(test: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                self.note(method, test, args)
            except Exception:
                pass
            return original(test, *args, **kwargs)

        setattr(result, method, watched)

    def note(self, method: str, test: Any, args: tuple[Any, ...]) -> None:
        if type(test).__name__ == "_SubTest":
            test = test.test_case
        name = test.id()
        fixture = FIXTURE.match(name)
        if method == "startTest":
            self.started[name] += 1
            self.records.now_running(file_of(test), title_of(test))
        elif method == "stopTest":
            self.records.now_running()
        elif method == "addSubTest":
            if args[1] is not None:
                self.finish((name, self.started[name]), "failed")
        elif fixture:
            for key in self.records.ids:
                if key[0].startswith(fixture[1] + "."):
                    self.finish(key, STATUSES[method])
        else:
            self.finish((name, self.started[name] or 1), STATUSES[method])  # Python 3.12.1 starts no skipped test

    def finish(self, key: tuple[str, int], status: str) -> None:
        if key not in self.failed:
            self.records.finish(key, status)
        if status == "failed":
            self.failed.add(key)
