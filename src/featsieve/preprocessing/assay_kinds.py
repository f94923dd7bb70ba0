"""Whether an assay holds counts or intensities, judged on a sample of its detected features."""

import re

import numpy as np
from scipy.stats import chi2

from featsieve.engine.arrays import HostArray

FEWEST_FEATURES = 10  # the total of fewer is no measure of depth
NARROW, FEWEST_UNNAMED = 100, 20  # features
WHOLE_SHARE = 0.25  # estimated counts are whole wherever the reads were unambiguous
MOST_MISSING = 0.05
LEAST_INTENSITY = 2000  # nearly every intensity is above this, and some counts are always below
LEAST_DETECTED = 100  # the same where there are zeros, which among counts come with ones and twos
USUAL_INTENSITY = 50_000  # a median that no library reaches
HIGHEST_SCORE = 200
CLEAR_OF_ZERO, FEWEST_LEVELS = 4, 5  # standard deviations; different values
MOST_STEADY, MOST_AT_CEILING = 0.1, 0.2  # shares of the features
POISSON_DISPERSION = 1.3  # at most
SEQUENCED = re.compile(
    r"(?i)ENS[A-Z]*[GT]\d|(z?otu|asv|gene|g)[\W_]?\d|(\w{3}-)?mir-|[dkg]__|[\da-f]{32}"
)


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


def are_counts(values: HostArray, means: HostArray, names: HostArray | None) -> bool:
    """Whether these are, nearly for certain, sequencing counts that have not been normalised.

    `means` and `names` are of all the assay's features. Genotypes, mutations, pixels, scores and
    concentrations are not counts, though they be whole numbers.
    """
    positive = values[values > 0]
    whole = np.mean(positive == np.round(positive))
    if whole < WHOLE_SHARE or np.isnan(values).mean() > MOST_MISSING:
        return False
    if np.sort(means)[-3] < 1 or _are_bounded(values):  # in any library, some feature abounds
        return False
    dispersions, freedom = _dispersions(values), max(len(values) - 1, 1)
    if np.mean(dispersions < min(chi2.ppf(0.01, freedom) / freedom, 0.7)) > MOST_STEADY:
        return False  # counting has a noise of its own: the variance is at least the mean
    if names is not None and np.mean([bool(SEQUENCED.match(str(n))) for n in names[:200]]) > 0.5:
        return True
    if len(means) < FEWEST_UNNAMED:
        return False
    if np.quantile(dispersions, 0.75) < POISSON_DISPERSION:
        return True
    low, high = np.quantile(means, [0.1, 0.9])
    if len(means) > NARROW:  # genes and taxa are many, and some are far rarer than others
        return bool(high > 2 * low or positive.max() > HIGHEST_SCORE or (values == 0).mean() > 0.1)
    return bool(whole == 1 and len(values) <= len(means) and positive.max() > HIGHEST_SCORE)


def _dispersions(values: HostArray) -> HostArray:
    """Each feature's variance over its mean, once the samples' depths are allowed for."""
    totals = np.nansum(values, axis=1)
    expected = np.outer(totals / totals.mean(), np.nanmean(values, axis=0))
    left = np.maximum(1 - expected.sum(axis=0) / totals.sum(), 1e-9)  # each is part of the total
    return np.nansum((values - expected) ** 2 / expected, axis=0) / max(len(values) - 1, 1) / left


def _are_bounded(values: HostArray) -> bool:
    """Counts have a long upper tail. A scale has a top, which many features reach or lean on."""
    tops = np.nanmax(values, axis=0)
    if np.count_nonzero(tops == tops.max()) > max(3, MOST_AT_CEILING * len(tops)):
        return True
    means, variances = np.nanmean(values, axis=0), np.nanvar(values, axis=0)
    wide = variances > 3 * means
    if wide.mean() < 0.5 or len(values) < 30 or np.median(tops) < 0.75 * tops.max():
        return False
    # A gamma distribution has this ratio at 2, and a symmetric one at 0.
    skew = np.nanmean((values - means) ** 3, axis=0)[wide] * means[wide] / variances[wide] ** 2
    return bool(np.median(skew) < 0.25)
