"""Keeps CPython busy with an ordinary mix of work. Usage: mixed_work.py CPU-SECONDS"""

import ast
import collections
import difflib
import inspect
import json
import re
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round(source):
    words = re.findall(r"\w+", source)
    counts = collections.Counter(word.lower() for word in words)
    records = [{"word": word, "count": count, "share": count / len(words)}
               for word, count in sorted(counts.items(), key=lambda item: -item[1])]
    json.loads(json.dumps(records))
    sum(isinstance(node, ast.Name) for node in ast.walk(ast.parse(source)))
    difflib.SequenceMatcher(None, words[:1500], words[500:2000]).ratio()
    sum(i * i % 7 for i in range(100000))
    fibonacci(24)


def main():
    source = inspect.getsource(collections)
    while time.process_time() < float(sys.argv[1]):
        one_round(source)


main()
