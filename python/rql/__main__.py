"""The command `rql`, in Python's process: `python -m rql`, the wheel's script, and where the native one hands over."""

import ctypes
import os
import signal
import sys

from ._arguments import c_list
from ._library import prefix
from ._loading import loader


def run_command(arguments: list[str], shown: int = 0) -> int:
    """The command takes the process over, with its signals. `shown` is as in apps/rql/in_python/main.cpp."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    command = ctypes.CDLL(str(prefix / "lib/rql/librql_command.so")).rql_command
    words = c_list(["rql", *arguments], "an argument")
    return int(command(len(words) - 1, words, os.fsencode(prefix), ctypes.byref(loader), ctypes.c_int64(shown)))


def main() -> int:
    return run_command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
