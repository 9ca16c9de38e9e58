"""Python whose shares and callers are known. Usage: shares.py MODE SECONDS"""
import asyncio
import multiprocessing
import sys
import threading
import time


def sixth():
    for _ in range(100):
        pass


def third():
    for _ in range(100):
        pass


def half():
    for _ in range(100):
        pass


def calls_sixth():
    sixth()


def calls_third():
    third()
    third()


class Größe:
    def calls_half(self):
        half()
        half()
        half()


def shares(until):
    size = Größe()
    while time.monotonic() < until:
        for _ in range(100):
            calls_sixth()
            calls_third()
            size.calls_half()


def key(number):
    sixth()
    return -number


def numbers():
    for number in range(100):
        third()
        yield number


async def task():
    for _ in range(50):
        half()
    await asyncio.sleep(0)


async def serve():
    await asyncio.gather(task(), task())


def nested(until):
    while time.monotonic() < until:
        sorted(range(100), key=key)
        sum(numbers())
        asyncio.run(serve())


def side_by_side(kind, until):
    workers = [kind(target=target, args=(until,)) for target in (shares, nested)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def fleeting(until):
    """Each function is freed, and the next takes its place in memory."""
    turn = 0
    while time.monotonic() < until:
        turn = (turn + 1) % 10
        exec(f"def outer_{turn}():\n    inner_{turn}()\n"
             f"def inner_{turn}():\n    for _ in range(20000):\n        pass\n"
             f"outer_{turn}()", scope := {})
        scope.clear()


def solve(until):
    import numpy
    matrix = numpy.ones((400, 400))
    while time.monotonic() < until + 0.3:
        matrix @ matrix


if __name__ == "__main__":
    mode, until = sys.argv[1], time.monotonic() + float(sys.argv[2])
    if mode == "threads":
        side_by_side(threading.Thread, until)
    elif mode == "processes":
        side_by_side(multiprocessing.Process, until)
    else:
        globals()[mode](until)
