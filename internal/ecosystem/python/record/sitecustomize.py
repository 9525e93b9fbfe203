"""Runs when Python starts. Even Python 2 must be able to run this file."""

import os
import sys

HERE = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != HERE]


def load(name):
    # type: (str) -> object
    """Loads a file beside this one. It gets no file name, so that coverage reports leave it out."""
    full_name = "_handoff_" + name
    if full_name not in sys.modules:
        module = type(sys)(full_name)
        with open(os.path.join(HERE, name + ".py"), "rb") as file:
            exec(compile(file.read(), "<handoff>", "exec"), vars(module))
        sys.modules[full_name] = module
    return sys.modules[full_name]


if "HANDOFF_TESTS" in os.environ and sys.version_info >= (3, 7):
    try:
        sys.meta_path.insert(0, load("finder").Finder(load))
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
