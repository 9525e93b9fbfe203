"""Runs when Python starts. Even Python 2 must be able to run this file."""

import os
import sys

HERE = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != HERE]

if ("HANDOFF_TESTS" in os.environ or "HANDOFF_COVERAGE" in os.environ) and sys.version_info >= (3, 7):
    try:
        # Code that has no file name stays out of coverage reports.
        finder = {"__name__": "_handoff_finder"}
        with open(os.path.join(HERE, "finder.py"), "rb") as file:
            exec(compile(file.read(), "<handoff>", "exec"), finder)
        sys.meta_path.insert(0, finder["Finder"](HERE))
        if "HANDOFF_COVERAGE" in os.environ:
            sys.meta_path[0].load("cover").start()
    except Exception:
        pass  # the tests run unrecorded

# Load the sitecustomize that this one hides.
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this)
