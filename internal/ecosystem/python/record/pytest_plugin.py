"""Records and selects pytest's tests."""

from __future__ import annotations

import os
import re
from types import ModuleType

from _handoff_records import Records

TYPE_CHECKING = False  # importing typing would take longer than all the rest
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

NO_TESTS_COLLECTED = 5


def install(module: ModuleType) -> None:
    """Adds the plugin to each new configuration. Unlike an option or a variable, that cannot fail or show."""
    get_config = module.get_config

    def get_config_with_plugin(*args: Any, **kwargs: Any) -> Any:
        config = get_config(*args, **kwargs)
        records = Records.open()
        if records and hasattr(type(config), "rootpath"):  # pytest 6.1 or later
            config.pluginmanager.register(Plugin(config, records), "handoff")
            if records.coverage:
                config.pluginmanager.register(CoveragePlugin(records), "handoff-coverage")
        return config

    module.get_config = get_config_with_plugin


def hookimpl(**options: bool) -> Callable[[Any], Any]:
    from pluggy import HookimplMarker

    return HookimplMarker("pytest")(**options)


def title_of(nodeid: str) -> str:
    """Leaves out the file, the classes, the parameters and xdist's group."""
    return re.split(r"[\[@]", nodeid.partition("::")[2] or nodeid)[0].rpartition("::")[2]


class Plugin:
    def __init__(self, config: Any, records: Records) -> None:
        self.config = config
        self.records = records
        self.statuses: dict[str, str] = {}

    def is_worker(self) -> bool:
        """An xdist worker selects tests, and its controller records them."""
        return hasattr(self.config, "workerinput")

    def path_of(self, nodeid: str) -> str:
        return os.path.normpath(os.path.join(self.config.rootpath, nodeid.partition("::")[0]))

    def name_of(self, nodeid: str, path: str) -> str:
        return "".join([os.path.relpath(path, self.records.dir), *nodeid.partition("::")[1:]])

    def announce(self, nodeid: str, path: str = "") -> None:
        if nodeid not in self.records.ids and not self.is_worker():
            path = path or self.path_of(nodeid)
            self.records.announce(nodeid, self.name_of(nodeid, path), path, title_of(nodeid))

    @hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        if self.records.keep_going:
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
        coverage = config.pluginmanager.get_plugin("_cov")
        if self.records.only and hasattr(coverage, "options"):
            coverage.options.cov_fail_under = 0  # a few tests cannot reach it

    @hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if not self.config.pluginmanager.has_plugin("dsession"):  # xdist's workers need the environment
            self.records.hide()

    def pytest_unconfigure(self) -> None:
        self.records.unhide()

    @hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Saves importing a file that has no wanted test."""
        import pytest
        from _pytest.reports import CollectReport

        if not self.records.only or not isinstance(collector, pytest.File) or isinstance(collector, pytest.Package):
            return None
        # pytest fails if it cannot find a test that the command names.
        if any("::" in str(arg) for arg in self.config.args) or self.records.wants_file(file_of(collector)):
            return None
        return CollectReport(collector.nodeid, "passed", None, [])

    @hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Iterator[None]:
        yield
        if not self.records.only:
            return
        groups: dict[tuple[str, str], dict[str, str]] = {}
        for item in items:
            path = file_of(item)
            groups.setdefault((path, title_of(item.nodeid)), {})[self.name_of(item.nodeid, path)] = item.nodeid
        kept: set[str] = set()
        for (path, title), group in groups.items():
            names = self.records.only.get((path, title), set())
            wanted_whole = (path, "") in self.records.only or ("", title) in self.records.only
            if names and names <= group.keys() and not wanted_whole:
                kept.update(group[name] for name in names)
            elif self.records.wants(path, title):
                kept.update(group.values())
        items[:] = [item for item in items if item.nodeid in kept]

    def pytest_collection_finish(self, session: Any) -> None:
        if not self.config.option.collectonly:
            for item in session.items:
                self.announce(item.nodeid, file_of(item))

    @hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        for nodeid in ids:
            self.announce(nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        nodeid = report.nodeid
        if report.when == "setup":
            self.statuses.pop(nodeid, None)  # it may be a retry
        is_subtest = hasattr(report, "context")
        if report.failed:
            status = "failed"
        elif self.statuses.get(nodeid) == "failed" or is_subtest:
            return
        elif report.skipped or hasattr(report, "wasxfail"):
            status = "skipped"
        elif report.passed and report.when == "call":
            status = "passed"
        else:
            return
        self.statuses[nodeid] = status
        self.announce(nodeid)
        self.records.finish(nodeid, status)

    @hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        if self.records.only and session.exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0


class CoveragePlugin:
    """Tells the coverage which test is running."""

    def __init__(self, records: Records) -> None:
        self.records = records

    @hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        self.records.now_running(file_of(item), title_of(item.nodeid))
        yield
        self.records.now_running()

    @hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope == "function":
            yield
            return
        tests = self.records.coverage.switch([])  # other tests share it
        yield
        self.records.coverage.switch(tests)


def file_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)
