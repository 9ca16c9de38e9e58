"""Runs commands, measures them, and formats the result beside a peer's."""

import contextlib
import dataclasses
import json
import os
import pathlib
import platform
import re
import shutil
import statistics
import subprocess
import time
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
MIB = 1 << 20


class Unavailable(Exception):
    """A peer or a workload is not installed."""


@dataclasses.dataclass
class Row:
    """Less is better. `goal` caps the ratio to `peer`, or the value if `absolute` or alone."""

    job: str
    unit: str
    value: float
    goal: float
    peer: str = ""
    peer_value: float = 0
    absolute: bool = False

    def markdown(self) -> str:
        judged, beside, ratio, goal = self.value, "", "", f"{figure(self.goal)} {self.unit}"
        if self.peer:
            beside = f"{self.peer}: {figure(self.peer_value)} {self.unit}"
            ratio = fraction(self.value / self.peer_value)
        if self.peer and not self.absolute:
            judged, goal = self.value / self.peer_value, fraction(self.goal)
        met = "yes" if judged <= self.goal else "**no**"
        value = f"{figure(self.value)} {self.unit}"
        return f"| {self.job} | {value} | {beside} | {ratio} | ≤ {goal} | {met} |"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def fraction(ratio: float) -> str:
    return f"1/{figure(1 / ratio)}" if 0 < ratio <= 0.5 else f"{ratio:.3g}×"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    release = platform.release().split("-")[0]
    return f"{cores} cores of {model[1] if model else platform.machine()}, Linux {release}"


def need(*names: str) -> str:
    """The first of these programs that is installed."""
    for name in names:
        found = shutil.which(name)
        if found:
            return found
    raise Unavailable(f"{names[0]} is not installed")


def check(command: list[str], status: int) -> None:
    if status:
        errors = pathlib.Path("errors").read_text(errors="replace")[-2000:]
        raise SystemExit(f"bench: {' '.join(command)[:200]} failed:\n{errors}")


def start(command: list[str], source: str, sink: str) -> "subprocess.Popen[bytes]":
    with open(source, "rb") as stdin, open(sink, "wb") as stdout, open("errors", "wb") as stderr:
        return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr)


def output(*command: str) -> str:
    check(list(command), start(list(command), os.devnull, "output").wait())
    return pathlib.Path("output").read_text(errors="replace")


def report(*arguments: str) -> Any:
    return json.loads(output("tprof", *arguments, "--format", "json"))


def samples_in(trace: str) -> int:
    return int(report(trace, "--view", "cpus")["events"][0]["samples"])


@dataclasses.dataclass
class Cost:
    seconds: float
    cpu: float
    mib: float


def run_once(command: list[str], source: str, memory: bool) -> Cost:
    # A child of Python inherits Python's peak memory; a child of GNU time does not.
    wrapper = [need("/usr/bin/time"), "-f", "%M", "-o", "peak"] if memory else []
    began = time.perf_counter()
    process = start(wrapper + command, source, os.devnull)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    check(command, process.returncode)
    peak = int(pathlib.Path("peak").read_text()) / 1024 if memory else 0
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak)


def costs(*commands: list[str], rounds: int = 7, source: str = os.devnull) -> list[Cost]:
    """Each command's medians. They take turns, after a round that warms up and reads memory."""
    first = [run_once(command, source, True) for command in commands]
    turns = [[run_once(command, source, False) for command in commands] for _ in range(rounds)]
    return [Cost(statistics.median(cost.seconds for cost in each),
                 statistics.median(cost.cpu for cost in each), warm.mib)
            for warm, each in zip(first, zip(*(turns or [first])))]


def own_cost(command: list[str]) -> Cost:
    """What a collector itself used, without the command that it ran."""
    began, peak = time.perf_counter(), 0
    process = start(command, os.devnull, os.devnull)
    status = pathlib.Path(f"/proc/{process.pid}/status")
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        with contextlib.suppress(OSError):
            peaks = re.findall(r"VmHWM:\s*(\d+)", status.read_text(errors="replace"))
            peak = max([peak, *map(int, peaks)])
        time.sleep(0.01)
    # The process's CPU clock, as clock_getcpuclockid() numbers it, lasts until it is reaped.
    cpu = time.clock_gettime(~process.pid << 3 | 2)
    check(command, process.wait())
    return Cost(time.perf_counter() - began, cpu, peak / 1024)
