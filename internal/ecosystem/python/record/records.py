"""The request and the records of one call of a test runner."""

from __future__ import annotations

import json
import os
import sys

VARIABLE = "HANDOFF_TESTS"


class Records:
    def __init__(self) -> None:
        self.folder = os.environ[VARIABLE]
        with open(os.path.join(self.folder, "request.json"), encoding="utf-8") as file:
            request = json.load(file)
        self.dir: str = request["dir"]
        self.keep_going: bool = request["keepGoing"]
        self.coverage = getattr(sys.modules.get("_handoff_cover"), "coverage", None)
        # The wanted names, by absolute path and title. An empty path or title matches any.
        self.only: dict[tuple[str, str], set[str]] = {}
        for entry in request["only"] or []:
            path = entry["path"] and os.path.normpath(os.path.join(request["root"], entry["path"]))
            self.only.setdefault((path, entry["title"]), set()).add(entry["name"])
        self.paths = {path for path, _ in self.only}
        self.call = os.urandom(4).hex()
        self.ids: dict[object, str] = {}
        self.hidden: dict[str, str] = {}
        # Tests replace these with mocks.
        self.functions = (os.open, os.write, os.close, json.JSONEncoder().encode)
        self.flags = os.O_WRONLY | os.O_APPEND

    @classmethod
    def open(cls) -> Records | None:
        """Returns None inside a test, or if the request cannot be read."""
        try:
            return cls()
        except (KeyError, OSError, ValueError):
            return None

    def wants_file(self, path: str) -> bool:
        return not self.only or "" in self.paths or path in self.paths

    def wants(self, path: str, title: str) -> bool:
        return not self.only or any(key in self.only for key in [(path, title), (path, ""), ("", title)])

    def announce(self, key: object, name: str, path: str, title: str) -> None:
        if key not in self.ids:
            self.ids[key] = f"{self.call}.{len(self.ids)}"
            self.write({"id": self.ids[key], "name": name, "path": path, "title": title, "status": "not_run"})

    def finish(self, key: object, status: str) -> None:
        if key in self.ids:
            self.write({"id": self.ids[key], "status": status})

    def now_running(self, path: str = "", title: str = "") -> None:
        """Says whose the lines are that run from now on. With no test, any may depend on them."""
        if self.coverage:
            self.coverage.switch([{"path": path, "title": title}] if path else [])

    def write(self, record: dict[str, str]) -> None:
        open_file, write, close, encode = self.functions
        try:
            file = open_file(self.folder + "/cases.jsonl", self.flags)
            try:
                write(file, (encode(record) + "\n").encode())
            finally:
                close(file)
        except OSError:
            pass

    def hide(self) -> None:
        """Takes the recorders out of the environment, so that a runner which a test starts is left alone."""
        for name in (VARIABLE, "PATH") if self.coverage else (VARIABLE, "PATH", "PYTHONPATH"):
            entries = os.environ.get(name, "").split(os.pathsep)
            others = [entry for entry in entries if not entry.startswith(self.folder)]
            if others != entries:
                self.hidden[name] = os.environ.pop(name)
                if others:
                    os.environ[name] = os.pathsep.join(others)

    def unhide(self) -> None:
        os.environ.update(self.hidden)
