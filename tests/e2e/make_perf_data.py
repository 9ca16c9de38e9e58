"""Writes a small perf.data file of a chosen vintage, byte order and mode to standard output.

Process 10 runs /bin/first (3 cycles samples, called from /lib/libx.so), then execs /bin/second at
the same address (2 cycles samples and a page fault). One more cycles sample is in the kernel. The
records are out of order, as two CPUs' rings would leave them.

With --program, it runs only that file, linked at 0x10000000, with a sample for each --chain.
"""
import argparse
import struct
import subprocess
import sys

IP, TID, TIME, CALLCHAIN, ID, PERIOD, BRANCHES = 1, 2, 4, 32, 64, 256, 2048
KERNEL, USER, EXEC = 1, 2, 1 << 13
CONTEXT_USER, DEFERRED = 2**64 - 512, 2**64 - 640

parser = argparse.ArgumentParser()
SWITCHES = "big-endian pipe old compressed branches unfinished lost bomb hybrid deferred"
for switch in SWITCHES.split():
    parser.add_argument("--" + switch, action="store_true")
parser.add_argument("--host", default="card0")
parser.add_argument("--machine")
parser.add_argument("--program")
parser.add_argument("--chain", action="append")
parser.add_argument("--simpleperf", type=int, help="the version of its table of names")
options = parser.parse_args()


def pack(layout, *values):
    return struct.pack((">" if options.big_endian else "<") + layout, *values)


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def string(text):
    return pack("I", len(padded(text))) + padded(text)


def record(kind, body, misc=0):
    return pack("IHH", kind, misc, len(body) + 8) + body


def trailer(time):
    return pack("IIQQ", 10, 10, time * 1000, 1)


def attributes(kind, config):
    bits = [18, 24] + [38] * options.deferred + [16] * options.hybrid
    flags = sum(1 << (63 - bit if options.big_endian else bit) for bit in bits)
    fields = IP | TID | TIME | CALLCHAIN | ID | PERIOD | (BRANCHES if options.branches else 0)
    size = 64 if options.old else 128
    start = pack("IIQQQQQ", kind, 0 if options.old else size, config, 1000, fields, 0, flags)
    return start.ljust(size, b"\0")


def mmap(time, start, path, misc=USER, offset=0):
    return record(1, pack("IIQQQ", 10, 10, start, 0x1000, offset) + padded(path) + trailer(time),
                  misc)


def comm(time, name):
    return record(3, pack("II", 10, 10) + padded(name) + trailer(time), EXEC)


def sample(time, *chain, event=1, misc=USER):
    frames = chain if misc == KERNEL else (CONTEXT_USER, *chain)
    body = pack("QIIQQQ", chain[0], 10, 10, time * 1000, event, 1000)
    body += pack(f"{len(frames) + 1}Q", len(frames), *frames)
    return record(9, body + (pack("4Q", 1, 1, 2, 0) if options.branches else b""), misc)


def build_id(path, identity):
    return record(67, pack("i", -1) + identity.ljust(24, b"\0") + padded(path), USER)


def compress(plain):
    packed = subprocess.run(["zstd", "-c"], input=plain, capture_output=True, check=True).stdout
    return b"".join(record(81, packed[at:at + 96]) for at in range(0, len(packed), 96))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(varint(n << 3) + varint(value) if isinstance(value, int)
                    else varint(n << 3 | 2) + varint(len(value)) + value for n, value in fields)


def names_of(path, kind, address, start, name):
    if options.simpleperf == 1:
        body = path + b"\0" + pack("IQIQI", kind, address, 1, start, 0x20) + name + b"\0"
        body += pack("Q", 0) if kind == 2 else b""
    else:
        symbol = message((1, start), (2, 0x20), (3, name))
        body = message((1, path), (2, kind), (3, address), (4, symbol), (6, message((1, 0))))
    return pack("I", len(body)) + body


records = b"".join([
    mmap(0, 0xc0000000, "[kernel.kallsyms]_text", KERNEL, 0xc0000000),
    comm(1, "first"), mmap(2, 0x10000, "/bin/first"), mmap(2, 0x70000, "/lib/libx.so"),
    comm(6, "second"), mmap(7, 0x10000, "/bin/second"), sample(8, 0x10020),
    record(68, b""),
    *(sample(time, 0x10010, 0x70044) for time in (3, 4, 5)),
    sample(9, 0x10020), sample(10, 0x10020, event=2), sample(11, 0xc0000100, misc=KERNEL),
    record(2, pack("QQ", 1, 42) + trailer(12)) if options.lost else b"",
    record(13, pack("Q", 42) + trailer(0)) if options.lost else b"",
    record(68, b""),
])
if options.deferred:
    records = b"".join([
        comm(1, "first"), mmap(2, 0x10000, "/bin/first"), mmap(2, 0x70000, "/lib/libx.so"),
        *(sample(time, 0xc0000100, DEFERRED, 7, misc=KERNEL) for time in (3, 4)),
        sample(5, 0xc0000100, DEFERRED, 8, misc=KERNEL), record(68, b"") * 3,
        record(22, pack("5Q", 7, 3, CONTEXT_USER, 0x10010, 0x70044) + trailer(6)),
    ])
if options.hybrid:
    records = b"".join(record(78, pack("QQ", 2, n + 1) + padded(f"cpu_{core}/cycles/P"))
                       for n, core in enumerate(("atom", "core"))) + records
if options.program:
    chains = [[int(address) for address in chain.split(",")] for chain in options.chain]
    records = b"".join([
        mmap(0, 0xc0000000, "[kernel.kallsyms]_text", KERNEL, 0xc0000000),
        comm(1, "program"), mmap(2, 0x10000000, options.program),
        *(sample(3, *chain, misc=KERNEL if chain[0] >= 0xc0000000 else USER) for chain in chains),
    ])
if options.bomb:
    records += compress(record(14, bytes(65520)) * 3000)
elif options.compressed:
    records = compress(records)

events = [attributes(0, 0), attributes(0, 4 << 32) if options.hybrid else attributes(1, 2)]
ids = build_id("/bin/first", bytes(range(1, 17)))
features = {3: string(options.host), 4: string("4.4.0"),
            6: string(options.machine or ("s390x" if options.big_endian else "i686"))}
if options.simpleperf:
    features[128 if options.simpleperf == 1 else 132] = b"".join([
        names_of(b"/bin/first", 2, 0x5000, 0x5000, b"_ZN3app5firstEv"),
        names_of(b"/lib/libx.so", 2, 0, 0x30, b"caller"),
        names_of(b"/bin/second", 2, 0, 0x900, b"elsewhere"),
        names_of(b"[kernel.kallsyms]", 0, 0, 0xc0000100, b"schedule")])
magic = b"PERFFILE" if options.old else pack("Q", int.from_bytes(b"PERFILE2", "little"))

if options.pipe:
    parts = [magic, pack("Q", 16)]
    parts += [record(64, event + pack("Q", n + 1)) for n, event in enumerate(events)]
    parts += [record(80, pack("Q", n) + body) for n, body in features.items()]
    parts += [ids, records]
else:
    features = {2: ids, **features}
    table = b"".join(event + pack("QQ", 104 + 8 * n, 8) for n, event in enumerate(events))
    data_at = 104 + 16 + len(table)
    parts = [magic, pack("8Q", 104, len(table) // 2, 120, len(table), data_at,
                         0 if options.unfinished else len(records), 0, 0),
             pack("4Q", *(sum(1 << n % 64 for n in features if n // 64 == i) for i in range(4))),
             pack("QQ", 1, 2), table, records]
    if not options.unfinished:
        at = data_at + len(records) + 16 * len(features)
        for body in features.values():
            parts.append(pack("QQ", at, len(body)))
            at += len(body)
        parts += features.values()
sys.stdout.buffer.write(b"".join(parts))
