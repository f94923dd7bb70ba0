"""Each kind of page is read back, and compared with the files beside it and with the model."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from pages import DASH, figures, numbers, part, prose, states, table
from scipy.special import expit, softmax

from featsieve import Sieve, load, run_study
from featsieve.evaluation.verdict import rival_name

N = 240
RNG = np.random.default_rng(0)
Z = RNG.normal(size=(N, 6))
NOISE = RNG.normal(size=N)
STAGE = RNG.choice(["I", "II", "III", "rare"], N, p=[0.35, 0.5, 0.145, 0.005])
TYPES = RNG.permutation(N) % 3
PLAIN = pd.DataFrame(Z).add_prefix("g")


def mixed():
    """Zeros under a log, missing values, a category, and a centre far above its spread."""
    X = PLAIN.assign(g1=np.exp(2 * Z[:, 1]) * (Z[:, 1] > -1.5), g2=2000 + Z[:, 2] / 100)
    X = X.assign(stage=STAGE).drop(columns=["g4", "g5"])
    X.loc[::9, "g0"] = X.loc[[3, 4], "stage"] = None
    return X, Z[:, :3].sum(axis=1) + 2 * (STAGE == "III") + NOISE / 2


def counts(rate, width):
    means = rate * RNG.lognormal(0, 0.7, width) * RNG.lognormal(0, 0.4, (N, 1))
    means[:, :3] *= np.where(TYPES[:, None] == np.arange(3), 12, 1)
    return pd.DataFrame(RNG.poisson(means)).add_prefix("G"), np.array(["B", "NK", "T"])[TYPES]


def outcomes(codes):
    times = RNG.exponential(8 * np.exp(-Z[:, 0] - Z[:, 1]))
    ends = RNG.uniform(0, 30, N)
    return pd.DataFrame({"years": np.minimum(times, ends), "cause": (times < ends) * codes})


def cases():
    X, signal = mixed()
    sick = np.where(signal > 0.3, "case", "control")
    spectra = pd.DataFrame(3 + Z[:, :1] + Z[:, :5] / 100).add_prefix("nm")
    cts = (25 + PLAIN + 3 * NOISE[:, None]).assign(ref=20 + 3 * NOISE)
    intensities = np.exp(12 + PLAIN).mask(PLAIN < -1.3, 0)
    products = Z[:, 0] * Z[:, 1] + Z[:, 2] ** 2 + 2 * Z[:, 0] * (STAGE == "II") + NOISE / 3
    library, cells = counts(60, 30), counts(0.6, 30)
    as_counts = {"kinds": {"G*": "count"}}
    return {
        "two classes": (X, sick, {}),
        "rare class": (X, np.where(signal > 2, "case", "control"), {}),
        "continuous": (X, pd.Series(signal, name="fat"), {}),
        "near-copies": (
            spectra,
            pd.Series(20 + 10 * (Z[:, 0] + Z[:, 1] - Z[:, 2]), name="fat"),
            {},
        ),
        "products": (PLAIN.iloc[:, :4].assign(stage=STAGE), products, {"estimator": None}),
        "labels": (X, pd.DataFrame({"a": signal > 0, "b": Z[:, 3] > 0.5}).astype(int), {}),
        "library": (*library, as_counts | {"normalize": "library"}),
        "reference genes": (*library, as_counts | {"normalize": ["G20", "G21"]}),
        "cells": (*cells, as_counts | {"normalize": "panel", "selector": Sieve(min_markers=1)}),
        "ct": (cts, sick, {"normalize": ["ref"], "kinds": {"*": "ct"}}),
        "intensities": (intensities, sick, {"kinds": {"*": "intensity"}}),
        "survival": (X, outcomes(1), {"at_time": 4}),
        "competing": (X, outcomes(RNG.choice([1, 1, 2], N)), {"event": 1, "at_time": 4}),
        "covariates": (X, sick, {"covariates": ["g2", "stage"], "use_covariates": True}),
    }


CASES = cases()


class Written(NamedTuple):
    kind: str
    page: str
    files: dict
    model: object
    X: pd.DataFrame


@pytest.fixture(scope="module", params=[*CASES, "validation"])
def written(request, tmp_path_factory):
    kind, folder = request.param, tmp_path_factory.mktemp("study")
    X, y, options = CASES.get(kind, CASES["two classes"])
    options = {"estimator": "linear", "folds": 2, "resamples": 0, "n_jobs": 1} | options
    size = 3 if kind == "covariates" else 5
    if kind == "validation":
        study = run_study(X[::2], y[::2], n_features_to_select=size, **options)
        study.validate(X[1::2], y[1::2], baselines=["all"], n_jobs=1).write(folder)
        model = study.model
    else:
        run_study(X, y, n_features_to_select=size, **options).write(folder)
        model = load(folder / "model.featsieve")
    files = {path.stem: pd.read_csv(path) for path in folder.glob("*.csv")}
    return Written(kind, (folder / "report.html").read_text("utf-8"), files, model, X)


def normalised(steps, X, panel, depth=None):
    """As the page's steps say. The worked example states its `depth`."""
    X = X.copy()
    if "Take 0 as a missing value" in steps:
        X[panel] = X[panel].mask(X[panel] == 0)
    if found := re.search(r"less the sample's mean of (.*?)\.", steps):
        X[panel] = X[panel].sub(depth or X[found[1].split(", ")].mean(axis=1), axis=0)
    if found := re.search(r"ln\(1 \+ count . (\S+) / depth\)", steps):
        if depth is not None:
            pass
        elif plus := re.search(rf"over these {len(panel)} features, plus (\S+)\.", steps):
            depth = X[panel].sum(axis=1) + float(plus[1])
        elif genes := re.search(r"geometric mean of 1 \+ count over (.*?)\.", steps):
            depth = np.exp(np.log1p(X[genes[1].split(", ")]).mean(axis=1))
        else:
            assert f"over all {X.shape[1]} features" in steps
            depth = X.sum(axis=1)
        X[panel] = np.log1p((X[panel] * float(found[1])).div(depth, axis=0))
    return X


def sums_by_hand(written, X, depth=None):
    steps = prose(part(written.page, "model"))
    X = normalised(steps, X, list(written.model.panel_names_), depth)
    printed = table(part(written.page, "coefficients")).set_index("Term")
    printed = printed.rename(index=lambda term: term.removesuffix(" (reference)"))
    printed = printed.apply(pd.to_numeric, errors="coerce")
    limit, terms = float(re.search(r"clip at ±([\d.]+)\.", steps)[1]), {}
    for term, row in printed.loc[:"Intercept"].iloc[:-1].iterrows():
        name, _, level = re.sub(r": .*", "", term).partition(" = ")
        if factors := re.fullmatch(r"(.*)²|(.*) \N{MULTIPLICATION SIGN} (.*)", term):
            terms[term] = terms[factors[1] or factors[2]] * terms[factors[1] or factors[3]]
            continue
        x = X[name]
        if term != name:
            known = x.isin([each.partition(f"{name} = ")[2] for each in printed.index])
            x = (x == level if level else ~known).astype(float)
            if np.isnan(row["Centre"]):
                terms[term] = x
                continue
            x = x.where(known)
        if not np.isnan(floor := row.get("Log floor", np.nan)):
            assert "natural logarithm" in steps
            x = np.log(x.clip(lower=floor) / floor)
        z = (x - row["Centre"]) / row["Spread"]
        terms[term] = z.clip(-limit, limit).fillna(row["If missing"])
    weights = printed.loc[:, "If missing":].iloc[:, 1:].filter(regex="^(?!.* ratio)")
    sums = pd.DataFrame(terms) @ weights.loc[list(terms)] + weights.loc["Intercept"]
    return sums.to_numpy(), weights


def answers_by_hand(written, X, depth=None):
    """Under the headings of `predict_table`."""
    (sums, weights), model = sums_by_hand(written, X, depth), written.model
    if model.task_ == "regression":
        return {f"predicted {model.target_names_[0]}": sums[:, 0]}
    if model.task_ == "survival":
        hazards = table(part(written.page, "hazards")).astype(float).set_index("By time")
        risk = 1 - np.exp(-hazards.loc[4].iloc[0] * np.exp(sums[:, 0]))
        if written.kind == "competing":
            baseline = written.files["baseline_hazard"].query("time <= 4").iloc[:, 1:]
            steps = np.diff(baseline, axis=0, prepend=0)[:, None] * np.exp(sums)
            both = steps.sum(axis=2)
            free = np.exp(both - both.cumsum(axis=0))
            risk = (free * -np.expm1(-both) * steps[..., 0] / np.maximum(both, 1e-300)).sum(axis=0)
        return {"log hazard": sums[:, 0], "risk": risk}
    limits = weights.iloc[-1].to_numpy()
    if model.task_ == "multilabel":
        chances = expit(sums)
        return {"P(a)": chances[:, 0], "predicted b": chances[:, 1] > limits[1]}
    if len(limits) == 1:
        assert "The probability of case is 1 / (1 + exp(-sum))" in prose(written.page)
        chances = expit(sums[:, 0])
        return {"P(case)": chances, "prediction": np.where(chances > limits, "case", "control")}
    chances = softmax(sums, axis=1)
    assert "the largest multiple of its usual share" in prose(written.page)
    calls = weights.columns[(chances / limits).argmax(axis=1)]
    return {"P(NK)": chances[:, 1], "prediction": calls.to_numpy()}


@pytest.mark.filterwarnings("ignore:.*level")
def test_the_printed_formula_gives_the_models_answer(written):
    expected = written.model.predict_table(written.X)
    for heading, found in answers_by_hand(written, written.X).items():
        if found.dtype.kind == "f":
            scale = expected[heading].std()
            np.testing.assert_allclose(found, expected[heading].astype(float), atol=1e-3 * scale)
        else:
            assert (found == expected[heading]).all()


def test_the_cases_cover_each_part_of_the_formula(written):
    text = prose(part(written.page, "model"))
    needed = {
        "two classes": ["such as zero, gives 0", "stage = II (reference)"],
        "products": [" \N{MULTIPLICATION SIGN} ", "g2²", "starts as 1 or 0"],
        "covariates": ["from the panel and the covariates", "stage = III"],
        "competing": ["Of the competing events"],
    }
    for phrase in needed.get(written.kind, ["A worked example"]):
        assert phrase in text


def test_the_worked_example_follows_the_formula_to_the_stated_answer(written):
    html = part(written.page, "example")
    worked, sample = table(html).set_index("Term"), {}
    for term, row in worked.iloc[:-2].iterrows():
        name, _, level = term.partition(" = ")
        if (
            name in written.X
            and "\N{MULTIPLICATION SIGN}" not in term
            and not (level and row["Value"] == "0")
        ):
            sample[name] = level or float(row["Value"])
    X = pd.DataFrame([sample]).reindex(columns=written.X.columns)
    depth = re.search(r'class="depth">(.*?)<', html)
    stated = dict(re.findall(r'"answer">(.*?)(?: by time 4)?: <strong>(.*?)</strong>', html))
    stated = {prose(heading): prose(value) for heading, value in stated.items()}
    for heading, (found,) in answers_by_hand(written, X, depth and float(depth[1])).items():
        if isinstance(found, str):
            assert stated[heading] == found
        else:
            assert float(stated[heading]) == pytest.approx(float(found), rel=1e-3, abs=1e-3)
    parts = worked.iloc[:, -1].astype(float)
    assert parts.iloc[:-1].sum() == pytest.approx(parts["Sum"], abs=1e-3)
    sums = sums_by_hand(written, X, depth and float(depth[1]))[0]
    assert abs(sums - parts["Sum"]).min() < 5e-3


def test_the_coefficients_are_those_of_the_file(written):
    if written.kind == "validation":
        return
    printed = table(part(written.page, "coefficients"))
    printed = printed.set_index(printed["Term"].str.removesuffix(" (reference)"))
    for row in written.files["coefficients"].query("term != '(intercept)'").itertuples():
        shown = printed.loc[row.term]
        if shown["Centre"] != DASH:
            weight = shown.get("Coefficient") or shown[row.output]
            found = f"{weight} {shown['Centre']} {shown['Spread']}"
            assert states(found, row.coefficient, row.centre, row.spread, slack=1e-9)
        for ratio in {"Odds ratio", "Hazard ratio"} & set(shown.index):
            assert states(shown[ratio], getattr(row, ratio.lower().replace(" ", "_")))
    if written.model.task_ == "survival":
        baseline = written.files["baseline_hazard"]
        for time, *hazards in table(part(written.page, "hazards")).to_numpy():
            last = baseline[baseline["time"] <= float(time)].iloc[-1]
            assert states(" ".join(hazards), *last.iloc[1:], slack=0)


def test_the_scores_are_those_of_the_files(written):
    scores, comparisons = written.files["scores"], written.files["comparisons"]
    metric = "roc_auc" if "roc_auc" in set(scores["metric"]) else scores["metric"][0]
    own = scores[(scores["method"] == comparisons["method"][0]) & (scores["metric"] == metric)]
    own = own.set_index("k")[["score", "low", "high", "chance"]]
    verdict = prose(part(written.page, "verdict"))
    said = re.search(r" was (\S+) \(95% interval (.*?)\), where chance is (\S+)", verdict)
    assert states(" ".join(said.groups()), *own.loc[len(written.model.panel_)])

    shown = table(part(written.page, "comparisons")).set_index("Compared with")
    rivals = comparisons[(comparisons["metric"] == metric) & (comparisons["rival"] != "covariates")]
    assert len(shown) == len(rivals)
    for row in rivals.itertuples():
        score, lead, _ = shown.rename(index=str.lower).loc[rival_name(row.rival).lower()]
        unit = 100 if "points" in lead else 1
        assert states(score, row.rival_score)
        assert states(lead, *unit * np.array([row.difference, row.low, row.high]), slack=unit / 1e4)

    if written.kind != "validation":
        sizes = table(part(written.page, "scores"))
        assert len(sizes) == len(own)
        for size, score, *_ in sizes.to_numpy():
            assert states(score, *own.loc[numbers(size)[0][0]][:3])
        everything = scores.query("method == 'all' and metric == @metric")["score"].item()
        near = own.index[own["score"] >= 0.99 * everything]
        margin = prose(part(written.page, "margin"))
        assert f"has {near.min()} feature" in margin if len(near) else "No panel" in margin


def test_the_measures_are_those_of_the_file(written):
    measures, shown = written.files["measures"], table(part(written.page, "predictions"))
    cells = shown.iloc[:, 1:].to_numpy().ravel() if "Of" in shown else shown.iloc[:, 1]
    assert len(cells) == len(measures) > 0
    for cell, row in zip(cells, measures.itertuples(), strict=True):
        assert cell == "< 0.001" or states(cell, row.value, row.low, row.high), row
    assert ("average precision" in set(measures["measure"])) == (written.kind == "rare class")
    if written.kind == "rare class":
        area = measures.set_index("measure").loc["average precision", "value"]
        assert f"average precision {area:.2f}" in figures(written.page)["precision-recall"]


def test_the_features_are_those_of_the_files(written):
    if written.kind == "validation":
        shown, shift = table(part(written.page, "shift"), -1), written.files["shift"]
        assert shown["Feature"].tolist() == shift["feature"].tolist()
        assert all(map(states, shown["Shift"], shift["shift"]))
        return
    shown, panel = table(part(written.page, "panel")), written.files["panel"]
    assert [name.split(" = ")[0] for name in shown["Feature"]] == panel["feature"].tolist()
    assert panel["feature"].tolist() == written.model.panel_names_.tolist()
    assert all(map(states, shown.iloc[:, 2], panel["effect"]))
    assert all((column != DASH).any() for _, column in shown.items())
    if written.kind == "cells":
        shown, types = table(part(written.page, "types")), written.files["types"]
        assert shown["Type"].tolist() == types["type"].tolist()
        assert all(map(states, shown["Recall"], types["recall"]))


@pytest.mark.parametrize("written", ["continuous"], indirect=True)
def test_the_errors_by_range_are_those_of_the_predictions_file(written):
    shown = table(part(written.page, "predictions"), 1).to_numpy()
    found = written.files["predictions"].rename(columns={"predicted fat": "predicted"})
    found["error"] = found["predicted"] - found["observed"]
    quarters = [(by, q) for by in ("observed", "predicted") for q in range(4)]
    for row, (by, quarter) in zip(shown, quarters, strict=True):
        own = found.sort_values(by)[60 * quarter :][:60]
        errors = own["error"]
        expected = own[by].min(), own[by].max(), 60, errors.abs().mean(), errors.mean()
        assert states(" ".join(row), *expected, *errors.quantile([0.05, 0.95]))


def test_the_ratio_of_a_feature_of_two_values_is_of_one_against_the_other():
    X = PLAIN.iloc[:, :2].assign(mutated=(Z[:, 2] > 1) * 1.0, treated=1 + (Z[:, 3] > 0))
    y = Z[:, 0] + Z[:, 1] + 2 * X["mutated"] + X["treated"] + NOISE > 2
    options = {"covariates": "treated", "use_covariates": True, "estimator": "linear"}
    study = run_study(X, y, n_features_to_select=3, folds=2, resamples=0, n_jobs=1, **options)
    new = pd.DataFrame({"g0": 0.0, "g1": 0.0, "mutated": [0, 1, 0], "treated": [1, 1, 2]})
    odds = np.divide(*study.model.predict_proba(new).T[::-1])
    ratios = study.coefficients.set_index("term")
    assert ratios.loc[["mutated", "treated"], "odds_ratio"].tolist() == pytest.approx(
        odds[1:] / odds[0]
    )
    assert ratios.loc["g0", "odds_ratio"] == np.exp(ratios.loc["g0", "coefficient"])
    shown = table(part(study.to_html(), "coefficients")).set_index("Term")["Odds ratio"]
    assert states(shown["mutated"], odds[1] / odds[0])
