"""The programs that the benchmark profiles, and the recordings that several rows share."""

import contextlib
import functools
import os
import pathlib
from typing import Iterator

from measure import ROOT, Unavailable, need, output

TYPESCRIPT = "/usr/share/nodejs/typescript/lib/typescript.js"

# Compiles pieces of the TypeScript compiler with itself: a real program with deep, varied stacks.
NODE_SCRIPT = """
const ts = require(process.argv[1]);
const parts = require("fs").readFileSync(process.argv[1], "utf8").split(/^(?=var ts;$)/m);
for (let i = 0; process.cpuUsage().user < process.argv[2] * 1e6; i++)
    ts.transpileModule(parts[i % parts.length].slice(0, 400000), {});
"""


def python(seconds: float) -> list[str]:
    return [need("/usr/bin/python3"), str(ROOT / "tests/programs/mixed_work.py"), str(seconds)]


@contextlib.contextmanager
def node(seconds: float) -> Iterator[list[str]]:
    """Node.js writes its perf map to /tmp, from where it is removed afterwards."""
    if not os.path.exists(TYPESCRIPT):
        raise Unavailable("node-typescript is not installed")
    try:
        yield ["sh", "-c", 'echo $$ >>node-pids; exec "$@"', "sh", need("node", "nodejs"),
               "--perf-basic-prof", "--interpreted-frames-native-stack", "-e", NODE_SCRIPT,
               TYPESCRIPT, str(seconds)]
    finally:
        pids = pathlib.Path("node-pids")
        for pid in pids.read_text().split() if pids.exists() else []:
            pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
        pids.unlink(missing_ok=True)


@functools.cache
def load_program() -> str:
    output(need("cc"), "-O2", "-pthread", "-o", "load", str(ROOT / "tests/programs/bench_load.c"))
    return "./load"


def wait_program() -> str:
    output(need("cc"), "-O2", "-pthread", "-o", "waits",
           str(ROOT / "tests/programs/wait_workloads.c"))
    return "./waits"


def heap_program() -> str:
    output(need("cc"), "-O2", "-g", "-pthread", "-o", "heap",
           str(ROOT / "tests/programs/heap_workloads.c"))
    return "./heap"


def redis_server() -> list[str]:
    """Debian's redis-tools has the server under another name, and starts no service."""
    pathlib.Path("redis-server").unlink(missing_ok=True)
    os.symlink(need("redis-check-rdb"), "redis-server")
    return ["./redis-server", "--port", "0", "--unixsocket", "redis.socket", "--save", "",
            "--appendonly", "yes", "--appendfsync", "always"]


def perf(*arguments: str) -> list[str]:
    return [need("perf"), "--buildid-dir", os.path.abspath("build-ids"), *arguments]


def perf_record(data: str, *arguments: str) -> list[str]:
    return perf("record", "--no-bpf-event", "-e", "cpu-clock", "-o", data, *arguments)


def recorded(root: str, *arguments: str) -> str:
    """Records ROOT.data with perf, and makes ROOT.trc and ROOT.syms of the same samples."""
    output(*perf_record(f"{root}.data", *arguments))
    output("tcollect", "--from-perf", f"{root}.data", "-o", f"{root}.trc")
    output("gensyms", "-t", f"{root}.trc")
    return root


@functools.cache
def python_flat() -> str:
    """200,000 samples."""
    return recorded("flat", "-F", "20000", "--", *python(10))
