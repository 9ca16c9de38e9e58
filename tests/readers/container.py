"""The encodings, chunks and modules that docs/container.md defines."""

import sys
import zlib

import zstandard

MAGIC = b"\x89TPROF\r\n"
MARKER = b"\xf5CK\x9a"
MASK = 2**64 - 1
MIB = 2**20


def check(condition, problem):
    if not condition:
        raise ValueError(problem)


def add(value, stored):
    """Apply a stored difference to a value."""
    return (value + (stored >> 1 ^ -(stored & 1))) & MASK


def quote(data):
    return '"%s"' % "".join(
        chr(c) if 0x20 <= c <= 0x7e and c not in b'"\\' else f"\\x{c:02x}" for c in data)


def summary(data):
    return f"{len(data)}:{zlib.crc32(data):#x}"


class Reader:
    """A position in some bytes, with a method for each encoding."""

    def __init__(self, data):
        self.data = data
        self.at = 0

    def left(self):
        return len(self.data) - self.at

    def take(self, size):
        check(size <= self.left(), "cut short")
        self.at += size
        return self.data[self.at - size:self.at]

    def u32(self):
        return int.from_bytes(self.take(4), "little")

    def uvar(self, most=MASK):
        value = 0
        for shift in range(0, 64, 7):
            byte = self.take(1)[0]
            value |= (byte & 0x7f) << shift
            if byte < 0x80:
                check(value <= most, f"{value} is more than {most}")
                return value
        raise ValueError("uvar too long")

    def uvars(self, count):
        return [self.uvar() for _ in range(count)]

    def string(self):
        end = self.data.find(0, self.at, self.at + 65536)
        check(end >= 0, "string without an end")
        return self.take(end + 1 - self.at)[:-1]

    def quoted(self):
        return quote(self.string())

    def blob(self, most=MASK):
        return self.take(self.uvar(most))

    def column(self, rows):
        form = self.uvar(9)
        if form == 0:
            return [self.uvar()] * rows
        if form == 1:
            return self.uvars(rows)
        planes = [self.take(rows) for _ in range(form - 1)]
        return [int.from_bytes(bytes(row), "little") for row in zip(*planes)]

    def table(self, columns):
        rows = self.uvar(65536)
        check(rows <= self.left(), "more rows than bytes")
        return list(zip(*[self.column(rows) for _ in range(columns)]))

    def identity(self):
        tag, data = self.uvar(5), self.blob(64)
        address, digest, count, debuglink = self.uvars(4)
        return f"{tag}:{data.hex()}:{address:#x}:{digest:#x}:{count}:{debuglink}"

    def module(self):
        text = (f"identity={self.identity()} kind={self.uvar(6)} path={self.quoted()}"
                f" machine={self.uvar()} bits={self.uvar(64)} big-endian={self.uvar(1)}")
        for _ in range(self.uvar(4096)):
            text += (f"\nsegment offset={self.uvar():#x} address={self.uvar():#x}"
                     f" size={self.uvar():#x} flags={self.uvar()} name={self.quoted()}")
        return text


def decompress(stored, size):
    check(zstandard.frame_content_size(stored) in (size, -1), "wrong frame size")
    frame = zstandard.ZstdDecompressor().decompressobj()
    payload = frame.decompress(stored)
    check(frame.eof and len(payload) == size, "wrong payload size")
    padding = Reader(frame.unused_data)
    if padding.left():
        check(padding.u32() & ~15 == 0x184d2a50 and padding.u32() == padding.left(),
              "bad skippable frame")
    return payload


def chunks(data, kind, known):
    """Yield the type, checksum and payload of each chunk, optional ones included."""
    check(data.startswith(MAGIC), "bad magic")
    file = Reader(data)
    while file.left():
        at = file.at
        is_header = data.startswith(MAGIC, at)
        head = Reader(file.take(16 if is_header else 20))
        check(file.u32() == zlib.crc32(head.data), f"bad header checksum at {at}")
        if is_header:
            check(head.take(12) == MAGIC + kind, f"wrong kind of file at {at}")
            check(head.u32() == 1, f"unknown version at {at}")
            continue
        check(head.take(4) == MARKER, f"bad marker at {at}")
        name = head.take(4).decode("ascii").rstrip(" ")
        stored_size, size, checksum = head.u32(), head.u32(), head.u32()
        check(name in known or name[:1].islower(), f"unknown chunk {name} at {at}")
        check(stored_size <= 17 * MIB and size <= min(16 * MIB, 128 * stored_size),
              f"chunk too large at {at}")
        stored = file.take(stored_size)
        check(zlib.crc32(stored) == checksum, f"bad checksum at {at}")
        yield name, checksum, Reader(decompress(stored, size))


def main(dump):
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} FILE")
    with open(sys.argv[1], "rb") as file:
        dump(file.read())
