"""Runs the groups of scripts/bench in the current directory, and prints their rows."""

import sys
from typing import Callable, Iterator

import browsing
import collecting
import memory
import optimising
import release
import reporting
import scaling
import storing
from measure import Row, Unavailable, machine

GROUPS: dict[str, list[Callable[[], Iterator[Row]]]] = {
    "collect": [collecting.start_up, collecting.own_cost, collecting.slowdown,
                collecting.keeping_up, collecting.compiler_stacks],
    "wait": [collecting.waiting, collecting.redis],
    "python": [collecting.python_frames],
    "heap": [memory.heap],
    "size": [collecting.flat_size, collecting.stack_size, collecting.node_size,
             collecting.both_files],
    "report": [reporting.functions, reporting.lines, reporting.loops],
    "stacks": [reporting.unwinding, reporting.tree, reporting.page],
    "browse": [browsing.browsing],
    "symbols": [reporting.libjvm],
    "compiler": [optimising.lua],
    "store": [storing.warm_store, storing.one_day, storing.importing],
    "merge": [scaling.merging, scaling.merging_in_stages],
    "scale": [scaling.reports, scaling.other_kinds, scaling.jit_symbols, scaling.collector],
    "speed": [release.ranks_with_stacks, release.deep_samples, release.second_query,
              reporting.functions, scaling.reports, scaling.jit_symbols],
}


def main() -> int:
    names = sys.argv[1:] or list(GROUPS)
    for name in names:
        if name not in GROUPS:
            print(f"bench: unknown group '{name}'; see --help", file=sys.stderr)
            return 2
    print(f"{machine()}\n\n| job | tprof | beside | ratio | goal | met |\n{'|---' * 6}|")
    for job in dict.fromkeys(job for name in names for job in GROUPS[name]):
        try:
            for row in job():
                print(row.markdown(), flush=True)
        except Unavailable as reason:
            print(f"| {job.__name__} | skipped: {reason} | | | | |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
