"""Print the text form of a snapshot, as docs/syms-format.md defines it."""

from collections import namedtuple

from container import MASK, MIB, add, check, chunks, main, summary

Block = namedtuple("Block", "payload first extent live_from live_until")


def ranges(block, columns, deltas=()):
    """Yield each row's common fields as text, its start and size, and its other columns."""
    start, size, values = block.first, 0, [0] * columns
    for next_size, gap, since, until, *stored in block.payload.table(4 + columns):
        previous, start, size = start, add(start + size, gap), next_size
        values = [add(values[i], v) if i in deltas else v for i, v in enumerate(stored)]
        check(0 < size < 2**32 and max(values) < 2**32, "value out of range")
        check(previous <= start, "rows out of order")
        check(start + size - 1 <= block.first + block.extent, "row outside its block's keys")
        check(since >= block.live_from and (not block.live_until or 0 < until <= block.live_until),
              "row outside its block's times")
        yield f"start={start:#x} size={size} from={since} until={until}", start, size, *values


def functions(block, strings):
    for row, start, _, name, path, flags, owner in ranges(block, 4, deltas=[0]):
        print(f"function {row} name={strings[name]} path={strings[path]} flags={flags}"
              f" owner={add(start, owner - 1) if owner else 0:#x}")
    for offset, kind, name in block.payload.table(3) if block.payload.left() else ():
        check(offset <= block.extent, "mention outside its block's keys")
        print(f"mention address={block.first + offset:#x} kind={kind} name={strings[name]}")


def lines(block, strings):
    rows = list(ranges(block, 3, deltas=[1, 2]))
    scopes = block.payload.table(5)
    row_tails, scope_tails = [""] * len(rows), [""] * len(scopes)
    if block.payload.left():
        row_tails = [f" discriminator={value}" for value, in block.payload.table(1)]
        scope_tails = [f" line={line} call-discriminator={value} producer={strings[producer]}"
                       for line, value, producer in block.payload.table(3)]
        check((len(row_tails), len(scope_tails)) == (len(rows), len(scopes)), "tables differ")
    for number, (up, name, path, call_path, call_line) in enumerate(scopes, 1):
        check(up < number, "scope without a parent")
        print(f"scope number={number} parent={number - up if up else 0} name={strings[name]}"
              f" path={strings[path]} call-path={strings[call_path]} call-line={call_line}"
              f"{scope_tails[number - 1]}")
    for (row, _, _, path, line, scope), tail in zip(rows, row_tails):
        check(scope <= len(scopes), "line without a scope")
        print(f"line {row} path={strings[path]} line={line} scope={scope}{tail}")


def code(block, _):
    for row, _, size, flags in ranges(block, 1):
        print(f"code {row} flags={flags} bytes={summary(block.payload.take(size))}")


def covers(block, _):
    for row, _, _, details in ranges(block, 1):
        print(f"cover {row} details={details}")


def checksums(block, strings):
    r = block.payload
    for _ in range(r.uvar()):
        path = r.uvar()
        check(block.first <= path <= block.first + block.extent, "path outside its block's keys")
        print(f"checksum path={strings[path]} md5={r.take(16).hex()}")


def text(block, strings):
    r = block.payload
    print(f"text path={strings[block.first]} changed={r.uvar(1)} bytes={summary(r.blob(8 * MIB))}")


PRINTERS = {"FUNC": functions, "LINE": lines, "CODE": code, "COVR": covers,
            "SUMS": checksums, "TEXT": text}
BLOCKS = (*PRINTERS, "STRS")


def layer(r, following):
    created, module = r.uvar(), r.module()
    print(f"layer created={created} flags={r.uvar()} source={r.uvar(8)} problem={r.uvar(5)}"
          f" covers={r.uvar()} built={r.uvar()} names-from={r.quoted()} lines-from={r.quoted()}"
          f" problem-text={r.quoted()} lines-problem={r.quoted()}")
    print(f"module {module}")
    for _ in range(r.uvar(200)):
        print(f"warning text={r.quoted()}")
    for _ in range(r.uvar(200000)):
        print(f"load pid={r.uvar()} start={r.uvar():#x} size={r.uvar():#x} offset={r.uvar():#x}")

    blocks = {name: [] for name in BLOCKS}
    for _ in range(r.uvar()):
        name, checksum, bounds = r.take(4).decode("ascii").rstrip(" "), r.u32(), r.uvars(4)
        if name[:1].islower():
            continue
        check(name in blocks, f"unknown block {name}")
        chunk = next(following, ())
        check(chunk[:2] == (name, checksum), f"a {name} block is missing")
        block = Block(chunk[2], *bounds)
        check(block.first + block.extent <= MASK, "keys out of range")
        check(not blocks[name] or blocks[name][-1].first <= block.first, "blocks out of order")
        blocks[name].append(block)

    strings = {0: '""'}
    for block in blocks["STRS"]:
        for number in range(block.first, block.first + block.extent + 1):
            check(number not in strings, f"string {number} is defined twice")
            strings[number] = block.payload.quoted()
    for name, printer in PRINTERS.items():
        for block in blocks[name]:
            printer(block, strings)


def dump(data):
    known = ("MODL", "DONE", *BLOCKS)
    following = (chunk for chunk in chunks(data, b"SYMS", known) if chunk[0] in known)
    name = None
    for name, _, r in following:
        check(name not in BLOCKS, f"a {name} block that no layer lists")
        if name == "MODL":
            layer(r, following)
    check(name == "DONE", "cut short: no DONE")


if __name__ == "__main__":
    main(dump)
