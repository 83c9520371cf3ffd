"""Intervals for a simple share."""

from math import sqrt

from scipy import special

from benchmark.stats.estimate import Estimate

Z = 1.959963984540054


def wilson(positives: float, n: float) -> Estimate:
    """Wilson (1927): the shares that a score test would not reject."""
    share, spread = positives / n, Z * Z / n
    centre = (share + spread / 2) / (1 + spread)
    arm = sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
    return Estimate(
        share, 0.0 if positives == 0 else centre - arm, 1.0 if positives == n else centre + arm
    )


def clopper_pearson(positives: float, n: float) -> tuple[float, float]:
    """Clopper and Pearson (1934), by beta quantiles, so the count may be a fraction."""
    negatives = n - positives
    low = special.betaincinv(positives, negatives + 1, 0.025) if positives > 0 else 0.0
    high = special.betaincinv(positives + 1, negatives, 0.975) if negatives > 0 else 1.0
    return float(low), float(high)
