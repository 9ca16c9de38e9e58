"""Checks a file against version 58 of the Firefox Profiler's processed format, as its type
definitions describe it, and prints each track's self weight by function as JSON."""
import collections
import json
import sys

COLOURS = {"transparent", "purple", "green", "orange", "yellow", "lightblue", "blue", "brown",
           "magenta", "red", "lightred", "darkgrey", "grey"}


def is_number(value):
    return type(value) in (int, float)


def is_text(value):
    return isinstance(value, str)


def is_flag(value):
    return isinstance(value, bool)


def is_list(value):
    return isinstance(value, list)


def index_into(table):
    count = table["length"] if isinstance(table, dict) else len(table)
    return lambda value: type(value) is int and 0 <= value < count


def either(special, test):
    return lambda value: value == special or test(value)


def check_object(item, **tests):
    for key, test in tests.items():
        assert test(item[key]), (key, item[key])


def check_table(table, **tests):
    for key, test in tests.items():
        assert len(table[key]) == table["length"], key
        assert all(map(test, table[key])), key


def check_meta(meta):
    check_object(meta, interval=lambda value: value > 0, startTime=is_number, processType=is_number,
                 product=is_text, stackwalk=lambda value: value in (0, 1), version=is_number,
                 preprocessedProfileVersion=lambda value: value == 58, markerSchema=is_list)
    assert any(category["color"] == "grey" for category in meta["categories"])
    for category in meta["categories"]:
        check_object(category, name=is_text, color=COLOURS.__contains__,
                     subcategories=lambda names: names[0] == "Other")
    for section in meta["extra"]:
        for entry in section["entries"]:
            check_object(entry, label=is_text, format=is_text, value=is_text)


def check_thread(profile, thread):
    string = index_into(profile["shared"]["stringArray"])
    lib = index_into(profile["libs"])
    maybe_number = either(None, is_number)
    check_object(thread, processType=is_text, processStartupTime=is_number,
                 processShutdownTime=maybe_number, registerTime=is_number,
                 unregisterTime=maybe_number, pausedRanges=is_list, name=is_text,
                 isMainThread=is_flag, pid=is_text, tid=is_text)
    check_table(thread["markers"], **dict.fromkeys(
        ["data", "name", "startTime", "endTime", "phase", "category"], bool))
    samples, stacks, frames = thread["samples"], thread["stackTable"], thread["frameTable"]
    check_table(samples, stack=index_into(stacks), time=is_number, weight=is_number)
    assert samples["weightType"] in ("samples", "tracing-ms")
    assert samples["time"] == sorted(samples["time"])
    check_table(stacks, frame=index_into(frames), prefix=either(None, index_into(stacks)))
    assert all(prefix is None or prefix < row for row, prefix in enumerate(stacks["prefix"]))
    check_table(frames, address=is_number, inlineDepth=is_number,
                category=index_into(profile["meta"]["categories"]), subcategory=index_into([0]),
                func=index_into(thread["funcTable"]), innerWindowID=maybe_number,
                nativeSymbol=either(None, index_into(thread["nativeSymbols"])),
                line=maybe_number, column=maybe_number)
    for frame, prefix in zip(stacks["frame"], stacks["prefix"]):
        if frames["inlineDepth"][frame]:
            outer = stacks["frame"][prefix]
            assert frames["inlineDepth"][outer] == frames["inlineDepth"][frame] - 1
            assert all(frames[key][outer] == frames[key][frame]
                       for key in ("address", "nativeSymbol"))
    check_table(thread["funcTable"], name=string, isJS=is_flag, relevantForJS=is_flag,
                resource=either(-1, index_into(thread["resourceTable"])),
                source=either(None, index_into(profile["shared"]["sources"])),
                lineNumber=maybe_number, columnNumber=maybe_number)
    check_table(thread["resourceTable"], lib=lib, name=string, host=either(None, string),
                type=is_number)
    check_table(thread["nativeSymbols"], libIndex=lib, address=is_number, name=string,
                functionSize=maybe_number)


def self_weights(profile, thread):
    weights = collections.Counter()
    for stack, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"]):
        function = thread["frameTable"]["func"][thread["stackTable"]["frame"][stack]]
        weights[profile["shared"]["stringArray"][thread["funcTable"]["name"][function]]] += weight
    return weights


def main():
    with open(sys.argv[1], encoding="utf-8") as file:
        profile = json.load(file)
    check_meta(profile["meta"])
    check_table(profile["shared"]["sources"], uuid=either(None, is_text),
                filename=index_into(profile["shared"]["stringArray"]))
    for lib in profile["libs"]:
        check_object(lib, codeId=either(None, is_text), **dict.fromkeys(
            ["arch", "name", "path", "debugName", "debugPath", "breakpadId"], is_text))
    threads = profile["threads"]
    assert len({thread["tid"] for thread in threads}) == len(threads)
    for thread in threads:
        check_thread(profile, thread)
    print(json.dumps([{"name": thread["name"], "self": self_weights(profile, thread)}
                      for thread in threads]))


if __name__ == "__main__":
    main()
