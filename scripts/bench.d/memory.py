"""What --heap costs the program, beside heaptrack."""

import pathlib
import statistics
from typing import Iterator

from measure import Row, costs, need, output
from workloads import heap_program


def slowdown(job: str, program: list[str], goal: float) -> Iterator[Row]:
    """The program's own elapsed time, which leaves out each tool's work after its end."""
    timed = ["bash", "-c", 'TIMEFORMAT=%R; { time "$@" >/dev/null; } 2>seconds', "bash", *program]

    def seconds(*prefix: str) -> float:
        output(*prefix, *timed)
        return float(pathlib.Path("seconds").read_text().split()[-1])

    alone, ours = (statistics.median(each) for each in zip(
        *((seconds(), seconds("tcollect", "--heap", "-o", "heap.trc", "--")) for _ in range(11))))
    yield Row(f"{job} under --heap", "s", ours, goal, "alone", alone)
    [tracked] = costs([need("heaptrack"), "-o", "tracked", *program], rounds=0)
    yield Row(f"{job} under --heap", "s", ours, 1, "heaptrack, to its end", tracked.seconds)


def heap() -> Iterator[Row]:
    pathlib.Path("items.json").write_text(
        output(need("jq"), "-n", '[range(120000) | {id: ., name: "item \\(.)", tags: [., . + 1]}]'))
    yield from slowdown("an allocation-bound loop", [heap_program(), "bound"], 1.3)
    grouping = "group_by(.id % 1000) | map(map(tojson)) | length"
    yield from slowdown("jq", ["jq", grouping, "items.json"], 1.05)
