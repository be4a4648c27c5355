"""The native program runs this file to go on in Python: see apps/rql/handover.hpp.

usage: _handover.py SHOWN ARGUMENT...

It imports the package that it lies in, whichever other one this Python has, and puts nothing else on the path.
"""

import importlib.util
import os
import sys

if __name__ == "__main__":
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    # With a plain tuple, linters would take the check for dead code. But any Python may be running this file.
    if sys.version_info[:2] < tuple([3, 10]) or importlib.util.find_spec("numpy") is None:
        sys.exit(
            f"error: a plugin needs Python 3.10 or later with NumPy, which '{sys.executable}' is not\n"
            "      = help: install NumPy there, or set RQL_PYTHON to another Python"
        )
    spec = importlib.util.spec_from_file_location("rql", os.path.join(folder, "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["rql"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["rql"])
    sys.exit(importlib.import_module("rql.__main__").run_command(sys.argv[2:], int(sys.argv[1])))
