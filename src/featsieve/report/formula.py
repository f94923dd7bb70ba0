"""A linear model as a reader computes it: each category against a reference level."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.data.levels import MISSING
from featsieve.engine.predictor import with_products
from featsieve.engine.tables import read
from featsieve.model.disclosure import categories, log_ratios
from featsieve.model.example import Example
from featsieve.model.panel_model import PanelModel
from featsieve.preprocessing.categories import inputs_for
from featsieve.tasks.horizon import round_time

DIGITS = 6  # near-copies in a panel have large coefficients, which almost cancel
SHARES_OF_FOLLOW_UP = (0.1, 0.25, 0.5, 1)


def formula_of(model: PanelModel, example: Example | None) -> dict[str, Any] | None:
    """The `terms` and `intercepts`, and all else that the page needs to work the example out."""
    if model.coefficients_ is None or model.standardisation_ is None or example is None:
        return None
    predictor, inputs = model.predictor_, example.inputs[None]
    values = read(inputs_for(predictor.indicators, inputs))
    sources = getattr(predictor.indicators, "sources", np.arange(len(example.inputs)))
    pairs, steps = predictor.model.products, model.standardisation_.rename_axis("term")
    terms = steps.reset_index().assign(
        kind=np.where(np.arange(len(steps)) < len(sources), "number", "product"),
        weights=list(model.coefficients_.to_numpy()),
        log_ratios=list(log_ratios(model)),
        measured=pd.Series(example.measured[sources]),
        value=pd.Series(values[0]),
        standardised=with_products(predictor.model.scaling.apply(values), pairs)[0],
    )
    rows, intercepts = [[row] for row in terms.to_dict("records")], np.array(model.intercept_)
    names = [*model.panel_names_, *model.covariate_names_]
    for places, reference, base, contrasts in categories(model):
        own, flags = terms.iloc[places], values[0, places]
        if pairs is not None and np.isin(places, pairs).any():  # its levels are factors too
            for place, flag in zip(places, flags, strict=True):
                rows[place][0] |= {"measured": flag, "is_level": True}
            continue
        labels = [*own["term"], _rest(names[sources[places[0]]], own["term"].tolist())]
        present = [*(flags == 1), not (flags == 1).any()]
        for place in places:
            rows[place] = []
        rows[places[0]] = [
            {"term": labels[j], "kind": "reference" if j == reference else "level"}
            | {"weights": contrasts[j], "standardised": float(present[j])}
            for j in dict.fromkeys([reference, *range(len(labels))])
            if labels[j]
        ]
        intercepts = intercepts + base
    answer = predictor.decoder.prediction_table(predictor, inputs, model.target_names_)
    return {
        "outputs": list(model.coefficients_.columns),
        "terms": (every := [row for own in rows for row in own]),
        "intercepts": intercepts,
        "sums": intercepts + sum(row["weights"] * row["standardised"] for row in every),
        "answer": answer.to_dict("records")[0],
        "depths": _depths(model, example),
        "hazards": _hazards(predictor.decoder),
    }


def exact(value: float, spread: float = 0) -> str:
    """With more digits if it is large beside the spread that will divide it, and 0 if tiny."""
    extra = int(np.log10(abs(value) / spread)) + 1 if abs(value) > spread > 0 else 0
    return f"{value * (abs(value) > 1e-9 * spread):z.{DIGITS + extra}g}"


def _rest(name: str, terms: list[str]) -> str:
    """What is left of a category when these levels have their terms. Empty if nothing is."""
    left = {"(other)": "any other level", MISSING: "missing"}
    rest = [words for level, words in left.items() if f"{name} = {level}" not in terms]
    return f"{name}: {', or '.join(rest)}" if rest else ""


def _depths(model: PanelModel, example: Example) -> list[dict[str, Any]]:
    needed = model.preprocessor_.needed(model.panel_)
    steps = model.preprocessor_.within(needed)
    numbers = steps.depth_of[needed.searchsorted(model.panel_)]
    return [
        {"rule": rule, "kind": type(rule).__name__, "example": depth}
        | {"features": model.panel_names_[numbers == number].tolist()}
        | {"references": model._columns.titles[needed[rule.reference]]}
        for number, (rule, depth) in enumerate(zip(steps.depths, example.depths, strict=True))
    ]


def _hazards(decoder: Any) -> pd.DataFrame | None:
    """The cumulative hazards by the horizon, and by a few round times."""
    if (table := decoder.baseline_table()) is None:
        return None
    times = {round_time(share * table["time"].max()) for share in SHARES_OF_FOLLOW_UP}
    times = (times | {decoder.at_time}) - {None}
    return pd.merge_asof(pd.DataFrame({"time": sorted(times)}), table).fillna(0)
