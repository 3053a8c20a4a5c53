"""Timing in a process of its own, so that a peer which hangs or takes all memory costs only its row."""

import multiprocessing
import resource
import statistics
import time
from typing import Any, NamedTuple

MEMORY_BYTES = 12 * 2**30
LONGEST_SECONDS = 40
SLOW_SECONDS = 10
TIMED_SECONDS = 1.0


def isolated(function, seconds=LONGEST_SECONDS):
    """What `function` returns, or None if it fails or takes too long."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        try:
            sender.send(function())
        except Exception:
            sender.send(None)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def stopwatch(work):
    start = time.perf_counter()
    found = work()
    return time.perf_counter() - start, found


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


class Timing(NamedTuple):
    seconds: list[float]  # for each case that there was time for
    answer: Any  # to the very first case

    def mean(self, cases=None):
        return statistics.fmean(self.seconds[:cases])


def timed(prepare, cases, seconds=LONGEST_SECONDS, budget=TIMED_SECONDS):
    """`prepare()` gives the function to time. The first case warms it up, unless it is slow; the rest are timed."""

    def run():
        answer = prepare()
        times, answers = [], []
        for case in cases:
            start = time.perf_counter()
            found = answer(case)
            times.append(time.perf_counter() - start)
            answers = answers or [found]
            if sum(times[1:]) > budget or times[0] > SLOW_SECONDS:
                break
        return Timing(times[1:] or times, answers[0])

    return isolated(run, seconds)


def fastest(engines, cases):
    """The name and timing of the best of several engines. One far behind the best so far is cut off."""
    timings, patience = {}, LONGEST_SECONDS
    for name, prepare in engines.items():
        start = time.perf_counter()
        if timing := timed(prepare, cases, patience):
            timings[name] = timing
            patience = min(patience, 3 + 2 * (time.perf_counter() - start))
    shared = min((len(timing.seconds) for timing in timings.values()), default=0)
    return min(timings.items(), key=lambda entry: entry[1].mean(shared), default=(None, None))


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.10g}"


class Table:
    """Markdown, printed as it is measured."""

    def __init__(self, *columns):
        self.ratios = []
        self.row(*columns)
        self.row("---", *["---:"] * (len(columns) - 1))

    def row(self, *cells):
        print(
            "| "
            + " | ".join(figure(cell) if isinstance(cell, float) else str(cell) for cell in cells)
            + " |",
            flush=True,
        )

    def ratio(self, value):
        self.ratios.append(value)
        return f"{figure(value)}×"

    def summarise(self):
        if self.ratios:
            mean, least = statistics.geometric_mean(self.ratios), min(self.ratios)
            print(f"\nGeometric mean {figure(mean)}×, least {figure(least)}×.", flush=True)
