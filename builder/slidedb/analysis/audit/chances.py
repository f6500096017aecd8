"""How likely a fair deal is to stray as far as the one observed.

The first two are proven upper bounds at any sample size. The others fit a curve to exact moments.
"""

from math import erfc, exp, log, sqrt


def binomial_chance(hits: float, trials: int, share: float) -> float:
    """Chernoff's bound on a count this far from its mean, on the side where it lies."""
    surprise = 0.0
    for seen, expected in ((hits, trials * share), (trials - hits, trials * (1 - share))):
        if seen:
            surprise += seen * log(seen / max(expected, 1e-300))
    return min(1.0, exp(-surprise))


def excess_chance(count: float, mean: float) -> float:
    """Chernoff's bound on a count this high, for any sum of independent yes-or-no events."""
    if count <= mean:
        return 1.0
    return exp(count - mean - count * log(count / max(mean, 1e-300)))


def mean_chance(observed: float, mean: float, variance: float, trials: int) -> float:
    """The chance of a sample mean this far to either side, by the normal curve."""
    # The floor covers a quantity that cannot vary.
    return erfc(abs(observed - mean) * sqrt(trials / max(variance, 1e-9) / 2))


def skewed_chance(excess: float, variance: float, third_moment: float) -> float:
    """The chance of lying this far above the mean, by Wilson and Hilferty's gamma curve."""
    shape = 4 * variance**3 / third_moment**2
    root = max(0.0, 1 + excess / sqrt(variance * shape)) ** (1 / 3)
    return erfc((root - 1 + 1 / (9 * shape)) * sqrt(9 * shape / 2)) / 2
