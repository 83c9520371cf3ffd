"""Raters at work, and what their submits took."""

import math
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.support.web import NO_ANSWER


@dataclass
class Work:
    milliseconds: list = field(default_factory=list)
    items: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    seconds: float = 0

    def rate(self, rater):
        began = time.perf_counter()
        self.items.append(rater.rate())
        self.milliseconds.append(1000 * (time.perf_counter() - began))

    def percentile(self, n):
        return statistics.quantiles(self.milliseconds, n=100, method="inclusive")[n - 1]


def alone(rater, most, seconds=10):
    """One rater with no time to think. The first few submits are not timed."""
    work, end = Work(), time.monotonic() + seconds
    work.items += [rater.rate() for _ in range(5)]
    while len(work.milliseconds) < most and (time.monotonic() < end or len(work.items) < 25):
        work.rate(rater)
    return work


@contextmanager
def meanwhile(raters, pause=0.0, most=math.inf):
    """All these rate while the block runs. What is under way at its end is waited for."""
    work, over = Work(), threading.Event()

    def keep_rating(rater):
        rng = random.Random(raters.index(rater))
        while not over.wait(rng.uniform(0, 2 * pause)) and len(work.items) < most:
            try:
                work.rate(rater)
            except (AssertionError, *NO_ANSWER) as error:
                work.errors.append(error)
                over.wait(0.1)
        work.seconds = time.perf_counter() - began

    with ThreadPoolExecutor(len(raters)) as pool:
        began = time.perf_counter()
        running = [pool.submit(keep_rating, rater) for rater in raters]
        try:
            yield work
        finally:
            over.set()
    for each in running:
        each.result()
