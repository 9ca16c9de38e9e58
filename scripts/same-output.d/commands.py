"""The command lines that scripts/same-output tries, over the files that make-inputs wrote."""

import glob
import json
import os
import shlex
import subprocess
from typing import Any, Iterator

VIEWS = ("summary processes threads cpus ranks modules functions lines source loops addresses asm "
         "unresolved callers tree").split()
TABLES = "text tsv csv json emacs".split()
EXPORTS = "html folded pprof callgrind firefox trc".split()

# These get every view in every format, and every option.
THOROUGH = ["shop.trc", "job", "events.trc", "c++.trc", "golden/v1/stacks.trc"]
FOLDERS = ["job", "shops", "damaged", "golden/v1", "golden/guests/arm64"]
PAIRS = [("shop.trc", "shop-base.trc"), ("shop-base.trc", "shop.trc"), ("job", "job-base"),
         ("deep-base.trc", "deep.trc"), ("c.trc", "c-base.trc"), ("events.trc", "c++.trc")]
MISTAKES = ["--view nothing", "--format nothing", "--top x", "--time 2,1", "--rank 5-", "-l 200",
            "--sort-event nothing", "--fail-above 2", "--view callers", "missing.trc", "--nothing",
            "--lookup xyz", "--base missing.trc", "-o shop.trc", "--view tree --format folded"]


class Input:
    """A trace or a folder, with names from it for the filters to match."""

    def __init__(self, tprof: str, path: str):
        self.tprof, self.path = tprof, path
        functions = self.report("functions")
        self.event = shlex.quote(functions["events"][-1]["name"])
        self.hot, self.warm = (self.pick(functions, "function", place) for place in (0, 2))
        self.module = self.pick(self.report("modules"), "module", 1)
        processes = self.report("processes")
        self.process, self.pid = (self.pick(processes, key, 0) for key in ("command", "pid"))
        self.addresses = " ".join(shlex.quote(f"{row['module']}:{row['address']}")
                                  for row in self.report("addresses")["rows"][:30])

    def report(self, view: str) -> Any:
        return json.loads(subprocess.run([self.tprof, self.path, "--view", view, "--format=json"],
                                         capture_output=True, check=True).stdout)

    @staticmethod
    def pick(report: Any, key: str, place: int) -> str:
        rows = report["rows"][:place + 1]
        return shlex.quote(str(rows[-1][key]) if rows else "nothing")

    def view(self, name: str) -> str:
        return f"--view {name}" + (f" --function {self.hot}" if name == "callers" else "")

    def options(self) -> list[str]:
        return ["--top 3", "-l 4", f"--sort-event {self.event}", "-u", "-ske", "-t", "-ukesz",
                "--no-inline", "--no-demangle", "--inverted", "--skid", "--context 1",
                "--color always --width 60", f"-p {self.process}", "-p all -t", f"-P {self.pid}",
                "--rank 0,2-3", "--time 0.05,0.2", "--time 150ms,", f"--function {self.warm}",
                "--function '*a*' --function main", "--function mian", f"--module {self.module}",
                "--module nothing", "-p nothing", "--source-map /=/nowhere/",
                f"--module {self.module} --function {self.hot} --no-inline --inverted --time ,2"]


def in_turn(formats: list[str], turn: int) -> str:
    return f"--format {formats[turn % len(formats)]}"


def reports(source: Input, turn: int) -> Iterator[str]:
    """Where the full product would take too long, the formats take turns."""
    thorough = source.path in THOROUGH
    for number, view in enumerate(map(source.view, VIEWS)):
        if thorough:
            yield from (f"{view} --format {name}" for name in TABLES)
        else:
            yield f"{view} {in_turn(['text', 'json', 'tsv'], turn + number)}"
    yield from (f"--format {name}" for name in EXPORTS)
    yield from ("-ukesz", "--dump", f"--lookup {source.addresses} {in_turn(TABLES, turn)}")
    for place, option in enumerate(source.options(), turn):
        if thorough:
            for number, view in enumerate(map(source.view, VIEWS), place):
                yield f"{view} {option} {in_turn(['text', 'json', 'text', 'tsv'], number)}"
            yield from (f"--format {name} {option}" for name in EXPORTS)
        elif not source.path.startswith("golden/"):
            yield f"{source.view(VIEWS[(place + turn) % len(VIEWS)])} {option}"


def comparisons(source: Input) -> Iterator[str]:
    for view in map(source.view, VIEWS):
        yield from (f"{view} --format {name}" for name in ("text", "json", "tsv"))
    yield from (f"--format {name}" for name in ["csv", "emacs", *EXPORTS])
    for turn, option in enumerate([*source.options(), "--fail-above 1", "--fail-above 90"]):
        yield f"{option} {in_turn(['text', 'json', 'html'], turn)}"


def lines(tprof: str) -> Iterator[str]:
    traces = sorted(glob.glob("*.trc") + glob.glob("golden/**/*.trc", recursive=True))
    sources = {path: Input(tprof, path) for path in traces + FOLDERS}
    for turn, source in enumerate(sources.values()):
        yield from (f"{source.path} {rest}" for rest in reports(source, turn))
    for new, old in PAIRS:
        if os.path.exists(new) and os.path.exists(old):
            yield from (f"{new} --base {old} {rest}" for rest in comparisons(sources[new]))
    yield from (f"shop.trc {mistake}" for mistake in MISTAKES)
    yield from (f"shop.trc -o written.{ending}" for ending in "txt tsv csv json html".split())
    yield from ("-r shop", "-ukes -t -r deep", "-z -p all -r cut", "shop", "shop.trc shop.trc",
                "deep.trc flat.trc shop.trc long.trc --view tree", "nameless.trc deep.syms",
                "shop.syms --dump", "deep.syms --lookup 0x1000 app:1044 libpart1.so+0x1080",
                "c.trc -S . --view lines", "c.trc --source --view source")
