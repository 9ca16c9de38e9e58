"""Rows about tprof -i, timed through a terminal of its own."""

import contextlib
import os
import pty
import select
import signal
import statistics
import time
from typing import Iterator

from measure import Row, Unavailable
from release import deep_trace
from workloads import perf, python_flat


class Terminal:
    def __init__(self, *command: str) -> None:
        self.began = time.perf_counter()
        self.pid, self.fd = pty.fork()
        if not self.pid:
            os.execvpe(command[0], command,
                       {**os.environ, "TERM": "xterm", "LINES": "40", "COLUMNS": "120"})

    def until(self, text: bytes) -> float:
        """Milliseconds from the last key, or the start, until the text is drawn."""
        seen = b""
        while text not in seen or not seen:
            if not select.select([self.fd], [], [], 60)[0]:
                raise Unavailable(f"{text!r} was not drawn")
            seen += os.read(self.fd, 1 << 16)
        took = time.perf_counter() - self.began
        while select.select([self.fd], [], [], 0.05)[0]:
            os.read(self.fd, 1 << 16)
        return took * 1e3

    def press(self, key: str) -> float:
        self.began = time.perf_counter()
        os.write(self.fd, key.encode())
        return self.until(b"")

    def close(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.fd)


def first_screen(*command: str) -> float:
    with contextlib.closing(Terminal(*command)) as terminal:
        return terminal.until(b"_PyEval_EvalFrameDefault")


def browsing() -> Iterator[Row]:
    with contextlib.closing(Terminal("tprof", "-i", deep_trace())) as terminal:
        terminal.until(b"Seconds")
        yield Row("-i on 2,000,000 samples with stacks: a move", "ms",
                  max(terminal.press(key) for key in "jjj Gg"), 50)
        for change, keys in [("time range", "+]-"), ("thread", "tt"), ("own code", "oo"),
                             ("inlining", "II")]:
            yield Row(f"the same: a change of {change}", "ms",
                      max(terminal.press(key) for key in keys), 200)
            terminal.press("?")
            terminal.press("\x7f" * (len(keys) + 1))
    root = python_flat()
    ours, peer = (statistics.median(first_screen(*command) for _ in range(5)) for command in
                  (["tprof", "-i", f"{root}.trc"], perf("report", "--tui", "-i", f"{root}.data")))
    yield Row("-i on 200,000 CPython samples: the first screen", "ms", ours, 1 / 2, "perf report",
              peer)
