"""Rows about gensyms and tprof, on the same samples as their peers."""

import collections
import glob
import os
import pathlib
import random
import re
import shlex
from typing import Iterator

from measure import ROOT, Row, Unavailable, costs, need, output, report, samples_in
from workloads import node, perf, python, python_flat, recorded


def perf_report(root: str) -> list[str]:
    return perf("report", "--stdio", "-i", f"{root}.data")


def functions() -> Iterator[Row]:
    root = python_flat()
    ours, peer = costs(["tprof", f"{root}.trc", "--view", "functions"], perf_report(root),
                       rounds=15)
    yield Row("functions view, 200,000 CPython samples", "ms", ours.seconds * 1e3, 1 / 15,
              "perf report", peer.seconds * 1e3)


def symbolizer_script(trace: str) -> str:
    """One llvm-symbolizer over the distinct addresses of every sampled file."""
    files = {row["module"]: row["file"] for row in report(trace, "--view", "modules")["rows"]
             if row["kind"] in ("user", "shared") and os.path.isfile(row["file"])}
    addresses = collections.defaultdict(list)
    for row in report(trace, "--view", "addresses")["rows"]:
        addresses[row["module"]].append(row["address"])
    pathlib.Path("distinct").write_text("".join(
        f"{path} {address}\n" for module, path in files.items() for address in addresses[module]))
    return f"{shlex.quote(need('llvm-symbolizer', 'llvm-symbolizer-14'))} <distinct"


def lines() -> Iterator[Row]:
    root = python_flat()
    script = f"gensyms -t {root}.trc -o - >fresh.syms && tprof fresh.trc --view lines"
    pathlib.Path("fresh.trc").write_bytes(pathlib.Path(f"{root}.trc").read_bytes())
    ours, symbolizer, plain = costs(["sh", "-c", script],
                                    ["sh", "-c", symbolizer_script(f"{root}.trc")],
                                    perf_report(root))
    job = "gensyms -t plus lines view"
    yield Row(job, "ms", ours.seconds * 1e3, 1, "llvm-symbolizer", symbolizer.seconds * 1e3)
    yield Row(job, "ms", ours.seconds * 1e3, 4, "plain perf report", plain.seconds * 1e3)


def loops() -> Iterator[Row]:
    ours, = costs(["tprof", f"{python_flat()}.trc", "--view", "loops", "--function",
                   "_PyEval_EvalFrameDefault"])
    yield Row("loops view of CPython's interpreter", "ms", ours.seconds * 1e3, 1000)


def incomplete_share(stacks: list[str]) -> float:
    return 100 * sum("_start" not in stack.split() for stack in stacks) / len(stacks)


def unwinding() -> Iterator[Row]:
    root = recorded("dwarf", "-F", "2000", "--call-graph", "dwarf", "--", *python(10))
    script = perf("script", "-i", f"{root}.data", "--no-inline", "-F", "ip,sym")
    ours, peer = costs(["tcollect", "--from-perf", f"{root}.data", "-o", os.devnull], script,
                       rounds=3)
    count = samples_in(f"{root}.trc")
    yield Row("unwinding a CPython stack", "µs", ours.seconds / count * 1e6, 1 / 10, "perf script",
              peer.seconds / count * 1e6)
    entries = report(f"{root}.trc", "--view", "functions", "--function", "_start")["rows"]
    reached = sum(row["total"][0] for row in entries)
    peer_stacks = output(*script).split("\n\n\n")
    yield Row("CPython stacks that stop short of `_start`", "%", 100 * (count - reached) / count,
              1, "perf script", max(incomplete_share(peer_stacks), 1e-9))


def tree() -> Iterator[Row]:
    with node(10) as command:
        root = recorded("node", "-F", "20000", "-g", "--", *command)
        ours, = costs(["tprof", f"{root}.trc", "--view", "tree"])
        peer, = costs(perf_report(root), rounds=0)
    job = f"call tree, {samples_in('node.trc'):,} Node.js stacks"
    yield Row(job, "s", ours.seconds, 1 / 50, "perf report", peer.seconds)
    yield Row(f"{job}: memory", "MiB", ours.mib, 1 / 20, "perf report", peer.mib)


def page() -> Iterator[Row]:
    if not os.path.exists("node.trc"):
        raise Unavailable("there is no recording of Node.js")
    output("tprof", "node.trc", "--format", "html", "-o", "node.html")
    yield Row("HTML page of those stacks", "MB", os.path.getsize("node.html") / 1e6, 5)
    need("chromedriver")
    yield Row("HTML page of those stacks: until usable", "s",
              float(output(str(ROOT / "scripts/bench.d/page-time"), "node.html")), 2)


def libjvm_files() -> tuple[str, str]:
    for library in glob.glob("/usr/lib/jvm/*/lib/server/libjvm.so"):
        found = re.search(r"Build ID: (..)(\w+)", output(need("readelf"), "-n", library))
        debug = f"/usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug" if found else ""
        if os.path.exists(debug):
            return library, debug
    raise Unavailable("openjdk-17-dbg is not installed")


def libjvm() -> Iterator[Row]:
    library, debug = libjvm_files()
    gsymutil = need("llvm-gsymutil", "llvm-gsymutil-14")
    ours, peer = costs(["sh", "-c", 'exec gensyms --full -s -b "$0" >jvm.syms', library],
                       [gsymutil, "--quiet", "--convert", debug, "-o", "jvm.gsym"], rounds=3)
    yield Row("gensyms --full on libjvm: CPU", "s", ours.cpu, 1.5, "llvm-gsymutil", peer.cpu)
    yield Row("gensyms --full on libjvm: memory", "MiB", ours.mib, 1 / 2, "llvm-gsymutil", peer.mib)

    headers = output("readelf", "-SW", library)
    start, _, size = (int(word, 16) for word in headers.split(" .text ")[1].split()[1:4])
    draw = random.Random(1)
    addresses = [start + draw.randrange(size) for _ in range(100000)]
    pathlib.Path("ours").write_text("".join(f"{address:#x}\n" for address in addresses))
    pathlib.Path("peer").write_text("".join(f"{address:#x} jvm.gsym\n" for address in addresses))
    ours, = costs(["tprof", "jvm.syms", "--lookup", "-"], source="ours")
    peer, = costs([gsymutil, "--addresses-from-stdin"], rounds=3, source="peer")
    yield Row("--lookup, 100,000 addresses in libjvm", "s", ours.seconds, 1 / 10, "llvm-gsymutil",
              peer.seconds)
