"""Feeds the live sources `a` and `b` with zeros, and prints a line once they exist. usage: senders.py HOW MIB"""

import os
import select
import signal
import sys
import threading
import tty

MIB = bytes(1 << 20)


def send(path: str, mib: int) -> None:
    with open(path, "wb") as source:
        for _ in range(mib):
            source.write(MIB)


def flood(mib: int) -> None:
    os.mkfifo("a")
    print(flush=True)
    try:
        send("a", mib)
    except BrokenPipeError:
        return


def late_fifo(mib: int) -> None:
    """`b` is silent until `a` has been held up for half a second, or has sent everything."""
    os.mkfifo("a")
    os.mkfifo("b")
    print(flush=True)
    silent = os.open("b", os.O_RDWR)
    early, left = os.open("a", os.O_WRONLY), mib << 20
    os.set_blocking(early, False)
    late = threading.Thread(target=send, args=("b", mib))
    while left > 0:
        if select.select([], [early], [], 0.5)[1]:
            left -= os.write(early, MIB[: min(left, 1 << 16)])
        elif late.ident is None:
            late.start()
    os.close(early)
    late.join() if late.ident else late.run()
    os.close(silent)


def early_port(mib: int) -> None:
    """The port `a` sends more than `b` will, before `b` sends anything."""
    near, far = os.openpty()
    tty.setraw(far)
    os.symlink(os.ttyname(far), "a")
    os.mkfifo("b")
    print(flush=True)
    with open("b", "wb") as late, open(near, "wb", closefd=False) as port:
        for source, count in ((port, mib + 100), (late, mib)):
            for _ in range(count):
                source.write(MIB)
    signal.pause()


if __name__ == "__main__":
    {"flood": flood, "late_fifo": late_fifo, "early_port": early_port}[sys.argv[1]](int(sys.argv[2]))
