"""What kind of measurement a table holds, judged by how its values behave."""

import numpy as np
from scipy.stats import chi2, rankdata

from featsieve.data.levels import n_measurements
from featsieve.data.probes import probe
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.tasks.target import unit_columns

FEWEST_FEATURES = 10  # the total of fewer is no measure of depth
COLUMNS_PROBED = 500
WHOLE_SHARE = 0.25  # estimated counts are whole wherever the reads were unambiguous
MOST_GAPS = 0.05
LEAST_INTENSITY = 2000  # nearly every intensity is above this, and some counts are always below
MOST_STEADY, MOST_AT_CEILING = 0.15, 0.2  # shares of the features
CLEAR_OF_ZERO = 4  # standard deviations
FEWEST_LEVELS = 5
NARROW, FEWEST_IN_TOTAL = 100, 4  # features
SHARED_DEPTH = 0.3  # rank correlation of a feature with the total of the others
LEAST_DEPTH_SPREAD = 0.12  # a coefficient of variation
POISSON_DISPERSION = 1.2  # at most
LEAST_LEVEL_RATIO, FEW_ZEROS = 2, 0.02  # of a high feature's mean to a low one's; share of cells


def behaves_as_counts(table: Table) -> bool:
    """Whether these are sequencing counts, exact or estimated, that have not been normalised.

    Intensities, genotypes, pixels, ratings and scores are not, though they be whole numbers.
    """
    if (values := _amounts(table)) is None:
        return False
    positive = values[values > 0]
    if np.mean(positive == np.round(positive)) < WHOLE_SHARE or np.isnan(values).mean() > MOST_GAPS:
        return False
    return not _are_intensities(values) and _vary_as_abundances(values)


def behaves_as_abundances(table: Table) -> bool:
    """Whether the values would grow with the amount of material, as counts and intensities do."""
    values = _amounts(table)
    return values is not None and _vary_as_abundances(values)


def zeros_are_gaps(table: Table) -> bool:
    """Whether zero stands for "not detected" among intensities, logged or not."""
    values = _amounts(table)
    return values is not None and bool((values == 0).any()) and _are_intensities(values)


def gaps_may_come_as_zeros(table: Table) -> bool:
    """Whether these are intensities with gaps, which another file may write as zeros."""
    values = _measured(table)
    has_no_zeros = values.size > 0 and bool(values.all())
    return has_no_zeros and zeros_are_gaps(np.nan_to_num(values))


def _vary_as_abundances(values: HostArray) -> bool:
    if _are_steady(values) or _are_bounded(values) or _are_mixed_units(values):
        return False
    return _share_a_depth(values) or _could_be_of_even_depth(values)


def _share_a_depth(values: HostArray) -> bool:
    """Whether the samples' totals vary more than independent features would make them."""
    values = np.nan_to_num(values)
    means = values.mean(axis=0)
    covariances = values.sum(axis=1).var() - values.var(axis=0).sum()
    products = means.sum() ** 2 - means @ means
    return bool(covariances > LEAST_DEPTH_SPREAD**2 * products)


def _could_be_of_even_depth(values: HostArray) -> bool:
    """Genes and taxa are many, and some are far rarer than others.

    Values that all lie at one level are scores, unless they have just the noise of counting.
    """
    n_samples, n_features = values.shape
    if n_features <= NARROW and n_samples > 2 * n_features:
        return False
    low, high = np.quantile(np.nanmean(values, axis=0), [0.1, 0.9])
    if high > LEAST_LEVEL_RATIO * low or np.mean(values == 0) > FEW_ZEROS:
        return True
    return bool(np.median(_dispersions(values)) < POISSON_DISPERSION)


def _are_mixed_units(values: HostArray) -> bool:
    """Whether this is a narrow table of unlike things, as ages, prices and flags are.

    A few of them then make up the total, and the rest are flags, or do not rise with it.
    """
    values = np.nan_to_num(values)
    if values.shape[1] > NARROW:
        return False
    flags = (values.max(axis=0) == 1) & (values.sum(axis=0) ** 2 > 10 * len(values))
    if np.count_nonzero(flags) >= 2:  # as counts, five or more of each would be a 2
        return True
    shares = values.sum(axis=0) / values.sum()
    if 1 / (shares @ shares) >= FEWEST_IN_TOTAL:
        return False
    others = values.sum(axis=1, keepdims=True) - values
    own, rest = (unit_columns(rankdata(part, axis=0)) for part in (values, others))
    return bool(np.median((own * rest).sum(axis=0)) < SHARED_DEPTH)


def _amounts(table: Table) -> HostArray | None:
    """A probe of the features that were ever detected. None if they are few, or any is negative."""
    values = _measured(table)
    if n_measurements(table) < FEWEST_FEATURES or (values < 0).any() or not len(values):
        return None
    return values[:, (values > 0).any(axis=0)]


def _measured(table: Table) -> HostArray:
    """A probe of the table, without the samples in which nothing was measured."""
    values = probe(table, COLUMNS_PROBED)[1]
    return values[(abs(values) > 0).any(axis=1)]


def _are_intensities(values: HostArray) -> bool:
    """Counts run down to zero. Intensities stop far above it, and are zero only if undetected."""
    if np.quantile(values[values > 0], 0.02) > LEAST_INTENSITY:
        return True
    with_zeros = values[:, (values == 0).any(axis=0)]
    needed = max(with_zeros.shape[1] / 2, values.shape[1] / 10)
    varied = with_zeros[:, np.count_nonzero(with_zeros > 0, axis=0) >= FEWEST_LEVELS]
    if varied.shape[1] <= needed:
        return False
    ordered = np.sort(varied, axis=0)
    is_level = np.diff(ordered, axis=0, prepend=0) > 0
    levels = np.where(is_level, ordered, np.nan)[:, is_level.sum(axis=0) >= FEWEST_LEVELS]
    clear = np.nanmin(levels, axis=0) > CLEAR_OF_ZERO * np.nanstd(levels, axis=0)
    return bool(clear.sum() > needed)


def _are_steady(values: HostArray) -> bool:
    """Counting has a noise of its own: the variance is at least the mean."""
    freedom = max(len(values) - 1, 1)
    lowest = min(chi2.ppf(0.01, freedom) / freedom, 0.7)
    return bool(np.mean(_dispersions(values) < lowest) > MOST_STEADY)


def _dispersions(values: HostArray) -> HostArray:
    """Each feature's variance over its mean."""
    unbiased = len(values) / max(len(values) - 1, 1)
    return unbiased * np.nanvar(values, axis=0) / np.nanmean(values, axis=0)


def _are_bounded(values: HostArray) -> bool:
    """Counts have a long upper tail. A scale has a top, which many features reach or lean on."""
    tops = np.nanmax(values, axis=0)
    at_ceiling = np.count_nonzero(tops == tops.max())
    if tops.max() <= 2 or at_ceiling > max(3, MOST_AT_CEILING * len(tops)):
        return True
    means, variances = np.nanmean(values, axis=0), np.nanvar(values, axis=0)
    wide = variances > 3 * means
    if wide.mean() < 0.5 or len(values) < 30 or np.median(tops) < 0.75 * tops.max():
        return False
    # A gamma distribution has this ratio at 2, and a symmetric one at 0.
    skew = np.nanmean((values - means) ** 3, axis=0)[wide] * means[wide] / variances[wide] ** 2
    return bool(np.median(skew) < 0.25)
