"""Finds a bundle among the entry points of the installed packages.

The native program runs this file by itself, to learn the folder of the bundle that is named. So it needs no NumPy.
"""

import os
import sys


def folder_of_bundle(name: str) -> str:
    """The folder of the package that `NAME = "package"` names in the group `rql.bundles`, or "". It is not imported."""
    from importlib.machinery import PathFinder
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    for point in entry_points(group="rql.bundles", name=name):
        top, *inner = point.module.split(".")
        spec = find_spec(top)
        for part in inner:
            spec = spec and PathFinder.find_spec(part, [*(spec.submodule_search_locations or ())])
        if spec is not None:
            folders = spec.submodule_search_locations or [os.path.dirname(spec.origin or "")]
            return os.path.abspath(next(iter(folders)))
    return ""


if __name__ == "__main__":
    sys.stdout.buffer.write(os.fsencode(folder_of_bundle(sys.argv[1])))
