"""Compares tprof's inline chains with llvm-symbolizer's, in file and line, at random addresses.

Usage: compare_chains.py ELF-WITH-DWARF SNAPSHOT COUNT
Prints the percentage that are equal, and how many of llvm-symbolizer's have an inlined frame.
"""
import json
import os
import random
import re
import subprocess
import sys


def output_of(command, text=""):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def pick_addresses(elf, count):
    sections = output_of(["llvm-readelf", "--sections", "--wide", elf])
    match = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", sections)
    start, size = int(match[1], 16), int(match[2], 16)
    return random.Random(1).sample(range(start, start + size), min(count, size))


def llvm_chains(elf, words):
    report = output_of(["llvm-symbolizer", "--output-style=JSON", "--obj=" + elf], words)
    return [[(frame["FileName"], frame["Line"]) for frame in json.loads(line)["Symbol"]]
            for line in report.splitlines()]


def tprof_chains(snapshot, words):
    report = output_of(["tprof", snapshot, "--format", "json", "--lookup", "-"], words)
    return [[(frame["path"], frame["line"] or 0) for frame in row["frames"] or []] or [(None, 0)]
            for row in json.loads(report)["rows"]]


def same_place(ours, theirs):
    if not ours[1] or ours[1] != theirs[1]:
        return ours[1] == theirs[1]
    path = os.path.normpath(theirs[0])
    # Some versions join a relative compilation directory to itself.
    return path == ours[0] or (not os.path.isabs(path) and path.endswith(f"/{ours[0]}"))


def main(elf, snapshot, count):
    addresses = pick_addresses(elf, int(count))
    words = "".join(f"{address:#x}\n" for address in addresses)
    ours, theirs = tprof_chains(snapshot, words), llvm_chains(elf, words)
    assert len(ours) == len(theirs) == len(addresses)
    different = [(address, a, b) for address, a, b in zip(addresses, ours, theirs)
                 if len(a) != len(b) or not all(map(same_place, a, b))]
    for address, a, b in different[:5]:
        print(f"{address:#x}\n  tprof: {a}\n   llvm: {b}", file=sys.stderr)
    print(100 - 100 * len(different) / len(addresses), sum(len(chain) > 1 for chain in theirs))


if __name__ == "__main__":
    main(*sys.argv[1:])
