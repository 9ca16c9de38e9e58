"""Rows about the collector: what it costs, and how much it writes."""

import os
import pathlib
import re
import shutil
import statistics
import struct
import subprocess
import time
from typing import Iterator

import measure
from measure import MIB, Row, Unavailable, costs, output, samples_in
from workloads import (load_program, node, perf, perf_record, python, python_flat, redis_server,
                       wait_program)

PYTHON_RECURSION = """
import time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
began = time.perf_counter()
for _ in range(60): fib(25)
print("took", time.perf_counter() - began)
"""


def tcollect(*arguments: str) -> list[str]:
    return ["tcollect", "-o", "own.trc", *arguments]


def quiet_perf(*arguments: str) -> list[str]:
    """perf record without its search for build ids, the fastest that it can be."""
    return perf_record("own.data", "-B", "-N", *arguments)


def start_up() -> Iterator[Row]:
    ours, peer = costs(tcollect("--", "true"), quiet_perf("--", "true"), rounds=15)
    yield Row("start to exit, `-- true`", "ms", ours.seconds * 1e3, 1 / 5, "perf record",
              peer.seconds * 1e3)


def own_cost() -> Iterator[Row]:
    run = ["-F", "1000", "--", *python(10)]
    ours, peer = measure.own_cost(tcollect(*run)), measure.own_cost(quiet_perf(*run))
    yield Row("collector's own CPU, 10 s at 1 kHz", "ms", ours.cpu * 1e3, 1 / 5, "perf record",
              peer.cpu * 1e3)
    for job, ours_flags, peer_flags, goal in [("", "", "", 8),
                                              (", -g", "-g", "--call-graph dwarf", 32)]:
        mib = measure.own_cost(tcollect(*ours_flags.split(), *run)).mib
        peer_mib = measure.own_cost(quiet_perf("-z", *peer_flags.split(), *run)).mib
        yield Row(f"collector's peak memory{job}", "MiB", mib, goal, "perf record -z", peer_mib,
                  absolute=True)


def slowdown() -> Iterator[Row]:
    load = load_program()
    yield beside_perf("a workload at 1 kHz, 0.5% allowed for noise", [load, "work", "300"], 1.005,
                      rounds=21)
    yield beside_perf("100,000 flips of a page's protection", [load, "flips", "100000"], 1.1)


def keeping_up() -> Iterator[Row]:
    for rate, goal in [(20000, 1), (50000, 5)]:
        output(*tcollect("-g", "-F", str(rate), "--", *python(3)))
        event = measure.report("own.trc", "--view", "cpus")["events"][0]
        yield Row(f"samples of CPython lost at {rate // 1000} kHz, -g", "%",
                  100 * event["lost"] / (event["lost"] + event["samples"]), goal)


def compiler_stacks() -> Iterator[Row]:
    source = str(measure.ROOT / "tests/programs/containers.cpp")
    output(*tcollect("-g", "--", measure.need("clang++"), "-O2", "-c", source, "-o", os.devnull))
    stacks = measure.report("own.trc", "--view", "cpus")["stacks"]
    yield Row("stacks of clang that are cut, -g", "%",
              100 - 100 * stacks["complete"] / stacks["samples"], 5)


def waiting() -> Iterator[Row]:
    work = wait_program()
    yield beside_perf("a pipe ping-pong, --wall", [work, "ping-pong", "100000"], 1.1, ("--wall",),
                      ("--switch-events",))
    for backend in ("perf", "ptrace"):
        short, long = (measure.own_cost(tcollect("--wall", "--backend", backend, "--", work,
                                                 "sleepers", "1000", str(seconds)))
                       for seconds in (2, 12))
        yield Row(f"a core's share for 1,000 sleeping threads, --wall, {backend}", "%",
                  100 * (long.cpu - short.cpu) / (long.seconds - short.seconds), 2)


def python_frames() -> Iterator[Row]:
    """The peers come from conda-forge: put py-spy and austin on PATH."""
    work = ["/usr/bin/python3", "-c", PYTHON_RECURSION]
    ways = {"alone": work, "ours": tcollect("--python", "-F", "1000", "--", *work),
            "py-spy": ["py-spy", "record", "-r", "1000", "-f", "raw", "-o", "spy.txt", "--", *work],
            "austin": ["austin", "-i", "1ms", "-o", "austin.txt", *work]}
    ways = {name: way for name, way in ways.items() if shutil.which(way[0])}
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(9):
        for name, way in ways.items():
            printed = subprocess.run(way, capture_output=True, text=True, check=False).stdout
            times[name] += map(float, re.findall(r"took ([\d.]+)", printed))
    ours = statistics.median(times.pop("ours"))
    for name, taken in times.items():
        yield Row("Python calls, 25 deep, --python at 1 kHz", "ms", ours * 1e3,
                  1.05, name, statistics.median(taken) * 1e3)


def redis_rate(*wrapper: str) -> float:
    server = measure.start([*wrapper, *redis_server()], os.devnull, os.devnull)
    client = [measure.need("redis-benchmark"), "-s", "redis.socket", "-t", "set", "--csv"]
    time.sleep(0.5)
    try:
        return float(output(*client, "-n", "100000").splitlines()[-1].split('"')[3])
    finally:
        output("redis-cli", "-s", "redis.socket", "shutdown", "nosave")
        server.wait()
        shutil.rmtree("appendonlydir")


def redis() -> Iterator[Row]:
    turns = [(redis_rate(), redis_rate(*tcollect("--wall", "--"))) for _ in range(9)]
    alone, ours = (statistics.median(each) for each in zip(*turns))
    yield Row("a Redis SET with `appendfsync always`, --wall", "us", 1e6 / ours, 1 / 0.95, "alone",
              1e6 / alone)


def beside_perf(job: str, work: list[str], goal: float, ours_flags: tuple[str, ...] = (),
                peer_flags: tuple[str, ...] = (), rounds: int = 7) -> Row:
    """For a workload that prints its own time."""
    ways = [work, tcollect("-F", "1000", *ours_flags, "--", *work),
            quiet_perf("-F", "1000", *peer_flags, "--", *work)]
    turns = [[float(output(*way)) for way in ways] for _ in range(rounds)]
    alone, ours, peer = (statistics.median(each) for each in zip(*turns))
    return Row(f"{job} (alone {alone * 1e3:.0f} ms)", "ms", ours * 1e3, goal,
               " ".join(["perf record", *peer_flags]), peer * 1e3)


def size_without_attachments(trace: str) -> int:
    data, at, size = pathlib.Path(trace).read_bytes(), 20, 20
    while at < len(data):
        kind, stored = struct.unpack_from("<4sI", data, at + 4)
        size += 0 if kind in (b"PAGE", b"FILE") else 24 + stored
        at += 24 + stored
    return size


def perf_bytes_a_sample(*arguments: str) -> float:
    output(*quiet_perf("-z", *arguments))
    samples = re.search(r"SAMPLE events:\s*(\d+)", output(*perf("report", "--stats", "-i",
                                                                "own.data")))
    if not samples:
        raise Unavailable("perf report --stats gave no count")
    return os.path.getsize("own.data") / int(samples[1])


def bytes_a_sample(*arguments: str, attachments: bool = True) -> float:
    output(*tcollect(*arguments))
    size = os.path.getsize("own.trc") if attachments else size_without_attachments("own.trc")
    return size / samples_in("own.trc")


def flat_size() -> Iterator[Row]:
    run = ["-F", "20000", "--", *python(10)]
    yield Row("a sample of CPython at 20 kHz", "B", bytes_a_sample(*run), 1 / 3, "perf record -z",
              perf_bytes_a_sample(*run))
    yield Row("a sample of CPython, a minute at 100 Hz", "B",
              bytes_a_sample("-F", "100", "--", *python(60)), 8)


def stack_size() -> Iterator[Row]:
    run = ["-F", "2000", "--", *python(10)]
    yield Row("a sample of CPython at 2 kHz, -g", "B", bytes_a_sample("-g", *run), 1 / 30,
              "perf record -z, dwarf", perf_bytes_a_sample("--call-graph", "dwarf", *run))


def node_size() -> Iterator[Row]:
    with node(10) as command:
        run = ["-F", "20000", "--", *command]
        yield Row("a sample of Node.js at 20 kHz, fp stacks, attachments aside", "B",
                  bytes_a_sample("--stacks=fp", *run, attachments=False), 1 / 3.5,
                  "perf record -z", perf_bytes_a_sample("-g", *run))


def both_files() -> Iterator[Row]:
    root = python_flat()
    output(*perf("archive", f"{root}.data"))
    ours = os.path.getsize(f"{root}.trc") + os.path.getsize(f"{root}.syms")
    peer = os.path.getsize(f"{root}.data") + os.path.getsize(f"{root}.data.tar.bz2")
    yield Row(".trc plus .syms, 200,000 CPython samples", "MiB", ours / MIB, 1 / 10,
              "perf.data plus perf archive", peer / MIB)
