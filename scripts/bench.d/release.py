"""Rows about large profiles with stacks, beside the first release."""

import functools
import os
import shutil
import statistics
from typing import Iterator

from measure import Row, costs, need, output


def of_release(program: str) -> str:
    return os.path.join(os.environ["BASELINE"], "build", program)


def synthesized(root: str, *shape: str) -> None:
    """The release's own generator writes what both can read, and the same in every later run."""
    output(of_release("tools/synthesize"), root, *shape)


@functools.cache
def deep_trace() -> str:
    synthesized("deep", "samples=2000000", "depth=30", "frequency=20000", "functions=2000")
    return "deep.trc"


def beside_release(job: str, *arguments: str) -> Iterator[Row]:
    ours, old = costs(["tprof", *arguments], [of_release("bin/tprof"), *arguments], rounds=5)
    yield Row(f"{job}: wall time", "s", ours.seconds, 1 / 4, "first release", old.seconds)
    yield Row(f"{job}: CPU", "s", ours.cpu, 1, "first release", old.cpu)
    yield Row(f"{job}: memory", "MiB", ours.mib, 1, "first release", old.mib)


def ranks_with_stacks() -> Iterator[Row]:
    synthesized("stacks", "ranks=1000", "samples=6000", "depth=20", "frequency=100",
                "functions=200")
    yield from beside_release("functions view, 1,000 ranks of 6,000 samples at depth 20",
                              "stacks", "--view", "functions")
    shutil.rmtree("stacks")


def deep_samples() -> Iterator[Row]:
    yield from beside_release("tree view, 2,000,000 samples at depth 30",
                              deep_trace(), "--view", "tree")


def second_query() -> Iterator[Row]:
    runs = [dict(line.split() for line in output(need("requery"), deep_trace()).splitlines())
            for _ in range(5)]
    load, query = (statistics.median(float(run[step]) for run in runs) * 1e3
                   for step in ("load", "query"))
    yield Row("a second query of those samples", "ms", query, 1 / 5, "loading them", load)
