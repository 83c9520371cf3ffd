"""The alternative annotator test (Calderon, Reichart and Dror, 2025).

May a judge stand in for a rater? Each person in turn is left out, and they and the judge are
scored against the others.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special, stats

from benchmark.stats.estimate import Estimate
from benchmark.stats.resampling import Ints, Resample, encode, ratio, summarise

LEAST_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class AltTest:
    winning_rate: float
    advantage: Estimate
    people: int
    n: int


def alt_test(
    votes: Sequence[Mapping[str, float]],
    judged: Sequence[float | None],
    clusters: Ints,
    epsilon: float,
    *,
    scale: bool = False,
) -> AltTest | None:
    """None if nobody shares enough items with the judge and another person."""
    # For each person and item: 1 if the judge scores higher, 0 for a draw, -1 if the person does.
    contests: dict[str, dict[int, int]] = defaultdict(dict)
    for row, (item, answer) in enumerate(zip(votes, judged, strict=True)):
        if answer is not None and len(item) > 1:
            leads = _leads(answer, tuple(sorted(item.values())), scale)
            for person, own in item.items():
                contests[person][row] = leads[own]
    tested = [results for results in contests.values() if len(results) >= LEAST_ITEMS]
    if not tested:
        return None
    p_values = [_p(-np.array(list(results.values())), epsilon) for results in tested]
    won = stats.false_discovery_control(p_values, method="by") <= FALSE_DISCOVERY_RATE
    rows = sorted(set().union(*tested))
    return AltTest(float(np.mean(won)), _advantage(tested, rows, clusters), len(tested), len(rows))


@lru_cache(maxsize=4096)
def _leads(answer: float, votes: tuple[float, ...], scale: bool) -> dict[float, int]:
    leads = {}
    for index, own in enumerate(votes):
        others = votes[:index] + votes[index + 1 :]
        lead = _score(answer, others, scale) - _score(own, others, scale)
        leads[own] = (lead > 1e-9) - (lead < -1e-9)
    return leads


def _score(answer: float, others: Sequence[float], scale: bool) -> float:
    # The root and the mean of the paper's scores change no comparison between two of them.
    return -sum((answer - x) ** 2 for x in others) if scale else others.count(answer)


def _p(persons_lead: Ints, epsilon: float) -> float:
    """A one-sided t-test that the person's lead over the judge is under epsilon."""
    error = persons_lead.std(ddof=1) / np.sqrt(len(persons_lead))
    if error == 0:
        return float(persons_lead.mean() >= epsilon)
    return float(special.stdtr(len(persons_lead) - 1, (persons_lead.mean() - epsilon) / error))


def _advantage(
    tested: Sequence[Mapping[int, int]], rows: Sequence[int], clusters: Ints
) -> Estimate:
    """How often the judge does at least as well as a person, averaged over people."""
    # An item's part in that average if the judge always held its own, and as it is.
    parts = np.zeros((len(clusters), 2))
    for results in tested:
        parts[list(results), 0] += 1 / len(results)
        parts[list(results), 1] += (np.array(list(results.values())) >= 0) / len(results)
    usual = len(tested) / len(rows)
    rounded = list(map(tuple, parts[list(rows)].round(12).tolist()))
    codes, distinct = encode([*rounded, (usual, 0.0), (usual, usual)])
    sample = Resample(codes[:-2], clusters[list(rows)], dict.fromkeys(codes[-2:].tolist(), 0.5))
    whole, held = sample.totals(np.array(distinct)).T
    return summarise(ratio(held, whole), "")
