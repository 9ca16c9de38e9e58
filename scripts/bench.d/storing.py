"""The store, a day of traces, and importing beside samply."""

import shutil
from typing import Iterator

from measure import Row, costs, need, output, run_once
from workloads import perf_record, python


def warm_store() -> Iterator[Row]:
    output("tcollect", "-g", "-o", "stored.trc", "--", *python(1))
    snapshot = ["gensyms", "-t", "stored.trc", "--store", "store"]
    cold = run_once(snapshot, "/dev/null", False)
    output("tcollect", "-g", "-o", "stored.trc", "--", *python(1))
    warm = run_once(snapshot, "/dev/null", False)
    yield Row("a second run's snapshot, with a warm store", "ms", warm.seconds * 1e3, 0.1,
              "the first", cold.seconds * 1e3)


def one_day() -> Iterator[Row]:
    output("synthesize", "archive", "ranks=10000", "samples=600", "functions=200", "spacing=864")
    [cost] = costs(["tprof", "archive", "--view", "functions",
                    "--since", "2024-01-01", "--until", "2024-01-02"])
    yield Row("one day of a folder of 10,000 traces", "s", cost.seconds, 1)
    shutil.rmtree("archive")


def importing() -> Iterator[Row]:
    output(*perf_record("import.data", "-F", "4000", "--call-graph", "dwarf", "--", *python(6)))
    steps = "rm -f import.syms; tcollect --from-perf import.data -o import.trc && " \
        "gensyms -t import.trc $1 && tprof import.trc $1 --format firefox -o import.json"
    plain, stored, peer = costs(["sh", "-c", steps], ["sh", "-c", steps, "sh", "--store=store"],
                                [need("samply"), "import", "-s", "-o", "peer.json", "import.data"])
    job = "perf.data to the Firefox Profiler, 24,000 stacks"
    yield Row(job, "ms", plain.seconds * 1e3, 1, "samply, without names", peer.seconds * 1e3)
    yield Row(f"{job}, warm store", "ms", stored.seconds * 1e3, 0.5, "samply, without names",
              peer.seconds * 1e3)
    shutil.rmtree("store")
