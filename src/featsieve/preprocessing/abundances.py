"""Whether an assay holds counts or intensities, judged on a sample of its detected features."""

import numpy as np
from scipy.stats import chi2

from featsieve.engine.arrays import HostArray

NARROW, FEWEST_UNNAMED = 100, 20  # features
WHOLE_SHARE = 0.25  # estimated counts are whole wherever the reads were unambiguous
MOST_MISSING = 0.05
LEAST_INTENSITY = 2000  # nearly every intensity is above this, and some counts are always below
LEAST_DETECTED = 100  # the same where there are zeros, which among counts come with ones and twos
USUAL_INTENSITY = 50_000  # a median that no library reaches
HIGHEST_SCORE, HIGHEST_TALLY = 200, 10  # means
CLEAR_OF_ZERO, FEWEST_LEVELS = 4, 5  # standard deviations; different values
MOST_STEADY, MOST_AT_CEILING = 0.1, 0.2  # shares of the features
POISSON_DISPERSION = 1.3  # at most


def are_intensities(values: HostArray) -> bool:
    """Counts run down to zero. Intensities stop far above it, and are zero only if undetected."""
    low, usual = np.quantile(values[values > 0], [0.02, 0.5])
    floor = LEAST_DETECTED if np.mean(values == 0) > MOST_MISSING else LEAST_INTENSITY
    if low > floor or usual > USUAL_INTENSITY:
        return True
    incomplete = np.nan_to_num(values[:, ~(values > 0).all(axis=0)])
    ordered = np.sort(incomplete, axis=0)
    is_level = np.diff(ordered, axis=0, prepend=0) > 0
    levels = np.where(is_level, ordered, np.nan)[:, is_level.sum(axis=0) >= FEWEST_LEVELS]
    if levels.shape[1] <= (needed := max(incomplete.shape[1] / 2, values.shape[1] / 10)):
        return False
    clear = np.nanmin(levels, axis=0) > CLEAR_OF_ZERO * np.nanstd(levels, axis=0)
    return bool(clear.sum() > needed)


def are_counts(values: HostArray, means: HostArray, *, are_sequenced: bool) -> bool:
    """Whether these are, nearly for certain, sequencing counts that have not been normalised.

    `means` are of all the assay's features, whose names may say that they `are_sequenced`.
    Genotypes, mutations, pixels, scores and concentrations are no counts, though they be whole.
    """
    positive = values[values > 0]
    whole = np.mean(positive == np.round(positive))
    if whole < WHOLE_SHARE or np.isnan(values).mean() > MOST_MISSING:
        return False
    tops = np.nanmax(values, axis=0)
    if np.count_nonzero(tops >= 0.9 * tops.max()) > max(5, MOST_AT_CEILING * len(tops)):
        return False  # counts have a long upper tail, and a scale has a top that many features near
    dispersions, freedom = _dispersions(values), max(len(values) - 1, 1)
    is_steady = dispersions < min(chi2.ppf(0.01, freedom) / freedom, 0.7)
    usual = np.nanmean(values, axis=0)
    if np.sum(is_steady[usual >= 1]) > max(MOST_STEADY * np.sum(usual >= 1), 1):
        return False  # counting has a noise of its own: the variance is at least the mean
    if are_sequenced:
        return True
    if len(means) < FEWEST_UNNAMED:
        return False
    is_poisson = np.median(dispersions) < POISSON_DISPERSION
    noise, error = (1, 0) if is_poisson else _counting_noise(dispersions, usual)
    if noise < 0.4 and noise + error < 1:
        return False
    is_counted = noise > 0.6 and noise - error > 0.2
    is_no_score = np.quantile(means, 0.9) > HIGHEST_SCORE or np.mean(values == 0) > 0.1
    if len(means) > NARROW:
        return bool(is_counted or is_no_score)
    if means.max() < HIGHEST_TALLY and np.mean(values == 0) < 0.5:
        return False  # as of symptoms; a library has some abundant gene, or else is mostly zeros
    # A taxon is absent from some samples, and abounds in others.
    are_taxa = np.mean(values == 0) > 0.25 and tops.max() > 1000
    is_short = len(values) <= len(means) * (10 if are_taxa else 1) and whole == 1
    return bool((is_short and is_no_score) or (is_counted and _share_a_depth(values)))


def _counting_noise(dispersions: HostArray, means: HostArray) -> tuple[float, float]:
    """c and its error, in variance = c * mean + spread * mean ** 2. It is 1 for counts and 0 for
    rounded measurements. Only features with low means can tell, and without them it is near 1/2.
    """
    is_high = means >= np.median(means)
    spread = max(np.median((dispersions[is_high] - 0.5) / means[is_high]), 0)
    excess = (dispersions - spread * means)[~is_high & (spread * means < 3)]
    if len(excess) < 3:
        return 0.5, np.inf
    return excess.mean(), 2 * excess.std(ddof=1) / len(excess) ** 0.5


def _share_a_depth(values: HostArray) -> bool:
    """Whether the samples' totals vary more than independent features would make them."""
    values = np.nan_to_num(values)
    scaled = values / (values.mean(axis=0) + values.mean() / 10)
    return bool(scaled.sum(axis=1).var() > 1.5 * scaled.var(axis=0).sum())


def _dispersions(values: HostArray) -> HostArray:
    """Each feature's variance over its mean, once the samples' depths are allowed for."""
    totals = np.nansum(values, axis=1)
    expected = np.outer(totals / totals.mean(), np.nanmean(values, axis=0))
    left = np.maximum(1 - expected.sum(axis=0) / totals.sum(), 1e-9)  # each is part of the total
    return np.nansum((values - expected) ** 2 / expected, axis=0) / max(len(values) - 1, 1) / left
