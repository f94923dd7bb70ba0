"""A fitted model in the open: its terms, its threshold, and what it does with a missing value."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from featsieve.data.levels import MISSING, OTHER
from featsieve.engine.arrays import HostArray
from featsieve.messages import listed
from featsieve.model.panel_model import PanelModel

INTERCEPT = "(intercept)"
AVERAGE = "the feature's training average"


def coefficient_table(model: PanelModel) -> pd.DataFrame | None:
    """A row for each term of each output, with all that turns a raw value into that term."""
    coefficients, intercepts = model.coefficients_, model.intercept_
    if coefficients is None or intercepts is None or model.standardisation_ is None:
        return None
    steps = model.standardisation_.reset_index(drop=True)
    ratio = model.predictor_.decoder.formula().ratio
    if (depths := model.usual_depths_) is not None:
        steps.insert(0, "usual_depth", depths.reindex(coefficients.index).to_numpy())
    blocks, effects = [], log_ratios(model)
    for j, (output, column) in enumerate(coefficients.items()):
        terms = pd.DataFrame({"term": column.index, "coefficient": column.to_numpy()})
        if ratio:
            terms[ratio.replace(" ", "_")] = np.exp(effects[:, j])
        last = pd.DataFrame({"term": [INTERCEPT], "coefficient": [intercepts.iloc[j]]})
        block = pd.concat([terms.join(steps), last])
        block.insert(0, "output", str(output))
        blocks.append(block)
    return pd.concat(blocks, ignore_index=True)


def log_ratios(model: PanelModel) -> HostArray:
    """The coefficients; but a level, or a feature of two values, is set against another value."""
    predictor, ratios = model.predictor_, np.array(model.coefficients_)
    ranges = [model._expected, model._covariates] if model.covariate_names_ else [model._expected]
    if all(each is not None and each.ranges is not None for each in ranges):
        ends = np.hstack([[each.ranges.low, each.ranges.high] for each in ranges])  # type: ignore[union-attr]
        ends = ends if predictor.indicators is None else ends[:, predictor.indicators.sources]
        scaling = predictor.model.scaling
        # Standardised, the least and the greatest multiply to -1 only if there is no other value.
        has_two = np.isclose(replace(scaling, limit=np.inf).apply(ends).prod(axis=0), -1)
        ratios[: len(has_two)] *= np.where(has_two, np.ptp(scaling.apply(ends), axis=0), 1)[:, None]
    for category in categories(model):
        ratios[category.terms] = category.contrasts[:-1]
    if (pairs := predictor.model.products) is not None:  # a factor has no one effect
        ratios[pairs] = np.nan
    return ratios


class Category(NamedTuple):
    """What a category adds to each output of a linear model."""

    terms: HostArray  # the positions of its levels among the coefficients
    reference: int  # the commonest of them; the rest of the samples if there is only one
    base: HostArray  # what the reference adds
    contrasts: HostArray  # what each level adds beyond that, and lastly a value that has no term


def categories(model: PanelModel) -> Iterator[Category]:
    if (indicators := model.predictor_.indicators) is None:
        return
    for column in indicators.levels():
        terms = np.flatnonzero(indicators.sources == column)
        scaling = model.predictor_.model.scaling.of(terms)
        is_alone = len(terms) == 1 and indicators.codes[terms[0]] != OTHER
        cases = np.vstack([np.eye(len(terms)), np.full(len(terms), 0 if is_alone else np.nan)])
        sums = scaling.apply(cases) @ np.asarray(model.coefficients_)[terms]
        reference = 1 if is_alone else int(scaling.centre.argmax())
        yield Category(terms, reference, sums[reference], sums - sums[reference])


def threshold_note(model: PanelModel) -> str:
    """With the rule that set it. Empty unless the model's calls are made by a threshold."""
    if model.threshold_ is None:
        return ""
    decoder = model.predictor_.decoder
    note: str = decoder.threshold_note(model.target_names_)
    for rate in ("sensitivity", "specificity"):
        if (required := getattr(model, rate)) is not None:
            return (
                f"{note} That threshold was set for a {rate} of {100 * required:g}%, by "
                "cross-validation within the training samples."
            )
    if not decoder.has_probabilities or isinstance(model.threshold_, dict):
        return note
    share = "the share of cases in training" if model.prevalence is None else "the prevalence"
    return f"{note} The threshold is {share}, which weighs sensitivity and specificity alike."


def prevalence_note(model: PanelModel) -> str:
    if (prevalence := model.prevalence) is None:
        return ""
    if isinstance(prevalence, dict):
        shares = listed(f"{100 * share:g}% for {label}" for label, share in prevalence.items())
    else:
        shares = f"{100 * prevalence:g}%"  # type: ignore[operator]
    return f"The probabilities are for a prevalence of {shares}."


def imputation_note(model: PanelModel, features: list[str]) -> str:
    """What a missing value in one of these features counts as, to end a sentence with."""
    if (steps := model.standardisation_) is None:
        return AVERAGE
    fills = []
    special = steps["gap_value"][steps.index.isin(features) & (steps["gap_value"] != 0)]
    if len(special):  # not in the feature's units, since it may lie beyond the clip or the floor
        found = listed((f"{z:+.2g} SD from the mean of {name}" for name, z in special.items()), 3)
        fills.append(f"the value that a missing one stood for in training ({found})")
    if own_level := [name for name in features if f"{name} = {MISSING}" in steps.index]:
        fills.append(f"a level of their own (for {listed(own_level, 3)})")
    if len(special) + len(own_level) < len(features):
        fills.append(f"otherwise {AVERAGE}" if fills else AVERAGE)
    return ", and ".join(fills) or AVERAGE
