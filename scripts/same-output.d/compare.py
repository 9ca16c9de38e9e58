"""Usage: compare.py OLD-TPROF NEW-TPROF REGEX. Prints the commands whose results differ."""

import concurrent.futures
import os
import pathlib
import re
import shlex
import subprocess
import sys

import commands

SCRIPT = re.compile(rb'<script type="(module|importmap)">.*?</script>\n|script-src [^;]*|'
                    rb'<template id="main-module">.*?</template>\n', re.S)
CORES = os.sched_getaffinity(0)


def written_by(arguments: list[str]) -> list[pathlib.Path]:
    if "-r" in arguments:
        return [pathlib.Path(f"{arguments[-1]}.prof")]
    return [pathlib.Path(word) for word in arguments if word.startswith("written.")]


def without_script(text: bytes) -> bytes:
    return SCRIPT.sub(b"", text) if text.startswith(b"<!DOCTYPE html>") else text


def result(tprof: str, arguments: list[str], cores: set[int]) -> dict[str, object]:
    # This sets the calling thread's cores, which the child inherits.
    os.sched_setaffinity(0, cores)
    try:
        done = subprocess.run([tprof, *arguments], stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=60)
    except subprocess.TimeoutExpired:
        return {"status": f"{tprof} hangs"}
    parts = {"status": done.returncode, "stdout": without_script(done.stdout),
             "stderr": done.stderr}
    for path in written_by(arguments):
        parts[path.name] = without_script(path.read_bytes()) if path.exists() else None
        path.unlink(missing_ok=True)
    return parts


def difference(old: str, new: str, line: str, core: int) -> str:
    """A command that shows it, or nothing."""
    arguments = shlex.split(line)
    # One core sets the standard: on several, the first release orders a few exports otherwise.
    expected, pinned = result(old, arguments, {core}), f"taskset -c {core} "
    for prefix, cores in ((pinned, {core}), ("", CORES)):
        found = result(new, arguments, cores)
        parts = [part for part in expected if found.get(part) != expected[part]]
        if parts:
            sides = (f"<({tprof} {line} 2>&1; echo $?)"
                     for tprof in (pinned + shlex.quote(old), prefix + shlex.quote(new)))
            return (f"(cd {shlex.quote(os.getcwd())} && diff -a {' '.join(sides)})"
                    f"  # {', '.join(parts)}")
    return ""


def main(old: str, new: str, only: str) -> int:
    try:
        wanted = re.compile(only)
    except re.error as error:
        sys.exit(f"same-output: --only: {error}")
    lines = [line for line in dict.fromkeys(commands.lines(old)) if wanted.search(line)]
    if not lines:
        sys.exit(f"same-output: no command matches '{only}'")
    cores, differing = sorted(CORES), 0
    with concurrent.futures.ThreadPoolExecutor(int(os.environ.get("JOBS", len(cores)))) as pool:
        for command in pool.map(lambda i: difference(old, new, lines[i], cores[i % len(cores)]),
                                range(len(lines))):
            if command:
                differing += 1
                print(command, flush=True)
    print(f"{len(lines) - differing} commands give the same, {differing} differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
