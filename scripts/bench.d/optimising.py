"""What a compiler gains from tprof's profile: Lua, trained on some scripts and timed on others."""

import glob
import statistics
import subprocess
from typing import Iterator

from measure import ROOT, Row, Unavailable, costs, need, output

SCRIPTS = ROOT / "scripts/bench.d/lua"
FLAGS = ["-O2", "-gline-tables-only", "-fdebug-info-for-profiling", "-DLUA_USE_POSIX"]


def lua_sources() -> list[str]:
    fetch = ". ./common.bash; . ./foreign.bash; source_directory lua5.4"
    fetched = subprocess.run(["bash", "-ec", fetch], cwd=ROOT / "scripts/lib", capture_output=True,
                             text=True)
    if fetched.returncode:
        raise Unavailable("the package archive has no source of lua5.4")
    sources = glob.glob(f"{fetched.stdout.strip()}/src/*.c")
    return sorted(source for source in sources if not source.endswith("/luac.c"))


def lua() -> Iterator[Row]:
    build = [need("clang-19", "clang"), *FLAGS, *lua_sources(), "-lm"]
    output(*build, "-o", "lua-plain")
    output("tcollect", "-F", "10000", "-o", "lua.trc", "--", "./lua-plain", f"{SCRIPTS}/train.lua")
    output("gensyms", "-t", "lua.trc")
    output("tprof", "lua.trc", "--format", "llvm-profile", "-o", "lua.prof")
    for flags in ("".split(), "-mllvm -pgso=false".split()):
        output(*build, "-fprofile-sample-use=lua.prof", "-fsample-profile-use-profi", *flags,
               "-o", "lua-tuned")
        times = [costs(["./lua-tuned", script], ["./lua-plain", script])
                 for script in sorted(glob.glob(f"{SCRIPTS}/timed_*.lua"))]
        tuned, plain = (statistics.geometric_mean(cost.cpu for cost in side)
                        for side in zip(*times))
        job = " ".join([f"Lua rebuilt from the profile, on {len(times)} other scripts", *flags])
        yield Row(job, "s", tuned, 0.92, "-O2", plain)
