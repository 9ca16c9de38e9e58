"""Print the text form of a trace, as docs/trc-format.md defines it."""

from container import MASK, Reader, add, check, chunks, main, quote, summary


def append(rows, row):
    check(len(rows) < 4194304, "list too long")
    rows.append(row)
    return len(rows) - 1


def index(rows, value):
    check(0 <= value < len(rows), f"index {value} is not defined")
    return value


class Segment:
    """A SEGM or SEG2 chunk and the lists that its DATA chunks build."""

    def __init__(self, r, with_kinds, previous):
        self.run = r.take(16)
        self.number, self.samples, inherited = r.uvars(3)
        inherited_run = r.take(4)
        print(f"run id={self.run.hex()} segment={self.number} before={self.samples}"
              f" inherits={int(inherited > 0)} flags={r.uvar()} host={r.quoted()}"
              f" kernel={r.quoted()} boot={r.quoted()} architecture={r.quoted()}"
              f" command={r.quoted()} source={r.quoted()} job={r.quoted()}"
              f" page-size={r.uvar()} cpus={r.uvar()} rank={r.uvar() - 1} ranks={r.uvar()}"
              f" clock={r.uvar(2)} stacks={r.uvar(2)} start={r.uvar()} date={r.uvar()}")
        self.periods = []
        for event in range(r.uvar(64)):
            name, flags, period, frequency = r.quoted(), *r.uvars(3)
            self.periods.append(period)
            kind = f" kind={r.uvar(4)} unit={r.uvar(2)}" if with_kinds else ""
            print(f"event index={event} name={name} flags={flags} period={period}"
                  f" frequency={frequency}{kind}")
        check(self.periods, "no events")
        self.sequence, self.ended = 0, False
        self.processes, self.threads, self.label_sets = [], [], [None]
        if previous and not previous.ended and previous.run == self.run:
            if self.number == previous.number + 1:
                check(self.samples == previous.samples, "wrong count of samples before")
        if inherited:
            check(previous and previous.run[:4] == inherited_run
                  and len(previous.stacks) == inherited, "nothing to inherit")
            self.modules, self.offsets = previous.modules, previous.offsets
            self.callees, self.stacks = previous.callees, previous.stacks
        else:
            self.modules = []
            self.offsets = [0]  # the last offset in no mapping, then in each mapping
            self.callees = []  # for each location
            self.stacks = [(None, 0), (None, 0)]  # location and depth

    def data(self, r):
        check((r.take(4), r.uvar(), r.uvar()) == (self.run[:4], self.number, self.sequence),
              "DATA out of order")
        self.sequence += 1
        self.new_location, self.chain_ends, self.labels = len(self.callees), [], None
        records = {1: self.module, 2: self.mapping, 3: self.process, 4: self.thread,
                   8: self.loss, 9: self.note, 10: self.label_set}
        tables = {5: self.location_table, 6: self.stack_tables, 7: self.sample_table,
                  11: self.label_table}
        sections = {}
        while r.left():
            number = r.uvar()
            check(number > max(sections, default=-1), "sections out of order")
            sections[number] = Reader(r.take(r.u32()))
        for number in sorted(sections, key=lambda number: number in (7, 8, 9)):  # labels first
            section = sections[number]
            if number in tables:
                tables[number](section)
            elif number in records:
                for _ in range(section.uvar()):
                    records[number](section)

    def module(self, r):
        print(f"module index={append(self.modules, None)} {r.module()}")

    def mapping(self, r):
        module, start, size, offset = r.uvars(4)
        print(f"mapping index={append(self.offsets, offset) - 1}"
              f" module={index(self.modules, module)}"
              f" start={start:#x} size={size:#x} offset={offset:#x}")

    def process(self, r):
        print(f"process index={append(self.processes, None)} serial={r.uvar()} pid={r.uvar()}"
              f" inner-pid={r.uvar()} parent={r.uvar()} rank={r.uvar() - 1} command={r.quoted()}")

    def thread(self, r):
        print(f"thread index={append(self.threads, None)}"
              f" process={index(self.processes, r.uvar())} tid={r.uvar()} name={r.quoted()}")

    def loss(self, r):
        print(f"loss time={r.uvar()} kind={r.uvar(2)} event={index(self.periods, r.uvar())}"
              f" count={r.uvar()}")

    def note(self, r):
        print(f"note text={r.quoted()}")

    def label_set(self, r):
        labels = [(r.string(), r.quoted()) for _ in range(r.uvar(16))]
        keys = [key for key, _ in labels]
        check(keys and keys == sorted(set(keys)), "bad keys in a label set")
        number = append(self.label_sets, None)
        for key, value in labels:
            print(f"label set={number} key={quote(key)} value={value}")

    def label_table(self, r):
        self.labels = [index(self.label_sets, number) for number, in r.table(1)]

    def location_table(self, r):
        for mapping, offset in r.table(2):
            slot = index(self.offsets, mapping >> 1)
            self.offsets[slot] = add(self.offsets[slot], offset)
            print(f"location index={append(self.callees, [])} mapping={slot - 1}"
                  f" offset={self.offsets[slot]:#x} return={mapping & 1}")

    def stack_tables(self, r):
        chains, codes, named = r.table(2), r.table(1), r.table(1)
        check(sum(length for length, _ in chains) == len(codes), "wrong count of stacks")
        check(codes.count((1,)) == len(named), "wrong count of named locations")
        codes, named = iter(codes), iter(named)
        for length, parent in chains:
            check(length > 0, "empty chain")
            for _ in range(length):
                caller, depth = self.stacks[index(self.stacks, parent)]
                check(depth < 4096, "stack too deep")
                callees = [] if caller is None else self.callees[caller]
                code, = next(codes)
                if code == 0:
                    callees.append(self.new_location)
                    self.new_location += 1
                elif code == 1:
                    callees.extend(next(named))
                location = callees[-1 if code < 2 else index(callees, code - 2)]
                stack = append(self.stacks, (index(self.callees, location), depth + 1))
                print(f"stack index={stack} parent={parent} location={location}")
                parent = stack
            self.chain_ends.append(parent)

    def sample_table(self, r):
        time, chain_ends = r.uvar(), iter(self.chain_ends)
        rows = r.table(7)
        label_sets = self.labels or [0] * len(rows)
        check(len(label_sets) == len(rows), "wrong count of labels")
        for (stack, elapsed, thread, cpu, event, extra, weight), labels in zip(rows, label_sets):
            stack = stack or next(chain_ends, 0)
            check(2 <= stack < len(self.stacks), "sample without a stack")
            check(extra < 2**32, "too many samples in a row")
            time = (time + elapsed) & MASK
            self.samples += extra + 1
            weight = add((extra + 1) * self.periods[index(self.periods, event)], weight)
            print(f"sample time={time} thread={index(self.threads, thread)} cpu={cpu - 1}"
                  f" event={event} stack={stack} samples={extra + 1} weight={weight}"
                  + (f" labels={labels}" if labels else ""))

    def end(self, r):
        check(r.take(16) == self.run, "END of another run")
        time, samples, more = r.uvar(), r.uvar(), r.uvar(1)
        check(samples == self.samples, "wrong count of samples")
        print(f"end time={time} more={more}")
        for event in range(r.uvar(len(self.periods))):
            print(f"counter event={event} enabled={r.uvar()} running={r.uvar()}")
        self.ended = True
        return more


def pages(r):
    for module, time, address, data in [(r.identity(), r.uvar(), r.uvar(), r.blob())
                                        for _ in range(r.uvar())]:
        doubt = r.uvar() if r.left() else 0
        print(f"page module={module} time={time} address={address:#x} bytes={summary(data)}"
              + (f" doubt-until={time + doubt}" if doubt else ""))


def growth(r):
    if not r.left():
        return ""
    before = r.uvar()
    return f" after={before - r.uvar(before)} before={before} afresh={r.uvar() & 1}"


def dump(data):
    segment, more = None, False
    for name, _, r in chunks(data, b"TRC ", ("SEGM", "SEG2", "DATA", "END", "PAGE", "FILE")):
        if name in ("DATA", "END", "fact"):
            check(segment and not segment.ended, f"{name} outside a segment")
        if name in ("SEGM", "SEG2"):
            segment, more = Segment(r, name == "SEG2", segment), False
        elif name == "DATA":
            segment.data(r)
        elif name == "END":
            more = segment.end(r)
        elif name == "fact":
            check(r.take(4) == segment.run[:4], "facts of another run")
            for _ in range(r.uvar()):
                print(f"fact process={r.uvar()} tid={r.uvar(2**32 - 1)} key={r.quoted()}"
                      f" value={r.quoted()}")
        elif name == "PAGE":
            pages(r)
        elif name == "FILE":
            print(f"file module={r.identity()} kind={r.uvar(3)} path={r.quoted()}"
                  f" offset={r.uvar()} bytes={summary(r.blob())}{growth(r)}")
    check(not more, "a run of the merged trace is missing")


if __name__ == "__main__":
    main(dump)
