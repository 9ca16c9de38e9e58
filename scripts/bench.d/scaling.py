"""Rows that compare an input with one ten times its size."""

import pathlib
import shutil
from typing import Iterator

from measure import Cost, Row, costs, need, output, own_cost, run_once
from workloads import load_program

# No cost may grow faster than its input.
LINEAR = 10
KINDS = ["count", "cpu", "wait", "wall", "heap"]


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


def merging_in_stages() -> Iterator[Row]:
    """A hundred folders of a thousand ranks are each merged, and the report reads the results."""
    pathlib.Path("stages").mkdir()
    steps = []
    for stage in range(100):
        output("synthesize", "stage", "ranks=1000", "samples=300", "depth=12", "functions=200",
               f"first={stage * 1000}", "size=100000")
        merge = ["tprof", "stage", "--format", "trc", "-o", f"stages/{stage}.trc"]
        steps.append(run_once(merge, "/dev/null", True))
        for snapshot in pathlib.Path("stage").glob("*.syms"):
            shutil.copy(snapshot, "stages")
        shutil.rmtree("stage")
    last = run_once(["tprof", "stages", "--view", "functions"], "/dev/null", True)
    job = "100,000 ranks of 300 stacks"
    yield Row(f"{job}: 100 merges, in all", "s", sum(step.seconds for step in steps), 600)
    yield Row(f"{job}: memory of a merge", "MiB", max(step.mib for step in steps), 512)
    yield Row(f"{job}: the report", "s", last.seconds, 60)
    yield Row(f"{job}: its memory", "MiB", last.mib, 4096)
    shutil.rmtree("stages")


def other_kinds() -> Iterator[Row]:
    for view, kind in dict(waits="wait", overview="heap", advice="cpu", samples="cpu").items():
        for root, samples in (("small", 50000), ("large", 500000)):
            output("synthesize", root, "functions=2000", "depth=20", "labels=20",
                   f"samples={samples}", f"kind={KINDS.index(kind)}")
        small, large = costs(*(["tprof", f"{root}.trc", "--view", view]
                               for root in ("small", "large")), rounds=3)
        yield from growth(f"{view} view, 500,000 samples of {kind}", small, large)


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
