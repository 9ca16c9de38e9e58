"""Rows that compare an input with one ten times its size."""

import pathlib
import shutil
from typing import Iterator

from measure import Cost, Row, costs, need, output, own_cost
from workloads import load_program

# No cost may grow faster than its input.
LINEAR = 10


def growth(job: str, small: Cost, large: Cost) -> Iterator[Row]:
    yield Row(f"{job}: CPU", "ms", large.cpu * 1e3, LINEAR, "a tenth", small.cpu * 1e3)
    yield Row(f"{job}: memory", "MiB", large.mib, LINEAR, "a tenth", small.mib)


def merging() -> Iterator[Row]:
    commands = []
    for ranks in (1000, 10000):
        output("synthesize", f"job{ranks}", f"ranks={ranks}", "samples=6000", "frequency=100",
               "functions=200")
        commands.append(["tprof", f"job{ranks}", "--view", "functions"])
    small, large = costs(*commands, rounds=3)
    job = "10,000 ranks of 6,000 samples"
    yield Row(f"{job}: CPU for a sample", "ns", large.cpu / 60e6 * 1e9, 100)
    yield Row(f"{job}: memory", "MiB", large.mib, 512)
    yield from growth("10,000 ranks", small, large)
    shutil.rmtree("job10000")


def reports() -> Iterator[Row]:
    for job, view, grown, fixed in [
            ("samples", "tree", {"samples": 2000000}, "depth=30 frequency=20000"),
            ("processes", "summary", {"processes": 20000, "samples": 400000}, ""),
            ("threads", "threads", {"threads": 20000, "samples": 400000}, ""),
            ("modules", "functions", {"modules": 10000, "functions": 100000, "samples": 400000},
             "")]:
        for root, divisor in (("small", 10), ("large", 1)):
            output("synthesize", root, "functions=2000", *fixed.split(),
                   *(f"{name}={size // divisor}" for name, size in grown.items()))
        small, large = costs(*(["tprof", f"{root}.trc", "--view", view]
                               for root in ("small", "large")))
        yield from growth(f"{view} view, {grown[job]:,} {job}", small, large)


def jit_symbols() -> Iterator[Row]:
    commands = []
    for count in (100000, 1000000):
        output("synthesize", f"jit{count}", f"generated={count}", f"samples={count}")
        pathlib.Path(f"jit{count}.syms").unlink()
        pathlib.Path(f"{count}.map").write_text(
            "".join(f"{0x70000000 + 64 * i:x} 40 method_{i}\n" for i in range(count)))
        commands.append(["tprof", f"jit{count}.trc", "--jit", f"{count}.map", "--view",
                         "functions"])
    small, large = costs(*commands, rounds=3)
    yield from growth("--jit and functions view, 1,000,000 symbols", small, large)


def collector() -> Iterator[Row]:
    need("cc")
    for what, count in (("threads", 2000), ("processes", 10000), ("mappings", 20000)):
        small, large = (own_cost(["tcollect", "-o", "own.trc", "--", load_program(), what, str(n)])
                        for n in (count // 10, count))
        yield from growth(f"tcollect, {count:,} {what}", small, large)
