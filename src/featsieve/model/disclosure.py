"""A fitted model in the open: its terms, its threshold, and what it does with a gap."""

import numpy as np
import pandas as pd

from featsieve.data.levels import MISSING
from featsieve.engine.arrays import HostArray
from featsieve.messages import listed
from featsieve.model.panel_model import PanelModel
from featsieve.tasks.scores import format_amount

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
    blocks = []
    for (output, column), intercept in zip(coefficients.items(), intercepts, strict=True):
        terms = pd.DataFrame({"term": column.index, "coefficient": column.to_numpy()})
        if ratio:
            terms[ratio.replace(" ", "_")] = np.exp(_contrasts(model, column.to_numpy(), steps))
        last = pd.DataFrame({"term": [INTERCEPT], "coefficient": [intercept]})
        block = pd.concat([terms.join(steps), last])
        block.insert(0, "output", str(output))
        blocks.append(block)
    return pd.concat(blocks, ignore_index=True)


def _contrasts(model: PanelModel, coefficients: HostArray, steps: pd.DataFrame) -> HostArray:
    """For an amount, its coefficient. For a level, the change from its category's commonest.

    A level cannot rise by a standard deviation, nor while the other levels are held still.
    """
    contrasts, indicators = coefficients.copy(), model.predictor_.indicators
    if indicators is None:
        return contrasts
    present, absent = (
        ((x - steps["centre"]) / steps["spread"]).clip(-steps["limit"], steps["limit"])
        for x in (1, 0)
    )
    changes, shares = coefficients * (present - absent).to_numpy(), steps["centre"].to_numpy()
    for category in indicators.levels():
        own = np.flatnonzero(indicators.sources == category)
        reference = changes[own[shares[own].argmax()]] if len(own) > 1 else 0
        contrasts[own] = changes[own] - reference
    return contrasts


def threshold_note(model: PanelModel) -> str:
    """Empty for a model that makes no calls, or whose predictor is not featsieve's."""
    if model.threshold_ is None:
        return ""
    note: str = model.predictor_.decoder.threshold_note(model.target_names_)
    for rate in ("sensitivity", "specificity"):
        if (required := getattr(model, rate)) is not None:
            note += (
                f" That threshold was set for a {rate} of {100 * required:g}%, by cross-validation "
                "within the training samples."
            )
    return note


def prevalence_note(model: PanelModel) -> str:
    prevalence = model.prevalence
    if prevalence is None:
        return ""
    if isinstance(prevalence, dict):
        shares = listed(f"{100 * share:g}% for {label}" for label, share in prevalence.items())
    else:
        shares = f"{100 * prevalence:g}%"  # type: ignore[operator]
    return f"The probabilities are for a prevalence of {shares}."


def gap_fills(model: PanelModel, features: list[str]) -> str:
    """What a gap in one of these features counts as, to end a sentence with."""
    steps = model.standardisation_
    if steps is None:
        return AVERAGE
    fills = []
    special = steps[steps.index.isin(features) & (steps["gap_value"] != 0)]
    if len(special):
        values = special["centre"] + special["spread"] * special["gap_value"]
        logged = special["log_floor"].notna()
        values = values.mask(logged, special["log_floor"] * np.exp(values.where(logged)))
        found = listed((f"{format_amount(value)} for {name}" for name, value in values.items()), 3)
        fills.append(f"the value that a gap stood for in training ({found})")
    own_level = [name for name in features if f"{name} = {MISSING}" in steps.index]
    if own_level:
        fills.append(f"a level of their own (for {listed(own_level, 3)})")
    if len(special) + len(own_level) < len(features):
        fills.append(f"otherwise {AVERAGE}" if fills else AVERAGE)
    return ", and ".join(fills) or AVERAGE
